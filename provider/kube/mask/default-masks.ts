// What a value's place in an object says about it. SecretFinder looks inside strings.
import { at, type Json, type JsonObject, textAt } from "../object/json.ts";
import { isSecretValue, tellsOfSecret } from "./names.ts";
import { isSecret } from "./secrets.ts";

/** Where a value lies: under `key` in `parent`, which lies under `parentKey` in `grandparent`. */
export interface Position {
  key: string;
  parent: JsonObject;
  parentKey: string;
  grandparent: Json;
}

/** The places where a value has a name that can tell what it is. */
const ENTRY_NAMES: readonly ((position: Position) => string | false | undefined)[] = [
  // env: [{ name: DB_PASSWORD, value: ... }], and its relatives such as extraEnv.
  ({ key, parent, parentKey }) => key === "value" && /env/i.test(parentKey) && textAt(parent, "name"),
  // env: { DB_PASSWORD: ... }, as custom resources write it.
  ({ key, parentKey, grandparent }) => parentKey === "env" && !Array.isArray(at(grandparent, "env")) && key,
  ({ key, parentKey, grandparent }) =>
    (parentKey === "data" || parentKey === "binaryData") && at(grandparent, "kind") === "ConfigMap" && key,
];

/** Fields that hold what looks generated but is public, matched against `parent.field`. */
const PUBLIC_FIELDS: readonly RegExp[] = [
  /image(?:_?(?:name|tag))?$|images?\.(?:tag|newTag|digest|sha)$/i,
  /\.caBundle$|^(?:metadata|ownerReferences)\.uid$/,
  // A digest of a file, which restarts pods, and a commit.
  /^annotations\.(?:[\w.-]+\/)?checksum\b|\.(?:targetRevision|revision|commit)$/,
];

export function holdsSecretData({ key, parent }: Position): boolean {
  return (key === "data" || key === "stringData") && isSecret(parent);
}

/** The name of the environment variable or ConfigMap entry whose value lies at a position. */
export function nameOfEntry(position: Position): string | undefined {
  for (const rule of ENTRY_NAMES) {
    const name = rule(position);
    if (name) return name;
  }
  return undefined;
}

/** The name, if any, that tells of a secret at a position. Beside the key, that may be a neighbour or the parent. */
export function tellingNameOf({ key, parent, parentKey }: Position): string | undefined {
  // Beside an access key, this is no key of a Secret.
  if (key === "secretKey" && (at(parent, "accessKey") ?? at(parent, "accessKeyId")) !== undefined) return "secret_key";
  const neighbour = key === "value" && (textAt(parent, "name") ?? textAt(parent, "key") ?? parentKey);
  const table = /(?:passwords|tokens|api_?keys)$/i.test(parentKey) && !/^(?:name|key)$/.test(key) && parentKey;
  return [key, neighbour, table].find((name): name is string => Boolean(name && tellsOfSecret(name)));
}

/** The flag that an argument belongs to, as in `["--password", "..."]`, if it tells of a secret. */
export function tellingFlagOf(list: readonly Json[], index: number): string | undefined {
  const [flag, argument] = [list[index - 1], list[index]];
  const isFlag = (item: Json | undefined): item is string =>
    typeof item === "string" && /^--?[a-z][\w.-]*$/i.test(item);
  const isAnother = typeof argument === "string" && /^--[a-z][-a-z.]+(?:=|$)/.test(argument);
  return isFlag(flag) && !isAnother && tellsOfSecret(flag) ? flag : undefined;
}

export function isSecretUnder(name: string | undefined, value: string): boolean {
  return name !== undefined && isSecretValue(name, value);
}

/** Whether what lies at a position is public however it looks. A status holds what the cluster made, such as host names. */
export function isPublicAt(position: Position): boolean {
  const { key, parentKey, grandparent } = position;
  if (key === "status") return grandparent === null;
  if (typeof position.parent[key] !== "string") return false;
  const place = `${parentKey}.${nameOfEntry(position) ?? key}`;
  return PUBLIC_FIELDS.some((pattern) => pattern.test(place));
}
