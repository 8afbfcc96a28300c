import { type InventoryEntry, inState, unfinishedWorkOf } from "../../inventory/entry.ts";
import { keyOf, type Ref } from "../../kube/object/identity.ts";
import { expiresByItself } from "../../kube/object/kinds.ts";
import type { State } from "./state.ts";

/**
 * After a failed create, Terraform deletes the resource and creates it again. The delete spares what the create
 * declares and leaves its state here, so the create carries on where the failed one stopped.
 */
export class FailedCreates {
  private readonly spared = new Map<State, readonly Ref[] | "unknown">();

  /** `successor` is what the retry declares. It tells the retry from another resource that shares an object. */
  add(state: State, successor: readonly Ref[] | "unknown"): void {
    if (state.entries.length > 0) this.spared.set(state, successor);
  }

  /** The state that holds some of these objects, cut down to those, and the entries that were cut. */
  take(declared: readonly Ref[]): { state: State; dropped: InventoryEntry[] } | undefined {
    const isDeclared = isAmong(declared);
    const [state] =
      [...this.spared].find(([{ entries }, successor]) =>
        successor === "unknown"
          ? entries.some(({ ref }) => isDeclared(ref))
          : successor.length === declared.length && successor.every(isDeclared),
      ) ?? [];
    if (state === undefined) return undefined;
    this.spared.delete(state);
    const entries = state.entries.filter(({ ref }) => isDeclared(ref));
    return { state: { ...state, entries }, dropped: state.entries.filter(({ ref }) => !isDeclared(ref)) };
  }
}

/** Tells whether an object is among some declared ones, which may leave their namespace to the context. */
export function isAmong(declared: readonly Ref[]): (ref: Ref) => boolean {
  const keys = new Set(declared.map(keyOf));
  const bareKeys = new Set(declared.map((ref) => keyOf({ ...ref, namespace: "" })));
  return (ref) => keys.has(keyOf(ref)) || (ref.namespace ? keys : bareKeys).has(keyOf({ ...ref, namespace: "" }));
}

/** Without private state nothing says which objects have drifted, so each is due again, unless it is a finished Job. */
export function dueAgain(entry: InventoryEntry): InventoryEntry {
  const hasFinished = !unfinishedWorkOf(entry) && expiresByItself(entry.document);
  return hasFinished ? { ...entry, traits: { ...entry.traits, expires: true } } : inState(entry, "unwritten");
}
