import { advance, counterpartsIn, coversWhole, itemKeyOf, type Step } from "../fields/path.ts";
import { type KubeObject, withIdentityOf } from "../object/identity.ts";
import { at, isObject, type Json, type JsonObject, put } from "../object/json.ts";
import { holdsSecretData, isSecretEntry, nameOfEntry, wasSecretEntry } from "./default-masks.ts";
import { replaceSpans, type SecretFinder, type Span } from "./secrets.ts";

const REVISION = /\(sensitive, revision (\d+)\)/;
const CHANGED_OUTSIDE = "(sensitive, changed outside Terraform)";

type Paths = readonly Step[][];
type Scalar = string | number | bigint | boolean;

export interface MaskOptions {
  finder: SecretFinder;
  /** From `sensitive_fields`. */
  sensitive: Paths;
  /** From `nonsensitive_fields`. */
  nonsensitive: Paths;
  /** The object as it was last declared, and as it was shown then. Revisions count on from there. */
  before?: { declared: Json | undefined; shown: Json | undefined; nonsensitive: Paths };
  /** The object holds live values. Those that differ from `before` are marked as changed by someone else. */
  isDrift?: boolean;
  /** `isRequested` if `sensitive_fields` hides it. */
  onHidden?: (text: string, isRequested: boolean) => void;
}

/** The walk's state at one value. */
interface Cursor {
  /** What is left of each path. An empty one has arrived, and covers everything below. */
  sensitive: Paths;
  nonsensitive: Paths;
  nonsensitiveBefore: Paths;
  isHidden: boolean;
  /** The names of the environment variables or ConfigMap entries that the value lies in. */
  names: readonly string[];
  declared: Json | undefined;
  shown: Json | undefined;
  key: string;
  parent: Json;
}

/** A copy of an object for people to read. A mask says how often its value has changed, and nothing else about it. */
export function maskObject(object: KubeObject, options: MaskOptions): KubeObject {
  const { finder, isDrift, onHidden } = options;

  function mask(value: Json, cursor: Cursor): Json {
    if (Array.isArray(value)) return maskList(value, cursor);
    return isObject(value) ? maskMap(value, cursor) : value === null ? null : maskScalar(value, cursor);
  }

  function maskList(list: Json[], cursor: Cursor): Json[] {
    const itemKey = itemKeyOf(list);
    const declaredItems = Array.isArray(cursor.declared) ? cursor.declared : [];
    const shownItems = Array.isArray(cursor.shown) ? cursor.shown : [];
    // Shown items may have their names masked, so they are found through the declared ones.
    const inDeclared = counterpartsIn(declaredItems, itemKey);
    // A live argument list may hold a secret at another position, so there every undeclared item is hidden.
    const hidesUnmatched = Boolean(isDrift) && shownItems.some(isMask);
    return list.map((item, position) => {
      const moved = hidesUnmatched ? declaredItems.indexOf(item) : -1;
      const matched = itemKey === undefined ? position : declaredItems.indexOf(inDeclared(item, position) ?? null);
      const index = moved >= 0 ? moved : matched;
      return mask(item, {
        ...into(cursor, list, position, item),
        isHidden: cursor.isHidden || hidesUnmatched,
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
      const name = nameOfEntry(position);
      let shownKey = maskKey(key, cursor);
      while (shownKey !== key && (Object.hasOwn(masked, shownKey) || Object.hasOwn(map, shownKey))) shownKey += "'";
      const member = mask(value, {
        ...into(cursor, map, key, value),
        isHidden: cursor.isHidden || holdsSecretData(position),
        names: name === undefined ? cursor.names : [...cursor.names, name],
        declared: at(cursor.declared, key),
        shown: at(cursor.shown, shownKey),
        key,
        parent: map,
      });
      put(masked, shownKey, member);
    }
    return masked;
  }

  function maskKey(key: string, { shown }: Cursor): string {
    // A Secret whose value is "password" must not hide every key that is a plain word, and so give itself away.
    if (/^[a-z]{1,12}$/i.test(key) && !finder.holdsExact(key)) return key;
    const former = finder.redact(key, { publicWords: true });
    return former === key || at(shown, former) !== undefined ? former : finder.redact(key);
  }

  function maskScalar(value: Scalar, cursor: Cursor): Json {
    const { declared, shown, names } = cursor;
    if (value === declared && shown !== undefined && (isDrift || showsFormerMasks(value, cursor))) return shown;
    const text = String(value);
    const [isRequested, hasDefaults] = [coversWhole(cursor.sensitive), !coversWhole(cursor.nonsensitive)];
    const isWhole =
      isRequested ||
      cursor.isHidden ||
      (isDrift && isMask(shown)) ||
      (hasDefaults && names.some((name) => isSecretEntry(name, text)));
    const find = (within: string): Span[] => finder.find(within, { urlPasswords: hasDefaults });
    const spans: Span[] = isWhole ? [[0, text.length]] : typeof value === "boolean" ? [] : find(text);
    if (spans.length === 0) return value;
    const hidden = spans.map((span) => text.slice(...span));
    for (const part of hidden) onHidden?.(part, isRequested);
    if (isDrift) return replaceSpans(text, spans, CHANGED_OUTSIDE);

    const revision = revisionOf(shown);
    const hiddenBefore = (old: string): string => String(find(old).map((span) => old.slice(...span)));
    const isSame =
      value === declared || (!isWhole && typeof declared === "string" && hiddenBefore(declared) === String(hidden));
    return replaceSpans(text, spans, maskOf(isSame && revision > 0 ? revision : revision + 1));
  }

  /**
   * Whether a value was shown by the default masks of release 0.1. It then stays so until it changes: a plan that
   * changed only its mask would print it, as the old value or as the new.
   */
  function showsFormerMasks(value: Scalar, cursor: Cursor): boolean {
    const { shown, isHidden, names, sensitive, nonsensitive, nonsensitiveBefore } = cursor;
    if (isHidden || [sensitive, nonsensitive, nonsensitiveBefore].some(coversWhole)) return false;
    const text = String(value);
    const spans: Span[] = names.some(wasSecretEntry) ? [[0, text.length]] : finder.find(text, { publicWords: true });
    return shown === (spans.length === 0 ? value : replaceSpans(text, spans, maskOf(revisionOf(shown))));
  }

  const { declared, shown } = options.before ?? {};
  const masked = maskMap(object, {
    sensitive: options.sensitive,
    nonsensitive: options.nonsensitive,
    nonsensitiveBefore: options.before?.nonsensitive ?? [],
    isHidden: false,
    names: [],
    declared,
    shown,
    key: "",
    parent: null,
  });
  // The identity is in the object's key anyway.
  return withIdentityOf(object, masked);
}

function maskOf(revision: number): string {
  return `(sensitive, revision ${revision})`;
}

function revisionOf(shown: Json | undefined): number {
  return typeof shown === "string" ? Number(REVISION.exec(shown)?.[1] ?? 0) : 0;
}

function isMask(shown: Json | undefined): boolean {
  return revisionOf(shown) > 0;
}

function into(cursor: Cursor, parent: Json, position: string | number, member: Json): Cursor {
  const inward = (paths: Paths): Paths => advance(paths, parent, position, member);
  return {
    ...cursor,
    sensitive: inward(cursor.sensitive),
    nonsensitive: inward(cursor.nonsensitive),
    nonsensitiveBefore: inward(cursor.nonsensitiveBefore),
  };
}
