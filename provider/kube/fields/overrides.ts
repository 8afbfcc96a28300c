import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../diagnostics.ts";
import { formatRef, type KubeObject, type Ref, refOf } from "../object/identity.ts";
import { at, equal, type Json, type JsonObject, objectAt, withAt, withoutNulls } from "../object/json.ts";
import { isKind, scopesDefinedBy } from "../object/kinds.ts";
import { selectableRefOf, selectableRefsOf } from "../object/namespace.ts";
import { declaredPartOf } from "../object/server-fields.ts";
import type { Declared } from "../parse/declared.ts";
import { type Located, objectsIn } from "../parse/objects.ts";
import { type Field, parseField, pathsFor } from "./fields.ts";
import { anySelects, refuseGuesses, SELECTOR_ADVICE, type Selector, selects, specificityOf } from "./selector.ts";
import { PathFault, setField, withoutGaps } from "./set-field.ts";

/** Stands for a value that is not wholly known until apply. */
export const UNKNOWN = Symbol("unknown");

export interface Override extends Field {
  /** The entry's key, for messages. They never quote its value, which may be a secret. */
  text: string;
  value: Json | typeof UNKNOWN;
}

export interface Customisation {
  overrides: readonly Override[];
  exclude: readonly Selector[];
  /** The resource's `namespace`, which selectors see in documents that name none. */
  namespace: string | null;
}

export interface Customised {
  declared: Declared;
  /** The keys of the objects that an unknown override selects. They have only their known overrides. */
  unknownKeys: Set<string>;
}

/** The entries in the order in which they apply: a later one wins, or refines what an earlier one has set. */
export function parseOverrides(entries: Record<string, Json | typeof UNKNOWN>): Override[] {
  const overrides = Object.entries(entries).map(([text, value]): Override => {
    const field = parseField(text, "overrides");
    const override: Override = { ...field, text, value: value === UNKNOWN ? value : withoutNulls(value) };
    if (override.path.length > 0) return override;
    throw problemWith(override, "names no field", "Name a field. To leave a whole object out, use exclude.");
  });
  return overrides.sort(
    (a, b) =>
      specificityOf(a.selector) - specificityOf(b.selector) ||
      a.path.length - b.path.length ||
      // `[*]` is less specific than `[name=x]`, and a Secret's key may go in one spelling and come in the other.
      wildcardsIn(b) - wildcardsIn(a) ||
      Number(b.value === null) - Number(a.value === null) ||
      (a.text < b.text ? -1 : 1),
  );
}

/** A content without its excluded documents, and with its overrides. Every entry must select something. */
export function customise(declared: Declared, customisation: Customisation): Customised {
  const { overrides, exclude, namespace } = customisation;
  if (overrides.length === 0 && exclude.length === 0) return { declared, unknownKeys: new Set() };
  const refs = selectableRefsOf(documentsOf(declared), namespace);
  refuseGuesses(exclude, refs, "exclude");
  const kept = refs.filter((ref) => !anySelects(exclude, ref));
  for (const { selector } of overrides) refuseGuesses([selector], kept, "overrides");
  const idle = exclude.find((selector) => !refs.some((ref) => selects(selector, ref)));
  if (idle) throw new Problem(`exclude: "${idle.text}" matches no object`, SELECTOR_ADVICE);

  const effective = new Set<Override>();
  const customised = customiseSome(declared, customisation, (override) => effective.add(override));
  const ineffective = overrides.find((override) => !effective.has(override));
  if (ineffective) throw selectsNothing(ineffective, refs, exclude);
  return customised;
}

/** As `customise`, for a part of a content: an entry need not select anything. `onEffect` hears of those that do. */
export function customiseSome(
  declared: Declared,
  { overrides, exclude, namespace }: Customisation,
  onEffect: (override: Override) => void = () => {},
): Customised {
  const kept = new Map<string, Located>();
  const unknownKeys = new Set<string>();
  const scopes = scopesDefinedBy(documentsOf(declared));
  for (const [key, located] of declared) {
    const ref = selectableRefOf(located.object, namespace, scopes);
    if (anySelects(exclude, ref)) continue;
    const selecting = overrides.filter(({ selector }) => selects(selector, ref));
    if (selecting.some(({ value }) => value === UNKNOWN)) unknownKeys.add(key);
    const object = selecting.length > 0 ? withOverrides(located.object, selecting, onEffect) : located.object;
    kept.set(key, equal(object, located.object) ? located : { ...located, object });
  }
  return { declared: kept, unknownKeys };
}

