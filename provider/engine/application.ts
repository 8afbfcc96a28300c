import { decideScope } from "../changeset/application.ts";
import { deletionOf } from "../changeset/removals.ts";
import type { Write } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import {
  type App,
  type MemberScope,
  parentFor,
  parentRefOf,
  scopeOfParent,
  widened,
} from "../inventory/application.ts";
import { type KubeObject, type Ref, resourceVersionOf } from "../kube/object/identity.ts";
import { membersWithin } from "./members.ts";
import type { Operation } from "./operation.ts";

const CLIENT_SIDE = { serverSide: false, forceConflicts: false, fieldManager: null };

/** Records in the parent where members are about to be, so that they can be found whatever happens next. */
export function widenParent(operation: Operation, app: App, members: readonly Ref[]): Promise<void> {
  return updateParent(operation, app, async (scope) => widened(app, scope, members));
}

/** Narrows the parent to the members that exist. */
export function narrowParent(operation: Operation, app: App, hasLeft: boolean): Promise<void> {
  const own = hasLeft ? undefined : operation.inventory.entries.map(({ ref }) => ref);
  return updateParent(operation, app, async (scope) => {
    const members = await operation.race(membersWithin(operation.cluster, app, scope)).catch((error) => {
      if (!hasCause(error, "forbidden")) throw error;
    });
    return decideScope(app, scope, own, members || undefined);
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
      if (parent) await operation.delete(deletionOf(parent, "its last member has gone"));
    } else if (!parent || JSON.stringify(after) !== JSON.stringify(before)) {
      await operation.write(writeOfParent(parentFor(app, after), parent));
    }
  };
  await operation.attempt(ref, "recording the application", () => operation.context.run.inTurn(ref, update));
}

/** If another Terraform has written the parent meanwhile, this fails and is repeated. */
function writeOfParent(object: KubeObject, live: KubeObject | undefined): Write {
  if (!live) return { verb: "create", object, mode: CLIENT_SIDE };
  return { verb: "apply", object, mode: CLIENT_SIDE, live, resourceVersion: resourceVersionOf(live) };
}
