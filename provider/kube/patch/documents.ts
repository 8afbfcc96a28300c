import { Problem } from "../../diagnostics.ts";
import { formatRef, type KubeObject, refOf } from "../object/identity.ts";
import { at, isEmpty, isObject, type Json, objectAt, withAt } from "../object/json.ts";
import { isBuiltIn, isKind } from "../object/kinds.ts";
import { declaredPartOf } from "../object/server-fields.ts";
import { type Declared, storedFormOf } from "../parse/declared.ts";
import { byKey, parseObjects } from "../parse/objects.ts";
import { fieldsOf, isDirective } from "./fields.ts";
import { isWithin } from "./path.ts";

const REFUSED: readonly [isRefused: (patch: KubeObject) => boolean, summary: string, detail: string][] = [
  [(patch) => !isEmpty(patch.status), "sets status", "A patch cannot reach it. Remove it from the document."],
  [
    (patch) =>
      [patch, patch.metadata].some((map) => map.$patch !== undefined || map.$retainKeys !== undefined) ||
      fieldsOf(patch).some(({ path }) => isWithin(["metadata", "annotations"], path)),
    "replaces or removes all annotations",
    "They record who owns the object and what was last applied. Set single keys, or remove them with null.",
  ],
  [
    (patch) => !isBuiltIn(patch) && holdsDirective(patch),
    "has a directive such as $patch",
    "Custom resources take no strategic merge patch. Write a list whole, and remove a key with null.",
  ],
];

/** The documents of a patch, by their key in `manifests`. */
export function readPatches(content: string): Declared {
  const patches = parseObjects(content).map(({ object, place }) => {
    const [, summary, detail] = REFUSED.find(([isRefused]) => isRefused(object)) ?? [];
    if (summary) throw new Problem(`${place}: the patch of ${formatRef(refOf(object))} ${summary}`, detail);
    return { object: withRemovalsInData(declaredPartOf(object)), place };
  });
  return byKey(patches);
}

/** A document as it is sent: without a namespace, and with a Secret's values where they are stored. */
export function patchOf(document: KubeObject): KubeObject {
  return storedFormOf(document, "");
}

/** `stringData` is never stored, so a null there would remove nothing. */
function withRemovalsInData(document: KubeObject): KubeObject {
  if (!isKind(document, "secret")) return document;
  return Object.entries(objectAt(document, "stringData"))
    .filter(([, value]) => value === null)
    .reduce(
      (moved, [key]) => withAt(withAt(moved, ["stringData", key], undefined), ["data", key], null) as KubeObject,
      document,
    );
}

function holdsDirective(value: Json): boolean {
  if (Array.isArray(value)) return value.some(holdsDirective);
  return (
    isObject(value) && Object.keys(value).some((key) => isDirective(key) || holdsDirective(at(value, key) ?? null))
  );
}
