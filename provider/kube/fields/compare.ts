import { at, equal, isEmpty, isObject, type Json, mapObject, put } from "../object/json.ts";
import { isSameQuantity, QUANTITY_KEYS } from "../object/quantity.ts";
import { counterpartsIn, itemKeyOf } from "./path.ts";

/** The live values at the declared keys. Lists are taken whole, since apply may replace them whole. */
export function valuesAtDeclaredPaths(declared: Json, live: Json | undefined): Json {
  if (!isObject(declared) || !isObject(live)) return live ?? null;
  return mapObject(declared, (value, key) => valuesAtDeclaredPaths(value, at(live, key)));
}

export interface Evidence {
  /** What an apply would leave, where the server has said so. It overrules every guess below. */
  merged?: { value: Json | undefined };
  /** What was last applied. Its fields go when the next apply lacks them. */
  previous?: Json;
  /** Apply replaces each list of a custom resource, so an added item is drift there. */
  replacesLists: boolean;
  holdsQuantities?: boolean;
}

/** The declared value, with live values wherever an apply would change them. Equal to it if there is no drift. */
export function withDrift(declared: Json, live: Json | undefined, evidence: Evidence): Json | undefined {
  const { merged } = evidence;
  if (merged ? equal(live, merged.value) : declared === null) return declared;
  if (live === undefined || live === null) return !merged && isZero(declared) ? declared : undefined;
  if (Array.isArray(declared) && Array.isArray(live)) return listWithDrift(declared, live, evidence);
  if (!isObject(declared) || !isObject(live)) {
    return evidence.holdsQuantities && isSameQuantity(declared, live) ? declared : live;
  }

  const result = mapObject(declared, (value, key) =>
    withDrift(value, at(live, key), {
      merged: merged && { value: at(merged.value, key) },
      previous: at(evidence.previous, key),
      replacesLists: evidence.replacesLists,
      holdsQuantities: evidence.holdsQuantities || QUANTITY_KEYS.has(key),
    }),
  );
  for (const [key, value] of Object.entries(live)) {
    if (Object.hasOwn(declared, key)) continue;
    const wasApplied = at(evidence.previous, key) !== undefined;
    const leaving = merged ? lostIn(value, at(merged.value, key)) : wasApplied ? value : undefined;
    if (leaving !== undefined) put(result, key, leaving);
  }
  return result;
}

function listWithDrift(declared: Json[], live: Json[], evidence: Evidence): Json[] {
  const itemKey = itemKeyOf(declared) ?? itemKeyOf(declared.length === 0 ? live : []);
  const inDeclared = counterpartsIn(declared, itemKey);
  const inMerged = counterpartsIn(evidence.merged?.value, itemKey);
  const inPrevious = counterpartsIn(evidence.previous, itemKey);
  const leaving: Json[] = [];
  const staying = live.flatMap((item, index) => {
    const own = inDeclared(item, index);
    const previous = inPrevious(item, index);
    const merged = evidence.merged && { value: inMerged(item, index) };
    if (own !== undefined) return [withDrift(own, item, { ...evidence, previous, merged }) ?? null];
    const isLeaving = merged
      ? merged.value === undefined
      : evidence.replacesLists || itemKey === undefined || previous !== undefined;
    if (isLeaving) leaving.push(item);
    return [];
  });
  // Terraform compares lists by position. An added item in front would show as a change of every later one.
  return [...staying, ...leaving];
}

/** The part of an undeclared value that an apply would remove. */
function lostIn(live: Json, merged: Json | undefined): Json | undefined {
  if (merged === undefined) return live;
  if (Array.isArray(live) && Array.isArray(merged)) {
    const inMerged = counterpartsIn(merged, itemKeyOf(live));
    const lost = live.filter((item, index) => inMerged(item, index) === undefined);
    return lost.length > 0 ? lost : undefined;
  }
  if (!isObject(live) || !isObject(merged)) return undefined;
  const lost = mapObject(live, (value, key) => lostIn(value, at(merged, key)));
  return Object.keys(lost).length > 0 ? lost : undefined;
}

/** The server drops these from most built-in fields. */
function isZero(value: Json): boolean {
  return isObject(value) ? Object.values(value).every(isZero) : !value || isEmpty(value);
}
