import { fingerprintOf, isAnotherHoldersCrd } from "../changeset/drift.ts";
import { marksWithHolds } from "../changeset/marks.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import { locate } from "../cluster/locate.ts";
import type { Diagnostic } from "../diagnostics.ts";
import { type App, appIdOf, parentRefOf } from "../inventory/application.ts";
import {
  type Fingerprint,
  fingerprintIn,
  Inventory,
  type InventoryEntry,
  inState,
  isImported,
  isMissing,
  unfinishedWorkOf,
} from "../inventory/entry.ts";
import { observe } from "../inventory/ownership.ts";
import { isTerminating, type KubeObject, type Ref, refOf, resourceVersionOf, uidOf } from "../kube/object/identity.ts";
import { expiresByItself, isKind } from "../kube/object/kinds.ts";
import { HOLDER_PREFIX, holdersOf, marksOf, withMarks } from "../kube/object/marks.ts";
import { ObjectWarnings } from "../kube/object/warnings.ts";
import type { ClusterContext } from "./context.ts";
import { confirmDrift, hasAdditions, type Suspect } from "./drift.ts";
import { forEachObject } from "./failures.ts";
import { deadHoldersOf, entriesOfAdded } from "./holders.ts";
import { membersOf } from "./members.ts";

export interface Refreshed {
  entries: InventoryEntry[];
  /** By key: the document with live values in place of the declared ones. */
  drift: Map<string, KubeObject>;
  warnings: Diagnostic[];
}

/** Reads every object. `documentOf` is asked only about those that have changed at all, so most plans parse nothing. */
export async function refresh(
  context: ClusterContext,
  options: ApplyOptions,
  prior: readonly InventoryEntry[],
  documentOf: (entry: InventoryEntry) => KubeObject | undefined,
): Promise<Refreshed> {
  const { cluster, stopping } = context;
  const warnings = new ObjectWarnings();
  const suspects: Suspect[] = [];
  const announced: Ref[] = [];

  async function look(stored: InventoryEntry): Promise<InventoryEntry> {
    const known = isImported(stored) ? await completeImport(cluster, stored, documentOf) : stored;
    const live = await cluster.get(known.ref, { purpose: "refresh", knownVersion: syncedVersionOf(known) });
    if (live === undefined || (isTerminating(live) && known.traits.expires)) {
      return inState(known, known.traits.expires && !unfinishedWorkOf(known) ? "synced" : "missing");
    }

    announced.push(...(marksOf(live).holders?.[options.owner]?.added ?? []));
    if (known.traits.isGuest) return inState({ ...known, uid: uidOf(live) }, unfinishedWorkOf(known) ?? "synced");
    const dead = (await deadHoldersOf(context, live, options.owner)).map((id) => [id, undefined]);
    const held = dead.length > 0 ? withMarks(live, marksWithHolds(live, Object.fromEntries(dead))) : live;
    const entry = observe(known, held, options);
    // Its write never happened, and what is there is somebody else's.
    const isUnwritten = entry.uid === "" || (isMissing(known) && holdersOf(live).length > 0);
    if (entry.ownership === "foreign" && isUnwritten) return inState(known, "missing");
    if (entry.ownership === "foreign") warnOfForeignObject(warnings, entry, live, options.owner);
    if (resourceVersionOf(live) === syncedVersionOf(entry)) return entry;
    // A terminating object is as good as gone, but it keeps its entry until it is.
    if (isTerminating(live) || hasLeftApp(entry, live, options)) return withDrift(entry);

    const object = documentOf(entry);
    if (object === undefined) return withoutDrift(entry, fingerprintIn(entry));
    const suspect = { object, ref: entry.ref, entry, live };
    const fingerprint = fingerprintOf(suspect, live, options);
    const isChanged = fingerprint.digest !== fingerprintIn(entry)?.digest || entry.helmDocument !== undefined;
    if (isChanged || hasAdditions(suspect, options)) suspects.push(suspect);
    return withoutDrift(entry, fingerprint);
  }

  const inventory = new Inventory(
    await forEachObject(prior, "refresh failed", (entry) =>
      stopping.race(look(entry)).catch((error) => {
        if (!hasCause(error, "forbidden") || !isKind(entry.ref, "secret")) throw error;
        warnings.add(entry.ref, "may not be read", "Its state is kept as it was, so drift in it goes unseen.");
        return entry;
      }),
    ),
  );
  const unknown = announced.filter((ref) => !inventory.get(ref));
  for (const entry of await stopping.race(entriesOfAdded(cluster, unknown, options))) inventory.put(entry);
  const drift = new Map<string, KubeObject>();
  for (const [suspect, document] of await confirmDrift(context, options, suspects, warnings)) {
    const { entry } = suspect;
    if (isAnotherHoldersCrd(suspect, suspect.live, options)) {
      const detail = "Another resource brings it too, and its copy is left as it is. Keep the CRD in one of them.";
      warnings.add(entry.ref, "differs from this resource's copy", detail);
      continue;
    }
    drift.set(entry.key, document);
    inventory.put(withDrift(entry));
  }
  if (options.app) await checkApp(cluster, options.app, inventory, warnings);
  return { entries: inventory.entries, drift, warnings: warnings.diagnostics() };
}

