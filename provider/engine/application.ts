import type { Write } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import {
  type App,
  appIdOf,
  type MemberScope,
  parentFor,
  parentRefOf,
  scopeOfParent,
  widened,
} from "../inventory/application.ts";
import { isTerminating, type KubeObject, type Ref, refOf, resourceVersionOf, uidOf } from "../kube/object/identity.ts";
import { forEachObject } from "./failures.ts";
import { membersWithin } from "./members.ts";
import type { Operation } from "./operation.ts";

const CLIENT_SIDE = { serverSide: false, forceConflicts: false, fieldManager: null };
const NOWHERE: MemberScope = { kinds: [], namespaces: [] };

/** Records in the parent where members are about to be, so that they can be found whatever happens next. */
export function recordMembers(operation: Operation, app: App, members: readonly { ref: Ref }[]): Promise<void> {
  const refs = members.map(({ ref }) => ref);
  return updateParent(operation, app, async (scope) => widened(app, scope, refs));
}

/** After an apply, brings the parent up to date, and that of an application which the resource has left. */
export async function settleApplications(operation: Operation, former: App | undefined): Promise<void> {
  const { app } = operation.options;
  const own = operation.inventory.entries.map(({ ref }) => ref);
  if (app) await settleParent(operation, app, own);
  if (former && appIdOf(former) !== (app && appIdOf(app))) await settleParent(operation, former, undefined);
}

/** Narrows the parent to the members that exist. Deletes it if `own` is undefined and there are none. */
export function settleParent(operation: Operation, app: App, own: readonly Ref[] | undefined): Promise<void> {
  return updateParent(operation, app, async (scope) => {
    const members = await operation.race(membersWithin(operation.cluster, app, scope)).catch((error) => {
      // Without the right to list, this resource's objects are all that is known.
      if (hasCause(error, "forbidden")) return [];
      throw error;
    });
    const refs = [...(own ?? []), ...members.filter((member) => !isTerminating(member)).map(refOf)];
    return own === undefined && refs.length === 0 ? undefined : widened(app, NOWHERE, refs);
  });
}

async function updateParent(
  operation: Operation,
  app: App,
  change: (scope: MemberScope) => Promise<MemberScope | undefined>,
): Promise<void> {
  const ref = parentRefOf(app);
  const update = async (): Promise<void> => {
    const parent = await operation.read(ref);
    const before = scopeOfParent(app, parent);
    const after = await change(before);
    if (after === undefined) {
      if (parent) await operation.delete({ ref, uid: uidOf(parent), cascade: "background" });
    } else if (!parent || JSON.stringify(after) !== JSON.stringify(before)) {
      await operation.write(writeOfParent(parentFor(app, after), parent));
    }
  };
  await forEachObject(
    [{ ref }],
    () => operation.describeEnd("recording the application"),
    () => operation.retry(() => operation.context.run.inTurn(ref, update)),
  );
}

/** If another Terraform has written the parent meanwhile, this fails and is repeated. */
function writeOfParent(object: KubeObject, live: KubeObject | undefined): Write {
  if (!live) return { verb: "create", object, mode: CLIENT_SIDE };
  return { verb: "apply", object, mode: CLIENT_SIDE, live, resourceVersion: resourceVersionOf(live) };
}
