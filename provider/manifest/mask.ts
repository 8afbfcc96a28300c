import { type KubeObject, withIdentityOf } from "./identity.ts";
import { at, isObject, type Json, type JsonObject, put, textAt } from "./json.ts";
import { counterpartsIn, itemKeyOf, leadsTo, type Step } from "./path.ts";
import { isSecret, replaceSpans, type SecretFinder, type Span } from "./secrets.ts";

const SECRET_NAME = /passw(?:or)?d|token|secret|private[\s_.-]?key/i;
const REVISION = /\(sensitive, revision (\d+)\)/;
const CHANGED_OUTSIDE = "(sensitive, changed outside Terraform)";

/** Where a value lies: under `key` in `parent`, which lies under `parentKey` in `grandparent`. */
interface Position {
  key: string;
  parent: JsonObject;
  parentKey: string;
  grandparent: Json;
}

/** What is masked without being asked for. SecretFinder adds passwords in URLs, and a Secret's values elsewhere. */
const MASKED_BY_DEFAULT: readonly ((position: Position) => boolean)[] = [
  ({ key, parent }) => (key === "data" || key === "stringData") && isSecret(parent),
  // env: [{ name: DB_PASSWORD, value: ... }], and its relatives such as extraEnv.
  ({ key, parent, parentKey }) =>
    key === "value" && /env/i.test(parentKey) && SECRET_NAME.test(textAt(parent, "name") ?? ""),
  // env: { DB_PASSWORD: ... }, as custom resources write it.
  ({ key, parentKey, grandparent }) =>
    parentKey === "env" && !Array.isArray(at(grandparent, "env")) && SECRET_NAME.test(key),
  ({ key, parentKey, grandparent }) =>
    (parentKey === "data" || parentKey === "binaryData") &&
    at(grandparent, "kind") === "ConfigMap" &&
    SECRET_NAME.test(key),
];

export interface MaskOptions {
  finder: SecretFinder;
  /** From `sensitive_fields`. */
  paths: readonly Step[][];
  /** The object as it was last declared, and as it was shown then. Revisions count on from there. */
  before?: { declared: Json | undefined; shown: Json | undefined };
  /** The object holds live values. Those that differ from `before` are marked as changed by someone else. */
  isDrift?: boolean;
  onHidden?: (text: string) => void;
}

/** The walk's state at one value. */
interface Cursor {
  paths: readonly Step[][];
  isHidden: boolean;
  declared: Json | undefined;
  shown: Json | undefined;
  key: string;
  parent: Json;
}

/** A copy of an object for people to read. A mask says how often its value has changed, and nothing else about it. */
export function maskObject(object: KubeObject, options: MaskOptions): KubeObject {
  const { finder, isDrift, onHidden } = options;

  function mask(value: Json, cursor: Cursor): Json {
    const here = cursor.paths.some((path) => path.length === 0) ? { ...cursor, isHidden: true } : cursor;
    if (Array.isArray(value)) return maskList(value, here);
    return isObject(value) ? maskMap(value, here) : maskScalar(value, here);
  }

  function maskList(list: Json[], cursor: Cursor): Json[] {
    const itemKey = itemKeyOf(list);
    const declaredItems = Array.isArray(cursor.declared) ? cursor.declared : [];
    const shownItems = Array.isArray(cursor.shown) ? cursor.shown : [];
    // Shown items may have their names masked, so they are found through the declared ones.
    const inDeclared = counterpartsIn(declaredItems, itemKey);
    // A live argument list may hold a secret at another position than the declared one.
    const hidesStrangers = Boolean(isDrift) && shownItems.some(isMask);
    return list.map((item, position) => {
      const moved = hidesStrangers ? declaredItems.indexOf(item) : -1;
      const matched = itemKey === undefined ? position : declaredItems.indexOf(inDeclared(item, position) ?? null);
      const index = moved >= 0 ? moved : matched;
      return mask(item, {
        ...cursor,
        paths: advance(cursor.paths, list, position, item),
        isHidden: cursor.isHidden || hidesStrangers,
        declared: declaredItems[index],
        shown: shownItems[index],
      });
    });
  }

  function maskMap(map: JsonObject, cursor: Cursor): JsonObject {
    const masked: JsonObject = {};
    for (const key of Object.keys(map).sort()) {
      const value = map[key] as Json;
      const position = { key, parent: map, parentKey: cursor.key, grandparent: cursor.parent };
      // A Secret whose value is "password" must not hide every key that is a plain word, and so give itself away.
      let shownKey = /^[a-z]{1,12}$/i.test(key) && !finder.holdsExact(key) ? key : finder.redact(key);
      while (shownKey !== key && (Object.hasOwn(masked, shownKey) || Object.hasOwn(map, shownKey))) shownKey += "'";
      const member = mask(value, {
        paths: advance(cursor.paths, map, key, value),
        isHidden: cursor.isHidden || MASKED_BY_DEFAULT.some((rule) => rule(position)),
        declared: at(cursor.declared, key),
        shown: at(cursor.shown, shownKey),
        key,
        parent: map,
      });
      put(masked, shownKey, member);
    }
    return masked;
  }

  function maskScalar(value: Exclude<Json, Json[] | JsonObject>, { isHidden, declared, shown }: Cursor): Json {
    if (value === null) return null;
    if (isDrift && value === declared && shown !== undefined) return shown;
    const text = String(value);
    const isWhole = isHidden || (isDrift && isMask(shown));
    const spans: Span[] = isWhole ? [[0, text.length]] : typeof value === "boolean" ? [] : finder.find(text);
    if (spans.length === 0) return value;
    const hidden = spans.map((span) => text.slice(...span));
    for (const part of hidden) onHidden?.(part);
    if (isDrift) return replaceSpans(text, spans, CHANGED_OUTSIDE);

    const revision = Number(REVISION.exec(typeof shown === "string" ? shown : "")?.[1] ?? 0);
    const hiddenBefore = (old: string): string => String(finder.find(old).map((span) => old.slice(...span)));
    const isSame =
      value === declared || (!isWhole && typeof declared === "string" && hiddenBefore(declared) === String(hidden));
    return replaceSpans(text, spans, `(sensitive, revision ${isSame && revision > 0 ? revision : revision + 1})`);
  }

  const { declared, shown } = options.before ?? {};
  const masked = maskMap(object, {
    paths: options.paths,
    isHidden: options.paths.some((path) => path.length === 0),
    declared,
    shown,
    key: "",
    parent: null,
  });
  // The identity is in the object's key anyway.
  return withIdentityOf(object, masked);
}

function isMask(shown: Json | undefined): boolean {
  return typeof shown === "string" && REVISION.test(shown);
}

function advance(paths: readonly Step[][], parent: Json, position: string | number, member: Json): readonly Step[][] {
  if (paths.length === 0) return paths;
  return paths.flatMap(([step, ...rest]) => (step && leadsTo(step, parent, position, member) ? [rest] : []));
}
