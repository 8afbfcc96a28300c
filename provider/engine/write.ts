import { fingerprintOf } from "../changeset/drift.ts";
import { marksOfGuest, marksWithHolds } from "../changeset/marks.ts";
import { deletionOf } from "../changeset/removals.ts";
import { isConditional, requestFor, type WriteRequest } from "../changeset/request.ts";
import { decideWrite, type Intent, type WriteChange } from "../changeset/writes.ts";
import { type Cause, ClusterError, hasCause } from "../cluster/error.ts";
import { requireKind } from "../cluster/locate.ts";
import { type InventoryEntry, inState } from "../inventory/entry.ts";
import { observe, otherHoldersOf } from "../inventory/ownership.ts";
import { isTerminating, type KubeObject, keyOf, type Ref, uidOf } from "../kube/object/identity.ts";
import { expiresByItself, isBuiltIn } from "../kube/object/kinds.ts";
import { holdersOf, type Marks } from "../kube/object/marks.ts";
import { resolveNamespace } from "../kube/object/namespace.ts";
import { warnAfterWrite } from "./after-write.ts";
import type { Applied } from "./applied.ts";
import { mark } from "./holders.ts";
import { observeDeclared } from "./observe.ts";
import type { Operation } from "./operation.ts";
import { requireReplacement } from "./recreate.ts";
import { untilGone, whatHolds } from "./wait/gone.ts";
import { waitFor } from "./wait/wait.ts";

/** After these, it is unknown whether the write has happened. A create that is repeated finds that it "exists". */
const MAY_HAVE_WRITTEN: Cause[] = [
  "cancelled",
  "hung",
  "unreachable",
  "unavailable",
  "unauthorized",
  "setup",
  "exists",
  "other",
];

/** One attempt to bring an object to its declared state, by what the changeset makes of the live one. Safe to repeat. */
export async function writeObject(operation: Operation, expected: Intent): Promise<Applied> {
  const { context, cluster, inventory, options } = operation;
  const intent = { ...expected, ref: await requireServed(operation, expected.ref) };
  const previewed = await writeAsPreviewed(operation, intent);
  if (previewed) return previewed;
  const current = inventory.get(intent.ref);
  const wasJustWritten = current?.uid !== expected.entry?.uid;
  const observation = { ...(await operation.race(observeDeclared(context, intent, options))), wasJustWritten };
  const { live } = observation;
  // After an attempt whose answer was lost, the inventory says which object that was meant for.
  if (current && intent.entry && live && uidOf(live) !== intent.entry.uid) {
    intent.entry = { ...intent.entry, uid: current.uid, status: current.status };
  }
  const change = decideWrite(intent, observation, options);
  try {
    return { ...intent, live: await act(operation, change) };
  } catch (error) {
    if (!live || change.action === "recreate" || !hasCause(error, "immutable")) throw error;
    const recreation = decideWrite(intent, { ...observation, immutable: error.detail }, options);
    await requireReplacement(cluster, intent, options);
    return { ...intent, live: await act(operation, recreation) };
  }
}

/**
 * Saves a read: the plan has just made one, and the server refuses the write if that is out of date. Undefined if the
 * object must be read after all.
 */
async function writeAsPreviewed(operation: Operation, intent: Intent): Promise<Applied | undefined> {
  const { context, options } = operation;
  const observation = context.run.claimOf(options.owner)?.takeObservation(intent.ref);
  const change = observation?.isTried ? decideWrite(intent, observation, options) : undefined;
  const live = observation?.live;
  if (change?.action !== (live ? "update" : "create")) return undefined;
  const request = requestFor(change, live, options);
  if (!isConditional(request)) return undefined;
  try {
    return { ...intent, live: await send(operation, change, live, request) };
  } catch (error) {
    if (hasCause(error, "conflict", "immutable")) return undefined;
    throw error;
  }
}

/** A kind that was not served when the apply began may turn out to have no namespace. */
export async function requireServed(operation: Operation, ref: Ref): Promise<Ref> {
  const { isNamespaced } = await operation.race(requireKind(operation.cluster, ref)).catch((error) => {
    if (!hasCause(error, "kind not served")) throw error;
    // No CRD can add to a built-in group.
    throw isBuiltIn(ref) ? new ClusterError("invalid", error.detail) : error;
  });
  return resolveNamespace(ref, { isNamespaced });
}

