import { Problem } from "../../diagnostics.ts";
import { type Field, parseField } from "../fields/fields.ts";
import { type Step, valuesAt } from "../fields/path.ts";
import { selects } from "../fields/selector.ts";
import { setField, withoutGaps } from "../fields/set-field.ts";
import { formatRef, type KubeObject, type Ref } from "../object/identity.ts";
import { type Json, parseJson, stringify, withAt } from "../object/json.ts";
import { withoutLastApplied } from "../object/last-applied.ts";
import type { Display } from "./display.ts";

/** One entry of `export`. */
export interface Export extends Field {
  name: string;
  /** The field as it was written. */
  text: string;
}

export function parseExports(entries: Record<string, string | null>): Export[] {
  return Object.entries(entries).flatMap(([name, text]) => {
    if (text === null) return [];
    const entry = { ...parseField(text, `export "${name}"`), name, text };
    if (entry.path.length > 0) return entry;
    throw problemWith(entry, "names no field", "To read a whole object, use the k8s_object data source.");
  });
}

/** The one object that an entry selects. */
export function sourceOf<T extends { ref: Ref }>(entry: Export, objects: readonly T[]): T {
  const [source, other] = objects.filter(({ ref }) => selects(entry.selector, ref));
  if (source && !other) return source;
  const advice = "Start the field with a selector of one object in the content, as in service/web:spec.clusterIP.";
  throw source && other
    ? problemWith(entry, `matches both ${formatRef(source.ref)} and ${formatRef(other.ref)}`, advice)
    : problemWith(entry, "matches no object", advice);
}

/** A string as it is, and anything else as JSON. A wildcard gives a list. Undefined while the field is not set. */
export function exportedValue({ path }: Export, live: KubeObject): string | undefined {
  const values = valuesAt(exportablePartOf(live), path).filter((value) => value !== null);
  const [first] = values;
  if (first === undefined) return undefined;
  if (values.length > 1 || path.some(({ type }) => type === "all")) return stringify(values);
  return typeof first === "string" ? first : stringify(first);
}

/** Throws if a plan would hide any of what an entry exports from a document or a live object. */
export function refuseMasked(entry: Export, object: KubeObject, display: Display): void {
  const probe = withField(exportablePartOf(object), entry.path);
  if (valuesAt(parseJson(display.show(probe)), entry.path).some((value) => stringify(value).includes("(sensitive"))) {
    const detail =
      "exported is shown in plans. Read the value with the k8s_object data source, or list it in nonsensitive_fields.";
    throw problemWith(entry, "is masked", detail);
  }
}

/** Whether two paths may lead to the same value, or one into the other's. */
export function mayOverlap(a: readonly Step[], b: readonly Step[]): boolean {
  return !a.some((step, index) => {
    const other = b[index];
    return step.type === "key" && other?.type === "key" && step.key !== other.key;
  });
}

/** The annotation repeats the whole document, where no mask on a field reaches. */
function exportablePartOf(object: KubeObject): KubeObject {
  return withAt(withoutLastApplied(object), ["metadata", "managedFields"], undefined) as KubeObject;
}

/** A field that is not set yet is masked if a value there would be. */
function withField(object: KubeObject, path: readonly Step[]): KubeObject {
  if (valuesAt(object, path).length > 0) return object;
  try {
    return withoutGaps(setField(object, [...path], "a value" as Json).result) as KubeObject;
  } catch {
    return object;
  }
}

function problemWith({ name, text }: Export, summary: string, detail: string): Problem {
  return new Problem(`export "${name}": ${text} ${summary}`, detail);
}
