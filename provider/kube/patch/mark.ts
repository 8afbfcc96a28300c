import { type KubeObject, type Ref, uidOf } from "../object/identity.ts";
import { at, isObject, type Json, type JsonObject, listAt, objectAt, parseJson, stringify } from "../object/json.ts";
import { isPatchMark, PATCH_MARK_PREFIX } from "../object/patch-marks.ts";
import type { Earlier } from "./earlier.ts";

/** The server's limit on all annotations of an object, and the share of it that one mark may take. */
const MOST_ANNOTATION_BYTES = 256 * 1024;
const MOST_MARK_BYTES = 32 * 1024;
/** Room for a mark's name. */
const NAME_BYTES = 100;

/** What a patch writes on its object in the same request, so that a run which dies after it loses nothing. */
export type PatchMark = {
  /** A controller or a backup may copy the annotation to another object, of which it says nothing. */
  uid: string;
  /** Counts the writes. If state has another number, it has missed one. */
  serial: number;
  /** The fields that the patch holds. No two marks have the same. */
  fields: Earlier[];
  /** The objects that an update was last about to add to the patch. */
  added?: Ref[];
};

/** By the id of each resource. */
export function patchMarksOf(live: KubeObject): Map<string, PatchMark> {
  const annotations = Object.entries(objectAt(live, "metadata", "annotations")).filter(([name]) => isPatchMark(name));
  const marks = annotations.map(
    ([name, text]) => [name.slice(PATCH_MARK_PREFIX.length), parseMark(String(text))] as const,
  );
  return new Map(marks.flatMap(([id, mark]) => (mark?.uid === uidOf(live) ? [[id, mark]] : [])));
}

export function annotationsFor(marks: ReadonlyMap<string, PatchMark>): JsonObject {
  const held = [...marks].filter(([, { fields }]) => fields.length > 0);
  return Object.fromEntries(held.map(([id, mark]) => [PATCH_MARK_PREFIX + id, stringify(mark as unknown as Json)]));
}

export function withoutValue({ path, isDisplaced }: Earlier): Earlier {
  return { path, isUnknown: true, ...(isDisplaced && { isDisplaced }) };
}

/** The fields that fit in a mark beside an object's other annotations. The largest values are left out first. */
export function fittedTo(object: KubeObject, fields: readonly Earlier[]): Earlier[] {
  const bytesOf = (value: Json): number => Buffer.byteLength(stringify(value));
  const texts = Object.entries(objectAt(object, "metadata", "annotations")).flat();
  const room = Math.min(MOST_MARK_BYTES, MOST_ANNOTATION_BYTES - Buffer.byteLength(texts.join("")) - 2 * NAME_BYTES);
  const fitted = [...fields];
  let excess = bytesOf(fitted) - room;
  for (const field of fields.filter(({ value }) => value !== undefined).sort((a, b) => bytesOf(b) - bytesOf(a))) {
    if (excess <= 0) break;
    fitted[fitted.indexOf(field)] = withoutValue(field);
    excess -= bytesOf(field) - bytesOf(withoutValue(field));
  }
  return excess > 0 ? [] : fitted;
}

/** Anyone may have edited the annotation. */
function parseMark(text: string): PatchMark | undefined {
  const isStep = (step: Json): boolean => typeof step === "string" || (isObject(step) && "key" in step && "id" in step);
  const isField = (field: Json): boolean => listAt(field, "path").length > 0 && listAt(field, "path").every(isStep);
  const isRef = (ref: Json): boolean =>
    ["apiVersion", "kind", "namespace", "name"].every((key) => typeof at(ref, key) === "string");
  try {
    const mark = parseJson(text);
    const fields = at(mark, "fields");
    const added = at(mark, "added") ?? [];
    const isSound = Array.isArray(fields) && fields.every(isField) && Array.isArray(added) && added.every(isRef);
    return isSound && Number.isInteger(at(mark, "serial")) ? (mark as unknown as PatchMark) : undefined;
  } catch {
    return undefined;
  }
}
