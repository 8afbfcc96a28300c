import type { DesiredObject } from "../changeset/desired.ts";
import { fingerprintOf } from "../changeset/drift.ts";
import { requestFor, type Subject, type WriteRequest } from "../changeset/request.ts";
import { decideWrite, type Intent, type WriteChange } from "../changeset/writes.ts";
import { type Cause, ClusterError, hasCause } from "../cluster/error.ts";
import { type InventoryEntry, inState } from "../inventory/entry.ts";
import { observe } from "../inventory/ownership.ts";
import { isTerminating, type KubeObject, keyOf, type Ref, uidOf } from "../manifest/identity.ts";
import { expiresByItself, isBuiltIn } from "../manifest/kinds.ts";
import { type Marks, marksOf } from "../manifest/marks.ts";
import { resolveNamespace } from "../manifest/namespace.ts";
import type { Operation } from "./operation.ts";
import { requireReplacement } from "./recreate.ts";
import { deletionOf, untilGone, whatHolds } from "./remove.ts";
import { waitFor } from "./wait.ts";

/** A declared object during an apply. `live` is what its write returned, if it has been written. */
export interface Applied extends DesiredObject, Subject {
  live?: KubeObject;
}

/** These can end a batch after some of its objects were written. A create that is repeated finds that it "exists". */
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

/** One attempt to bring an object to its declared state, by what the changeset makes of a fresh read. Safe to repeat. */
export async function writeObject(operation: Operation, expected: Intent): Promise<Applied> {
  const { cluster, inventory, options } = operation;
  const intent = { ...expected, ref: await requireServed(operation, expected.ref) };
  const live = await operation.read(intent.ref);
  const wasJustWritten = inventory.get(intent.ref)?.uid !== intent.entry?.uid;
  const change = decideWrite(intent, { live, wasJustWritten }, options);
  try {
    return { ...intent, live: await carryOut(operation, change) };
  } catch (error) {
    if (!live || change.action === "recreate" || !hasCause(error, "immutable")) throw error;
    const recreation = decideWrite(intent, { live, wasJustWritten, immutable: error.detail }, options);
    await requireReplacement(cluster, intent, options);
    return { ...intent, live: await carryOut(operation, recreation) };
  }
}

/** A kind that was not served when the apply began may turn out to have no namespace. */
async function requireServed(operation: Operation, ref: Ref): Promise<Ref> {
  const { isNamespaced } = await operation.race(operation.cluster.requireKind(ref)).catch((error) => {
    if (!hasCause(error, "kind not served")) throw error;
    operation.cluster.forgetKinds();
    // No CRD can add to a built-in group.
    throw isBuiltIn(ref) ? new ClusterError("invalid", error.detail) : error;
  });
  return resolveNamespace(ref, { isNamespaced });
}

async function carryOut(operation: Operation, change: WriteChange): Promise<KubeObject | undefined> {
  const { inventory, options } = operation;
  const { action, ref, entry, observation: { live } = {} } = change;
  if (action === "none") {
    inventory.put({ ...entryFor(change), uid: entry?.uid ?? "", status: { state: "synced" } });
    return undefined;
  }
  if (!entry && (action === "adopt" || action === "recreate")) operation.takenOver.add(keyOf(ref));
  if (live && action === "create") throw new ClusterError("terminating", `It cannot be written: ${whatHolds(live)}.`);
  if (!live || action !== "recreate") return send(operation, change, live);

  await operation.write(deletionOf(live, options));
  inventory.update(ref, (deleted) => inState(deleted, "unwritten"));
  await waitFor(operation, [untilGone(live)], "gone");
  return send(operation, change, undefined);
}

async function send(
  operation: Operation,
  change: Intent,
  live: KubeObject | undefined,
): Promise<KubeObject | undefined> {
  const { inventory, options } = operation;
  const { ref } = change;
  const request = requestFor(change, live, options);
  const fresh = entryFor(change, request);

  // If the answer is lost, the object may have been written all the same.
  const before = inventory.get(ref);
  inventory.put(inState(before ?? fresh, "unwritten"));
  const answer = await sendRequest(operation, ref, request).catch((error) => {
    if (before && !hasCause(error, ...MAY_HAVE_WRITTEN)) inventory.put(before);
    throw error;
  });
  inventory.put({ ...fresh, uid: live ? uidOf(live) : "" });

  const stored = request.write ? (answer ?? (await operation.read(ref))) : live;
  const result = stored && (await ensureMarks(operation, ref, stored, request.marks));
  if (!fresh.traits.expires) {
    if (result === undefined) throw new ClusterError("conflict", "It vanished as soon as it was written.");
    // Applying to a terminating object succeeds, and the object then goes.
    if (isTerminating(result)) throw new ClusterError("terminating", whatHolds(result));
  }
  const status = { state: "synced", fingerprint: result && fingerprintOf(change, result, options) } as const;
  inventory.put({ ...(result ? observe(fresh, result, options.owner) : fresh), status });
  return result;
}

async function sendRequest(operation: Operation, ref: Ref, request: WriteRequest): Promise<KubeObject | undefined> {
  for (const preparation of request.preparations) {
    await operation.write(preparation).catch((error) => {
      // What was applied before may no longer be acceptable. The write itself then decides.
      if (!hasCause(error, "invalid", "immutable", "unknown field")) throw error;
    });
  }
  const isValidated = operation.context.claims.of(operation.options.owner)?.validated.has(keyOf(ref));
  return request.write && operation.write({ ...request.write, isValidated });
}

/** The entry of an object that is about to be written. */
function entryFor({ key, ref, shown, object }: Intent, request?: WriteRequest): InventoryEntry {
  return {
    ...{ key, ref, shown, document: object, uid: "" },
    status: { state: "unwritten" },
    origin: { type: request?.marks.adopted ? "adopted" : "created" },
    ownership: "owned",
    traits: { expires: expiresByItself(object), serverSide: request?.isForcedServerSide },
  };
}

/** Apply cannot remove a mark that somebody else set, and is not run at all on an object that is left to others. */
async function ensureMarks(
  operation: Operation,
  ref: Ref,
  live: KubeObject,
  marks: Marks,
): Promise<KubeObject | undefined> {
  const found = marksOf(live);
  if (found.owner === marks.owner && found.adopted === Boolean(marks.adopted) && found.app === marks.app) return live;
  await operation.write({ verb: "mark", ref, from: found, to: marks });
  return operation.read(ref);
}
