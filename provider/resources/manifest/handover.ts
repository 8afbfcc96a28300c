import type { Declared } from "../../manifest/declared.ts";
import { selectableRefOf } from "../../manifest/display.ts";
import { keyOf, type Ref } from "../../manifest/identity.ts";
import { expiresByItself } from "../../manifest/kinds.ts";
import type { Notices } from "../../reconcile/report.ts";
import { objectsOf } from "./change.ts";
import { documentOf, type State } from "./state.ts";

// After a failed create, Terraform deletes the resource and creates it again. The delete spares what the create
// declares, and hands it over here, so the create carries on where the failed one stopped.
const waiting = new Set<State>();

/** Tells whether a tracked object is among some declared ones, which may leave their namespace to the context. */
export function listedIn(declared: readonly Ref[]): (ref: Ref) => boolean {
  const keys = new Set(declared.map(keyOf));
  const bareKeys = new Set(declared.map((ref) => keyOf({ ...ref, namespace: "" })));
  return (ref) => keys.has(keyOf(ref)) || (ref.namespace ? keys : bareKeys).has(keyOf({ ...ref, namespace: "" }));
}

export function handOver(spared: State): void {
  if (spared.records.length > 0) waiting.add(spared);
}

/** The state of the failed create that declared some of the same objects, cut down to those. */
export function takeOver(declared: Declared, namespace: string | null, notices: Notices): State | undefined {
  const refs = objectsOf(declared).map((object) => selectableRefOf(object, namespace));
  const isDeclared = listedIn(refs);
  for (const state of waiting) {
    const records = state.records.filter(({ ref }) => isDeclared(ref));
    if (records.length === 0) continue;
    waiting.delete(state);
    for (const { ref } of state.records.filter((record) => !isDeclared(record.ref))) {
      const detail =
        "A failed create made it, and the content was unknown when that was replaced. Delete or import it.";
      notices.add(ref, "is no longer tracked", detail);
    }
    // Without its notes nothing says which objects have drifted, so all are applied. A finished Job is left alone.
    return {
      ...state,
      records: records.map((record) =>
        !record.pending && expiresByItself(documentOf(state.values, record))
          ? { ...record, expires: true }
          : { ...record, pending: "not written" },
      ),
    };
  }
  return undefined;
}
