import type { KubeObject } from "../object/identity.ts";
import { at, type Json, type JsonObject, mapObject, objectAt, withAt } from "../object/json.ts";
import { isKind } from "../object/kinds.ts";
import { declaredPartOf } from "../object/server-fields.ts";
import { byKey, type Located, parseObjects } from "./objects.ts";

/** A content's objects by their key in `manifests`, in document order. */
export type Declared = ReadonlyMap<string, Located>;

/** Terraform passes the same content to several calls, so each is parsed once. Nothing may change the documents. */
export type ContentCache = Map<string, Declared>;

export function readContent(content: string, cache?: ContentCache): Declared {
  const declared =
    cache?.get(content) ??
    byKey(parseObjects(content).map(({ object, place }) => ({ object: declaredPartOf(object), place })));
  cache?.set(content, declared);
  return declared;
}

export function inNamespace(object: KubeObject, namespace: string): KubeObject {
  return withAt(object, ["metadata", "namespace"], namespace || undefined) as KubeObject;
}

/** What the server stores for a document. `stringData` becomes `data`, because apply cannot remove a key from it. */
export function storedFormOf(object: KubeObject, namespace: string): KubeObject {
  const placed = inNamespace(object, namespace);
  if (!isKind(object, "secret") || at(object, "stringData") === undefined) return placed;
  const encoded = mapObject(objectAt(object, "stringData"), (text) =>
    Buffer.from(String(text ?? "")).toString("base64"),
  );
  const data = { ...objectAt(object, "data"), ...encoded };
  return withAt({ ...placed, data }, ["stringData"], undefined) as KubeObject;
}

/** The reverse of `storedFormOf`: an object in the spelling of `document`. */
export function spelledAs(document: KubeObject, stored: KubeObject): KubeObject {
  const placed = inNamespace(stored, String(at(document, "metadata", "namespace") ?? ""));
  if (!isKind(document, "secret") || at(document, "stringData") === undefined) return placed;
  const written = objectAt(document, "stringData");
  const stringData = mapObject(written, (_text, key) => decoded(at(stored, "data", key)));
  const data: JsonObject = mapObject(objectAt(stored, "data"), (value, key) =>
    Object.hasOwn(written, key) ? at(document, "data", key) : value,
  );
  const hasData = Object.keys(data).length > 0 || at(document, "data") !== undefined;
  return withAt({ ...placed, stringData }, ["data"], hasData ? data : undefined) as KubeObject;
}

function decoded(value: Json | undefined): string | undefined {
  return typeof value === "string" ? Buffer.from(value, "base64").toString() : undefined;
}