function withDrift(entry: InventoryEntry): InventoryEntry {
  return inState(entry, unfinishedWorkOf(entry) ?? "drifted");
}

function withoutDrift(entry: InventoryEntry, fingerprint: Fingerprint | undefined): InventoryEntry {
  return { ...entry, status: { state: unfinishedWorkOf(entry) ?? "synced", fingerprint } };
}

/** While an object has this resource version, nothing but its metadata is looked at. */
function syncedVersionOf(entry: InventoryEntry): string | undefined {
  return entry.status.state === "drifted" || entry.helmDocument ? undefined : fingerprintIn(entry)?.resourceVersion;
}

/** Another provider's state may not say which namespace it meant, and never says that a Job expires. */
async function completeImport(
  cluster: Cluster,
  entry: InventoryEntry,
  documentOf: (entry: InventoryEntry) => KubeObject | undefined,
): Promise<InventoryEntry> {
  const ref = entry.uid === "" ? await locate(cluster, entry.ref) : entry.ref;
  return { ...entry, ref, traits: { ...entry.traits, expires: expiresByItself(documentOf(entry)) } };
}

/** Whether a member has lost its application's label. One that another resource has taken over is only a warning. */
function hasLeftApp(entry: InventoryEntry, live: KubeObject, { app }: ApplyOptions): boolean {
  return app !== undefined && entry.ownership !== "foreign" && !isImported(entry) && marksOf(live).app !== appIdOf(app);
}

function warnOfForeignObject(
  warnings: ObjectWarnings,
  { ref, uid }: InventoryEntry,
  live: KubeObject,
  owner: string,
): void {
  if (holdersOf(live).length === 0 && uid !== uidOf(live)) {
    warnings.add(ref, "was recreated outside Terraform", "This resource did not create it, and will not delete it.");
  } else {
    const detail = `Another resource has taken it, and deletes it when it drops it. This one will not. Remove it from this content, or share it by writing it again or by giving it the annotation ${HOLDER_PREFIX}${owner}="".`;
    warnings.add(ref, "has another owner", detail);
  }
}

async function checkApp(cluster: Cluster, app: App, inventory: Inventory, warnings: ObjectWarnings): Promise<void> {
  const members = await membersOf(cluster, app).catch((error) => {
    if (hasCause(error, "forbidden")) return [];
    throw error;
  });
  const [first] = inventory.entries;
  if (members === undefined && first && !isMissing(first)) {
    warnings.add(parentRefOf(app), "is missing", "It records the application. The next apply writes it again.");
    inventory.put(inState(first, unfinishedWorkOf(first) ?? "unwritten"));
  }
  for (const ref of (members ?? []).map(refOf).filter((member) => !inventory.get(member))) {
    const detail = `It is neither changed nor deleted. To recover all members, import app:${app.namespace}/${app.name}.`;
    warnings.add(ref, `is a member of the application ${app.name}, but not in this resource's state`, detail);
  }
}