async function act(operation: Operation, change: WriteChange): Promise<KubeObject | undefined> {
  const { inventory, options } = operation;
  const { action, ref, entry, observation: { live } = {} } = change;
  if (action === "none") {
    inventory.put({ ...entryFor(change), uid: entry?.uid ?? "", status: { state: "synced" } });
    return undefined;
  }
  if (live && action === "leave") return leave(operation, change, live);
  if (!entry && (action === "adopt" || action === "recreate")) operation.takenOver.add(keyOf(ref));
  if (live && action === "create") throw new ClusterError("terminating", `It cannot be written: ${whatHolds(live)}.`);
  if (!live || action !== "recreate") return send(operation, change, live);

  await operation.delete(deletionOf(live, change.reason, options.deletion.cascade));
  inventory.update(ref, (deleted) => inState(deleted, "unwritten"));
  await waitFor(operation, [untilGone(operation.cluster, live)], "gone");
  // Its other holders hold the new object too.
  const sharedWith = otherHoldersOf(entry, live, options);
  return send(operation, { ...change, entry: { ...(entry ?? entryFor(change)), sharedWith } }, undefined);
}

/** Joins the holders of a CRD that someone else keeps up to date, so that none of them deletes it. */
async function leave(operation: Operation, change: WriteChange, live: KubeObject): Promise<KubeObject | undefined> {
  const entry = entryFor(change);
  const traits = { ...entry.traits, isGuest: true };
  operation.inventory.put({
    ...entry,
    uid: uidOf(live),
    status: { state: "synced" },
    origin: { type: "adopted" },
    traits,
  });
  const marks = marksOfGuest(live, operation.options);
  warnAfterWrite(
    operation,
    change,
    { before: [], write: undefined, after: [], marks, isForcedServerSide: false },
    live,
    false,
  );
  return mark(operation, live, marks);
}

async function send(
  operation: Operation,
  change: WriteChange,
  live: KubeObject | undefined,
  request = requestFor(change, live, operation.options),
): Promise<KubeObject | undefined> {
  const { inventory, options } = operation;
  const { ref } = change;
  const fresh = entryFor(change, request);

  // If the answer is lost, the object may have been written all the same.
  const before = inventory.get(ref);
  inventory.put(inState({ ...(before ?? fresh), ...(live ? {} : { uid: "", origin: fresh.origin }) }, "unwritten"));
  let stored = live;
  try {
    for (const write of request.before) stored = await operation.write(write);
    if (request.write) stored = await operation.write(request.write);
  } catch (error) {
    if (before && !hasCause(error, ...MAY_HAVE_WRITTEN)) inventory.put(before);
    // The object that was just read has gone, so the next attempt creates it.
    throw live && hasCause(error, "not found") ? new ClusterError("conflict", error.detail) : error;
  }
  for (const write of request.after) stored = await operation.write(write);
  inventory.put({ ...fresh, uid: live ? uidOf(live) : "" });

  stored ??= await operation.read(ref);
  const isRecreated = live !== undefined && stored !== undefined && uidOf(stored) !== uidOf(live);
  const result =
    stored &&
    (await ensureMarks(operation, live, stored, { ...request.marks, adopted: isRecreated || request.marks.adopted }));
  if (!fresh.traits.expires) {
    if (result === undefined) throw new ClusterError("conflict", "It vanished as soon as it was written.");
    // Applying to a terminating object succeeds, and the object then goes.
    if (isTerminating(result)) throw new ClusterError("terminating", whatHolds(result));
  }
  const status = { state: "synced", fingerprint: result && fingerprintOf(change, result, options) } as const;
  inventory.put({ ...(result ? observe(fresh, result, options) : fresh), status });
  warnAfterWrite(operation, change, request, result, isRecreated);
  return result;
}

/** The entry of an object that is about to be written. */
function entryFor({ key, ref, shown, object, isFromCrds }: Intent, request?: WriteRequest): InventoryEntry {
  return {
    key,
    ref,
    shown,
    document: object,
    uid: "",
    status: { state: "unwritten" },
    origin: { type: request?.marks.adopted ? "adopted" : "created" },
    ownership: "owned",
    traits: {
      expires: expiresByItself(object),
      serverSide: request?.isForcedServerSide,
      isFromCrds,
    },
  };
}

/** Apply cannot remove a mark that somebody else set, and is not run at all on an object that is left to others. */
function ensureMarks(
  operation: Operation,
  before: KubeObject | undefined,
  stored: KubeObject,
  marks: Marks,
): Promise<KubeObject | undefined> {
  // Other resources may have joined or left since the read, so only what this write meant to change is changed.
  const [found, wanted] = [holdersOf(before), marks.holders ?? {}];
  const ended = found.filter((id) => !wanted[id]).map((id) => [id, undefined]);
  const added = Object.entries(wanted).filter(([id]) => id === operation.options.owner || !found.includes(id));
  const { holders } = marksWithHolds(stored, Object.fromEntries([...ended, ...added]));
  return mark(operation, stored, { ...marks, holders });
}
