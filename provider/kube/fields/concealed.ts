import { type KubeObject, refOf, withIdentityOf } from "../object/identity.ts";
import { at, equal, isObject, type Json, listAt, mapObject, objectAt } from "../object/json.ts";
import { type Field, pathsFor } from "./fields.ts";
import { itemKeyOf, type Step } from "./path.ts";

/** In a stored document, stands for a value that must stay out of state. As a key, it stands for its whole map. */
export const CONCEALED = "(concealed by set_wo)";

const fieldsFor = new WeakMap<KubeObject, Field[]>();

/** A document with only what it has in common with `decoy`, which was made without the secret. Its identity stays. */
export function conceal(document: KubeObject, decoy: Json | undefined): KubeObject {
  return withIdentityOf(document, objectAt(common(document, withIdentityOf(document, objectAt(decoy)))));
}

/** The reverse of `conceal`, as far as `source` has the values. */
export function reveal(value: Json, source: Json | undefined): Json {
  if (source === undefined) return value;
  if (isBlank(value)) return source;
  if (Array.isArray(value)) return value.map((item, index) => reveal(item, listAt(source)[index]));
  return isObject(value) ? mapObject(value, (member, key) => reveal(member, at(source, key))) : value;
}

export function isConcealed(value: Json): boolean {
  return value === CONCEALED || (typeof value === "object" && value !== null && Object.values(value).some(isConcealed));
}

export function concealedFieldsOf(document: KubeObject): Field[] {
  const selector = { text: "set_wo", kind: document.kind.toLowerCase(), name: document.metadata.name };
  const fields = fieldsFor.get(document) ?? pathsIn(document).map((path) => ({ selector, path }));
  fieldsFor.set(document, fields);
  return fields;
}

export function concealedPathsOf(document: KubeObject): Step[][] {
  return pathsFor(concealedFieldsOf(document), refOf(document));
}

function common(value: Json, decoy: Json | undefined): Json {
  if (equal(value, decoy)) return value;
  if (Array.isArray(value) && Array.isArray(decoy) && value.length === decoy.length) {
    const items = value.map((item, index) => common(item, decoy[index]));
    const itemKey = itemKeyOf(value);
    // A path could not say which item it means.
    const isNameless = (item: Json): boolean => isBlank(item) || (itemKey !== undefined && isBlank(at(item, itemKey)));
    return items.some(isNameless) ? CONCEALED : items;
  }
  if (!isObject(value) || !isObject(decoy)) return CONCEALED;
  const shared = mapObject(value, (one, key) => (Object.hasOwn(decoy, key) ? common(one, decoy[key]) : undefined));
  return Object.keys(shared).length < Object.keys(value).length ? { ...shared, [CONCEALED]: CONCEALED } : shared;
}

function isBlank(value: Json | undefined): boolean {
  return value === CONCEALED || at(value, CONCEALED) !== undefined;
}

function pathsIn(value: Json): Step[][] {
  if (!isConcealed(value)) return [];
  if (isBlank(value)) return [[]];
  const under = (step: Step, member: Json): Step[][] => pathsIn(member).map((path) => [step, ...path]);
  if (isObject(value)) return Object.entries(value).flatMap(([key, member]) => under({ type: "key", key }, member));
  const key = itemKeyOf(listAt(value));
  const stepTo = (item: Json, index: number): Step =>
    key === undefined
      ? { type: "index", index }
      : { type: "where", path: [{ type: "key", key }], operator: "==", value: String(at(item, key)) };
  return listAt(value).flatMap((item, index) => under(stepTo(item, index), item));
}
