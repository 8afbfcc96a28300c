import { type JsonObject, objectAt, textAt } from "./json.ts";

/** A document that has passed `parseObjects`, or an object from the API server. */
export type KubeObject = JsonObject & { apiVersion: string; kind: string; metadata: JsonObject & { name: string } };

/** Names an object. `namespace` is empty if it is cluster-scoped or, for a document, if none is written. */
export interface Ref {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
}

export type Typed = Pick<Ref, "apiVersion" | "kind">;

export function refOf(object: KubeObject): Ref {
  const { apiVersion, kind, metadata } = object;
  return { apiVersion, kind, namespace: textAt(metadata, "namespace") ?? "", name: metadata.name };
}

export function groupOf({ apiVersion }: Pick<Ref, "apiVersion">): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** "deployment.apps", "secret": how the rule tables name kinds. */
export function groupKindOf(typed: Typed): string {
  const group = groupOf(typed);
  return typed.kind.toLowerCase() + (group && `.${group}`);
}

/** `kind[.group]/[namespace/]name`. Of a document, its key in `manifests`. Of a resolved ref, its identity. */
export function keyOf(ref: Ref): string {
  return `${groupKindOf(ref)}/${ref.namespace && `${ref.namespace}/`}${ref.name}`;
}

/** "Deployment/shop/web", for messages. */
export function formatRef(ref: Ref): string {
  return [ref.kind, ref.namespace, ref.name].filter(Boolean).join("/");
}

/** An object that holds nothing but its identity. */
export function stubOf({ apiVersion, kind, namespace, name }: Ref): KubeObject {
  return { apiVersion, kind, metadata: namespace ? { name, namespace } : { name } };
}

export function withIdentityOf(object: KubeObject, fields: JsonObject): KubeObject {
  const stub = stubOf(refOf(object));
  return { ...fields, ...stub, metadata: { ...objectAt(fields, "metadata"), ...stub.metadata } };
}

export function uidOf(object: KubeObject): string {
  return textAt(object.metadata, "uid") ?? "";
}

export function resourceVersionOf(object: KubeObject): string | undefined {
  return textAt(object.metadata, "resourceVersion");
}

export function annotationOf(object: KubeObject | undefined, name: string): string | undefined {
  return textAt(objectAt(object, "metadata", "annotations"), name);
}

export function labelOf(object: KubeObject | undefined, name: string): string | undefined {
  return textAt(object, "metadata", "labels", name);
}

export function isTerminating(object: KubeObject): boolean {
  return textAt(object.metadata, "deletionTimestamp") !== undefined;
}
