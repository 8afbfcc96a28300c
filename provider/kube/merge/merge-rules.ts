import type { Typed } from "../object/identity.ts";
import { at, type Json, type JsonObject, stringify } from "../object/json.ts";
import { ITSELF, mergeKeyAt } from "./merge-keys.ts";

// The patterns match a value's place in its object, written as `.spec.containers[].env`.

/** A list that the API merges item by item. */
export interface KeyedList {
  /** Equal for two versions of one item. */
  idOf: (item: Json) => string;
  /** Whether the server refuses two items side by side, though their ids differ. */
  clash?: (a: Json, b: Json) => boolean;
}

/** Any object's metadata merges as a built-in kind's does. */
const ANY_BUILT_IN = { apiVersion: "v1", kind: "ConfigMap" };

export function keyedListAt(typed: Typed, place: string): KeyedList | undefined {
  const key = mergeKeyAt(place.startsWith(".metadata.") ? ANY_BUILT_IN : typed, place.slice(1).replaceAll("[]", ""));
  return key === undefined ? undefined : keyedListBy(key);
}

export function keyedListBy(key: string): KeyedList {
  if (key === ITSELF) return { idOf: stringify };
  if (key !== "port" && key !== "containerPort") return { idOf: (item) => stringify(at(item, key) ?? null) };
  const nameOf = (item: Json): Json => at(item, "name") || "";
  return {
    idOf: (item) => `${at(item, key)}/${at(item, "protocol") || "TCP"}`,
    // A container may have several ports without a name, and a Service only one.
    clash: (a, b) => nameOf(a) === nameOf(b) && (key === "port" || nameOf(a) !== ""),
  };
}

/** Whether a map's keys stand each by itself, so that several writers can keep theirs in it. */
export function isSharedMap(place: string): boolean {
  return /\.(?:metadata|nodeSelector|(?!match)\w*(?:[lL]abels|[aA]nnotations))$|^\.(?:data|binaryData)$/.test(place);
}

/** Given a declared map and its previous version, the keys that may not stay in the live one unless it declares them. */
type Displacement = (declared: JsonObject, previous: JsonObject, merged: JsonObject) => string[];

const oneOf =
  (...keys: string[]): Displacement =>
  (declared) =>
    keys.some((key) => declared[key] != null) ? keys : [];
const unlessType =
  (type: string, key: string): Displacement =>
  (declared) =>
    declared.type && declared.type !== type ? [key] : [];
const onlyDeclared: Displacement = (declared, _previous, merged) =>
  Object.keys(declared).some((key) => key !== "name") ? Object.keys(merged) : [];

/** Fields of built-in kinds that exclude each other, or that the server copies into each other. */
const DISPLACEMENTS: readonly [RegExp, Displacement][] = [
  [/\.env\[\]$/, oneOf("value", "valueFrom")],
  [/\.(?:valueFrom|volumes\[\]|resourceClaims\[\]|lifecycle\.(?:postStart|preStop))$/, onlyDeclared],
  [/Probe$/, oneOf("exec", "httpGet", "tcpSocket", "grpc")],
  [/\.(?:strategy|updateStrategy)$/, unlessType("RollingUpdate", "rollingUpdate")],
  [/\.(?:seccompProfile|appArmorProfile)$/, unlessType("Localhost", "localhostProfile")],
  [/\.defaultBackend$/, oneOf("service", "resource")],
  [/\.service\.port$/, oneOf("name", "number")],
  [/\.clientConfig$/, oneOf("url", "service")],
  [/\.paramRef$/, oneOf("name", "selector")],
  [/^\.spec$/, oneOf("minAvailable", "maxUnavailable")],
  // serviceAccountName and its deprecated twin each fill the other in when it is empty, and the first wins.
  [
    /\.spec$/,
    ({ serviceAccountName, serviceAccount }, previous, merged) => {
      const twins = ["serviceAccountName", "serviceAccount"];
      if (serviceAccountName || !(serviceAccount || twins.some((twin) => previous[twin]))) return [];
      return twins.filter((twin) => merged[twin] !== serviceAccount);
    },
  ],
];

export function displacedAt(place: string, ...maps: Parameters<Displacement>): string[] {
  return DISPLACEMENTS.flatMap(([pattern, displaced]) => (pattern.test(place) ? displaced(...maps) : []));
}
