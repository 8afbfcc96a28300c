import type { KubeObject } from "../object/identity.ts";
import {
  at,
  isEmpty,
  isObject,
  type Json,
  listAt,
  mapObject,
  objectAt,
  stringify,
  stringifyAsGo,
  withoutNulls,
} from "../object/json.ts";
import { CRD, isBuiltIn, isKind } from "../object/kinds.ts";
import { LAST_APPLIED } from "../object/last-applied.ts";
import { keyedListAt } from "./merge-rules.ts";

const ANNOTATION_BYTES = 262_144;
/** Room for annotations that controllers add later. */
const HEADROOM_BYTES = 1024;

/** Whether the last-applied annotation would take an object past the limit on annotations. */
export function outgrowsAnnotation(object: KubeObject, live: KubeObject | undefined): boolean {
  return annotationBytes(object, live) > ANNOTATION_BYTES - HEADROOM_BYTES;
}

/** Client-side apply merges ports by number alone, so 53/TCP and 53/UDP collide. */
export function repeatsPort(object: KubeObject): boolean {
  return isBuiltIn(object) && !isKind(object, CRD) && holdsPortTwice(object.spec ?? object.template);
}

/** A document of a built-in kind without the maps and lists that the live object lacks. No apply need remove those. */
export function withoutDroppedFields(document: KubeObject, live: KubeObject): KubeObject {
  const narrow = (value: Json, stored: Json | undefined, place: string): Json | undefined => {
    if (typeof value !== "object" || isEmpty(value)) return value;
    if (stored === undefined) return undefined;
    if (isObject(value)) return mapObject(value, (member, key) => narrow(member, at(stored, key), `${place}.${key}`));
    const idOf = keyedListAt(document, place)?.idOf;
    if (idOf === undefined) return value;
    const items = new Map(listAt(stored).map((item) => [idOf(item), item]));
    return listAt(value).map((item) => narrow(item, items.get(idOf(item)), `${place}[]`) ?? item);
  };
  return isBuiltIn(document) ? (narrow(document, live, "") as KubeObject) : document;
}

/** Server-side apply refuses nulls that client-side apply drops. Only in a custom resource can one be a value. */
export function forServerSide(object: KubeObject): KubeObject {
  return isBuiltIn(object) ? (withoutNulls(object) as KubeObject) : object;
}

function annotationBytes(object: KubeObject, live: KubeObject | undefined): number {
  const others = { ...objectAt(live, "metadata", "annotations"), ...objectAt(object, "metadata", "annotations") };
  return Buffer.byteLength(stringifyAsGo(object)) + Buffer.byteLength(stringify({ ...others, [LAST_APPLIED]: "" }));
}

function holdsPortTwice(value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null) return false;
  const ports = at(value, "ports");
  if (Array.isArray(ports)) {
    const protocols = new Map<Json | undefined, Json>();
    for (const port of ports) {
      const number = at(port, "containerPort") ?? at(port, "port");
      const protocol = at(port, "protocol") ?? "TCP";
      if (number !== undefined && (protocols.get(number) ?? protocol) !== protocol) return true;
      protocols.set(number, protocol);
    }
  }
  return Object.values(value).some(holdsPortTwice);
}
