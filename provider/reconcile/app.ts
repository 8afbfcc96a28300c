import pLimit from "p-limit";
import type { Cluster } from "../kubectl/cluster.ts";
import { hasCause } from "../kubectl/failure.ts";
import { isTerminating, type KubeObject, type Ref, refOf } from "../manifest/identity.ts";
import { marksOf, PART_OF } from "../manifest/marks.ts";
import { isControllersChild } from "../manifest/server-fields.ts";
import { appIdOf, parentFor, parentRefOf, type Reach, reachOfParent, widened } from "./app-parent.ts";
import type { App } from "./policy.ts";
import { forEachObject } from "./report.ts";
import { unlessAborted } from "./retry.ts";
import type { Run } from "./run.ts";

const CLIENT_SIDE = { serverSide: false, forceConflicts: false, fieldManager: null };
const NOWHERE: Reach = { kinds: [], namespaces: [] };

/** Several resources may name one application, and each reads its parent before writing it. */
const oneAtATime = pLimit(1);

/** The objects that carry an application's label, or undefined if it has no parent. */
export async function membersOf(cluster: Cluster, app: App): Promise<KubeObject[] | undefined> {
  const parent = await cluster.reader.read(parentRefOf(app));
  return parent && membersWithin(cluster, app, reachOfParent(app, parent));
}

/** Notes in the parent where members are about to be, so that they can be found whatever happens next. */
export function recordMembers(run: Run, app: App, members: readonly { ref: Ref }[]): Promise<void> {
  const refs = members.map(({ ref }) => ref);
  return updateParent(run, app, async (reach) => widened(app, reach, refs));
}

/** Narrows the parent to the members that exist. Deletes it if `own` is undefined and there are none. */
export function settleParent(run: Run, app: App, own: readonly Ref[] | undefined): Promise<void> {
  return updateParent(run, app, async (reach) => {
    const members = await unlessAborted(run.signal, membersWithin(run.cluster, app, reach)).catch((error) => {
      // Without the right to list, this resource's objects are all that is known.
      if (hasCause(error, "forbidden")) return [];
      throw error;
    });
    const refs = [...(own ?? []), ...members.filter((member) => !isTerminating(member)).map(refOf)];
    return own === undefined && refs.length === 0 ? undefined : widened(app, NOWHERE, refs);
  });
}

async function updateParent(run: Run, app: App, change: (reach: Reach) => Promise<Reach | undefined>): Promise<void> {
  const ref = parentRefOf(app);
  const update = async (): Promise<void> => {
    const parent = await run.read(ref);
    const before = reachOfParent(app, parent);
    const after = await change(before);
    if (after === undefined) {
      if (parent) await run.cluster.commands.delete(ref, "background", run.signal);
    } else if (!parent || JSON.stringify(after) !== JSON.stringify(before)) {
      await run.cluster.commands.apply(parentFor(app, after), CLIENT_SIDE, run.signal);
    }
  };
  await forEachObject(
    [{ ref }],
    () => run.describeEnd("recording the application"),
    () => run.retry(() => oneAtATime(update)),
  );
}

async function membersWithin(cluster: Cluster, app: App, { kinds, namespaces }: Reach): Promise<KubeObject[]> {
  const labelSelector = `${PART_OF}=${appIdOf(app)}`;
  const lists = kinds.map(async (groupKind) => {
    const [kind = "", ...group] = groupKind.split(".");
    const resource = await cluster.discovery.findInAnyVersion({ apiVersion: `${group.join(".")}/`, kind });
    if (resource === undefined) return [];
    const scopes = resource.isNamespaced ? [app.namespace, ...namespaces] : [""];
    const list = (namespace: string): Promise<KubeObject[]> =>
      cluster.reader.list(resource, namespace, { labelSelector }).catch((error) => {
        // Its CRD has just been deleted.
        if (hasCause(error, "kind not served")) return [];
        throw error;
      });
    return (await Promise.all(scopes.map(list))).flat();
  });
  // Controllers copy the label: to a Service's Endpoints, for one.
  return (await Promise.all(lists)).flat().filter((object) => marksOf(object).owner && !isControllersChild(object));
}