function documentsOf(declared: Declared): KubeObject[] {
  return [...declared.values()].map(({ object }) => object);
}

function withOverrides(
  document: KubeObject,
  overrides: readonly Override[],
  onEffect: (override: Override) => void,
): KubeObject {
  let object = document;
  const unknown: Override[] = [];
  for (const override of overrides) {
    const { path, value } = override;
    const liesInUnknown = unknown.some((outer) => isDeepStrictEqual(outer.path, path.slice(0, outer.path.length)));
    if (liesInUnknown) {
      onEffect(override);
      continue;
    }
    // A stand-in shows already in the plan whether the path can be followed, and whether it leads to the identity.
    const { result, places } = withOverride(object, override, value === UNKNOWN ? "(unknown)" : value);
    // A field that is to go may be gone already.
    if (places > 0 || value === null) onEffect(override);
    if (value === UNKNOWN) unknown.push(override);
    else object = checked(result, override);
  }
  return declaredPartOf(withoutGaps(object) as KubeObject);
}

function withOverride(object: KubeObject, override: Override, value: Json): { result: JsonObject; places: number } {
  const ref = refOf(object);
  try {
    const { result, places } = setField(object, override.path, value);
    const identity = [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]];
    const changed = identity.find((keys) => at(result, ...keys) !== at(object, ...keys));
    if (changed) {
      const detail = `An override cannot change ${changed.join(".")}. Edit the content, or exclude the object and declare another.`;
      throw problemWith(override, `changes the identity of ${formatRef(ref)}`, detail);
    }
    return { result: isKind(ref, "secret") ? inOneSpelling(result, override, value, ref) : result, places };
  } catch (error) {
    throw error instanceof PathFault ? problemWith(override, `does not fit ${formatRef(ref)}`, error.message) : error;
  }
}

/** A key that is set or removed in a Secret's `data` leaves its `stringData`, and the other way round. */
function inOneSpelling(secret: JsonObject, override: Override, value: Json, ref: Ref): JsonObject {
  const [twin] = pathsFor([override], { ...ref, namespace: "" }).filter(
    (path) => !isDeepStrictEqual(path, override.path),
  );
  const [map, key] = twin ?? [];
  if (twin === undefined || map?.type !== "key") return secret;
  if (key !== undefined && (value === null || key.type === "key")) return setField(secret, twin, null).result;
  const written = objectAt(secret, map.key === "data" ? "stringData" : "data");
  return Object.keys(written).reduce((result, name) => withAt(result, [map.key, name], undefined), secret);
}

/** The object, if it could have been read from a content. */
function checked(object: JsonObject, override: Override): KubeObject {
  try {
    objectsIn([{ value: object, place: placeOf(override) }]);
    return object as KubeObject;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw new Problem(error.summary, "This field is text, or a map of texts. Use quotes, tostring() or jsonencode().");
  }
}

function selectsNothing(override: Override, refs: readonly Ref[], exclude: readonly Selector[]): Problem {
  const selected = refs.filter((ref) => selects(override.selector, ref));
  if (selected.length === 0) return problemWith(override, "matches no object", SELECTOR_ADVICE);
  return selected.every((ref) => anySelects(exclude, ref))
    ? problemWith(override, "matches no object", "All that it selects is left out by exclude.")
    : problemWith(override, "matches no field", "Its wildcard or filter finds nothing in the objects that it selects.");
}

function wildcardsIn({ path }: Field): number {
  return path.filter(({ type }) => type === "all").length;
}

function placeOf({ text }: Override): string {
  return `overrides: "${text}"`;
}

function problemWith(override: Override, summary: string, detail: string): Problem {
  return new Problem(`${placeOf(override)} ${summary}`, detail);
}
