import type { KubeObject } from "../object/identity.ts";
import { at, type Json, objectAt, stringify, stringifyAsGo, withoutNulls } from "../object/json.ts";
import { CRD, isBuiltIn, isKind } from "../object/kinds.ts";
import { LAST_APPLIED } from "../object/last-applied.ts";

const ANNOTATION_BYTES = 262_144;
/** Room for annotations that controllers add later. */
const HEADROOM_BYTES = 1024;

/** Whether client-side apply would fail on an object, or mangle it. */
export function needsServerSide(object: KubeObject, live: KubeObject | undefined): boolean {
  if (annotationBytes(object, live) > ANNOTATION_BYTES - HEADROOM_BYTES) return true;
  return isBuiltIn(object) && !isKind(object, CRD) && (repeatsPort(object) || repeatsPort(live?.spec));
}

/** Server-side apply refuses nulls that client-side apply drops. Only in a custom resource can one be a value. */
export function forServerSide(object: KubeObject): KubeObject {
  return isBuiltIn(object) ? (withoutNulls(object) as KubeObject) : object;
}

function annotationBytes(object: KubeObject, live: KubeObject | undefined): number {
  const others = { ...objectAt(live, "metadata", "annotations"), ...objectAt(object, "metadata", "annotations") };
  return Buffer.byteLength(stringifyAsGo(object)) + Buffer.byteLength(stringify({ ...others, [LAST_APPLIED]: "" }));
}

/** Client-side apply merges ports by number alone, so 53/TCP and 53/UDP collide. */
function repeatsPort(value: Json | undefined): boolean {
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
  return Object.values(value).some(repeatsPort);
}
