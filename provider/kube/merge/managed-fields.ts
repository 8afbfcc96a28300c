import type { KubeObject } from "../object/identity.ts";
import {
  at,
  equal,
  isEmpty,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  parseJson,
  textAt,
} from "../object/json.ts";

/** One entry of `managedFields`, narrowed to a value that it owns wholly or in part. */
export interface FieldOwner {
  manager: string;
  /** "Apply" for server-side apply, else "Update". */
  operation: string;
  subresource: string | undefined;
  /** What it owns inside the value. Empty for a value that is owned as one. */
  fields: JsonObject;
}

export function fieldOwnersOf(live: KubeObject): FieldOwner[] {
  return listAt(live, "metadata", "managedFields")
    .map((entry) => ({
      manager: textAt(entry, "manager") ?? "",
      operation: textAt(entry, "operation") ?? "",
      subresource: textAt(entry, "subresource"),
      fields: objectAt(entry, "fieldsV1"),
    }))
    .filter(({ subresource }) => subresource !== "status");
}

export function ownersOfKey(owners: readonly FieldOwner[], key: string): readonly FieldOwner[] {
  // A selector, for one, is owned as a whole.
  if (owners.every(({ fields }) => isEmpty(fields))) return owners;
  return narrowed(owners, (fields) => at(fields, `f:${key}`));
}

export function ownersOfItem(owners: readonly FieldOwner[], item: Json): readonly FieldOwner[] {
  const namesItem = (name: string): boolean => {
    if (name.startsWith("v:")) return equal(parseJson(name.slice(2)), item);
    const keys = name.startsWith("k:") ? Object.entries(objectAt(parseJson(name.slice(2)))) : [];
    return keys.length > 0 && keys.every(([key, value]) => equal(at(item, key), value));
  };
  return narrowed(owners, (fields) => Object.entries(fields).find(([name]) => namesItem(name))?.[1]);
}

function narrowed(owners: readonly FieldOwner[], select: (fields: JsonObject) => Json | undefined): FieldOwner[] {
  return owners.flatMap((owner) => {
    const fields = select(owner.fields);
    return isObject(fields) ? { ...owner, fields } : [];
  });
}
