import type { ChartValues } from "../../../schema/chart.ts";
import {
  changedSincePlan,
  type DesiredRelease,
  formatRelease,
  isPending,
  type Revision,
  refusePending,
} from "../../changeset/release.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { type Diagnostic, Problem, warning } from "../../diagnostics.ts";
import { readHistory, readRecord } from "../../engine/release.ts";
import type { Chart } from "../../helm/chart.ts";
import type { ReleaseName } from "../../helm/objects.ts";
import { isOriginOf } from "../../helm/origin.ts";
import { type RecordedRelease, releaseIn } from "../../helm/record.ts";
import { entryOfExisting, type InventoryEntry, isMissing } from "../../inventory/entry.ts";
import type { HookProgress } from "../../inventory/private-state.ts";
import { type KubeObject, refOf, uidOf } from "../../kube/object/identity.ts";
import { helmReleaseOf, holdersOf, marksOf } from "../../kube/object/marks.ts";
import { resolveNamespace } from "../../kube/object/namespace.ts";
import { namespaceOf, valuesOf } from "./arguments.ts";
import type { Prior } from "./content.ts";

/** The revision that an install or an upgrade makes, given what the cluster has recorded. */
export interface NextRevision extends Pick<DesiredRelease, "action" | "revision"> {
  /** Of an attempt that is taken up. */
  run?: string;
  progress?: HookProgress;
  recorded?: RecordedRelease;
  inherited?: InventoryEntry[];
  firstDeployed?: string;
  warnings?: Diagnostic[];
}

/** Whether `helm uninstall` has removed the release. It leaves what is kept, and records alone may go for other reasons. */
export function isUninstalled({ release, entries }: Prior): boolean {
  const removable = entries.filter(({ ref, traits }) => ref.namespace && !traits.isFromCrds && !traits.hasKeepPolicy);
  return (
    release?.latest?.state === "uninstalled" && removable.every((entry) => isMissing(entry) || entry.traits.expires)
  );
}

/** Whether a record is that of the revision in state. Restored from a backup, it has another uid but the same labels. */
export function isStoredRevision(prior: Prior | undefined, found: Revision): boolean {
  const { record, revision } = prior?.release ?? {};
  const isRestored = record?.holder !== undefined && found.holder === record.holder && found.number === revision;
  return uidOf(found.secret) === record?.uid || (isRestored && !isPending(found));
}

/** The next revision by the state alone, from which the planned values follow. */
export function expectedRevision(prior: Prior | undefined): NextRevision {
  if (prior === undefined) return { action: "install", revision: 1 };
  const { revision = 1, latest } = prior.release ?? {};
  if (isUninstalled(prior)) return { action: "install", revision: (latest?.revision ?? 0) + 1 };
  const last = Math.max(revision, latest?.revision ?? 0);
  return { action: "upgrade", revision: latest?.state === "own" ? latest.revision : last + 1 };
}

export function revisionOf({ action, revision, run, progress }: NextRevision): Partial<DesiredRelease> {
  return { action, revision, progress, ...(run && { run }) };
}

/** Throws if the release is someone else's, or someone else is working on it. */
export async function nextRevision(
  cluster: Cluster,
  config: ChartValues,
  chart: Chart,
  prior: Prior | undefined,
): Promise<NextRevision> {
  const name = { name: config.name, namespace: namespaceOf(config) };
  const history = (await readHistory(cluster, name)) ?? [];
  const latest = history.at(-1);
  if (latest === undefined) return expectedRevision(prior);
  refusePending(name, history);
  if (latest.status === "uninstalled") return { action: "install", revision: latest.number + 1 };
  const earlier = history.at(-2);
  const isFirst = latest.holder !== undefined && (earlier === undefined || earlier.status === "uninstalled");
  if (!prior && !isFirst) throw existsAlready(name, latest);

  const { record: own, latest: refreshed } = prior?.release ?? {};
  // Only a refresh finds what an outside revision has added, and without that it would stay for ever.
  if (own && !latest.holder && !isStoredRevision(prior, latest) && refreshed?.revision !== latest.number) {
    throw changedSincePlan(name, latest);
  }

  const record = await readRecord(cluster, latest);
  const isUnrecorded = latest.holder !== undefined && !isStoredRevision(prior, latest);
  const recorded = isUnrecorded ? releaseIn(record) : undefined;
  const firstDeployed = record.info.first_deployed;
  const action = !prior || latest.status === "pending-install" ? "install" : "upgrade";
  const isDeployed = latest.status === "deployed";
  if (recorded && (isDeployed || isPending(latest)) && isOriginOf(recorded.origin, chart, valuesOf(config))) {
    const progress = isDeployed ? { event: `post-${action}`, count: recorded.hooks.length } : latest.progress;
    const detail = `Revision ${latest.number} is ${latest.status}, from the same chart and values, and no state has recorded it. Terraform may have been stopped. Hooks that have succeeded do not run again.`;
    const warnings = [warning(`An earlier ${action} of ${formatRelease(name)} is taken up`, detail)];
    return { action, revision: latest.number, run: latest.run, progress, recorded, firstDeployed, warnings };
  }
  if (prior)
    return { action: "upgrade", revision: Math.max(latest.number, prior.release?.revision ?? 0) + 1, firstDeployed };
  if (isDeployed) throw existsAlready(name, latest);
  // A first revision that was never deployed is made again.
  return {
    action: "install",
    revision: latest.number,
    inherited: await entriesFor(cluster, recorded?.objects ?? [], name),
  };
}

/** Entries for those objects of an unrecorded revision that the release holds. They go unless they are declared. */
export async function entriesFor(
  cluster: Cluster,
  documents: readonly KubeObject[],
  name: ReleaseName,
): Promise<InventoryEntry[]> {
  const release = formatRelease(name);
  const entries = documents.map(async (document): Promise<InventoryEntry[]> => {
    const live = await cluster.get(resolveNamespace(refOf(document), { argument: name.namespace }));
    if (!live || helmReleaseOf(live) !== release) return [];
    const { holders = {}, adopted } = marksOf(live);
    const formerHolders = Object.keys(holders).filter((id) => holders[id]?.release === release);
    const entry = entryOfExisting(document, { type: "imported", formerHolders, applyOnly: adopted }, refOf(live));
    const byHelm = holdersOf(live).length === 0 && { helmDocument: document, traits: { wasAppliedByHelm: true } };
    return [{ ...entry, uid: uidOf(live), document: undefined, status: { state: "unpruned" }, ...byHelm }];
  });
  return (await Promise.all(entries)).flat();
}

function existsAlready(name: ReleaseName, { number, status }: Revision): Problem {
  return new Problem(
    `The release ${formatRelease(name)} exists already`,
    `Its revision ${number} is ${status}. Installing over it would run its install hooks again, and could replace its passwords. To manage it here, add this block, with this resource's address:\n\n  import {\n    to = k8s_chart.NAME\n    id = "${formatRelease(name)}"\n  }\n\ntake_ownership takes objects, never a release.`,
  );
}
