import { advance, counterpartsIn, coversWhole, itemKeyOf, type Step } from "../fields/path.ts";
import { type KubeObject, withIdentityOf } from "../object/identity.ts";
import { at, isObject, type Json, type JsonObject, put } from "../object/json.ts";
import {
  holdsSecretData,
  isPublicAt,
  isSecretUnder,
  nameOfEntry,
  tellingFlagOf,
  tellingNameOf,
} from "./default-masks.ts";
import { isSecretEntry } from "./names.ts";
import { revisionsIn, revisionsOf } from "./revisions.ts";
import type { SecretFinder } from "./secrets.ts";
import { replaceSpans, type Span } from "./spans.ts";

export const CHANGED_OUTSIDE = "(sensitive, changed outside Terraform)";

type Paths = readonly Step[][];
type Scalar = string | number | bigint | boolean;

export interface MaskOptions {
  finder: SecretFinder;
  /** From `sensitive_fields`. */
  sensitive: Paths;
  /** From `nonsensitive_fields`. */
  nonsensitive: Paths;
  /** The object as it was last declared, and as it was shown then. Revisions count on from there. */
  before?: { declared: Json | undefined; shown: Json | undefined };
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
  isHidden: boolean;
  /** However it looks, it is no secret. */
  isPublic: boolean;
  /** The name beside the value, if that tells of a secret. */
  tellingName: string | undefined;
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
    const positions = new Map([...declaredItems.entries()].reverse().map(([index, item]) => [item, index]));
    return list.map((item, position) => {
      const moved = hidesUnmatched ? positions.get(item) : undefined;
      const index =
        moved ?? (itemKey === undefined ? position : (positions.get(inDeclared(item, position) ?? null) ?? -1));
      return mask(item, {
        ...into(cursor, list, position, item),
        isHidden: cursor.isHidden || hidesUnmatched,
        tellingName: tellingFlagOf(list, position) ?? cursor.tellingName,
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
        isPublic: cursor.isPublic || isPublicAt(position),
        tellingName: tellingNameOf(position),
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

  function maskKey(key: string, { nonsensitive, isPublic }: Cursor): string {
    // A Secret whose value is "password" must not hide every key that is a plain word, and so give itself away.
    if (/^[a-z]{1,12}$/i.test(key) && !finder.holdsExact(key)) return key;
    const hasDefaults = !coversWhole(nonsensitive);
    const spans = finder.find(key, {
      byContext: hasDefaults && key.includes("://"),
      byShape: hasDefaults && !isPublic,
    });
    return replaceSpans(key, spans, () => "(sensitive)");
  }

  function maskScalar(value: Scalar, cursor: Cursor): Json {
    const { declared, shown, names } = cursor;
    if (isDrift && value === declared && shown !== undefined) return shown;
    const text = String(value);
    const [isRequested, hasDefaults] = [coversWhole(cursor.sensitive), !coversWhole(cursor.nonsensitive)];
    const isNamed = (): boolean =>
      names.some((name) => isSecretEntry(name, text)) || isSecretUnder(cursor.tellingName, text);
    const isWhole = isRequested || cursor.isHidden || (isDrift && isMask(shown)) || (hasDefaults && isNamed());
    const scope = { byContext: hasDefaults, byShape: hasDefaults && !cursor.isPublic };
    const find = (within: string): Span[] => (isWhole ? [[0, within.length]] : finder.find(within, scope));
    const spans = typeof value === "boolean" && !isWhole ? [] : find(text);
    if (spans.length === 0) return value;
    for (const span of spans) onHidden?.(text.slice(...span), isRequested);
    if (isDrift) return replaceSpans(text, spans, () => CHANGED_OUTSIDE);

    const old = typeof declared === "string" ? declared : undefined;
    const earlier = value === declared ? "same" : old === undefined ? undefined : { text: old, spans: find(old) };
    const revisions = revisionsOf({ text, spans }, earlier, revisionsIn(shown));
    return replaceSpans(text, spans, (index) => {
      // What an upgrade is given may show drift already.
      const isDrifted = text.slice(...(spans[index] as Span)) === CHANGED_OUTSIDE;
      return isDrifted ? CHANGED_OUTSIDE : `(sensitive, revision ${revisions[index]})`;
    });
  }

  const { declared, shown } = options.before ?? {};
  const masked = maskMap(object, {
    sensitive: options.sensitive,
    nonsensitive: options.nonsensitive,
    isHidden: false,
    isPublic: false,
    tellingName: undefined,
    names: [],
    declared,
    shown,
    key: "",
    parent: null,
  });
  // The identity is in the object's key anyway.
  return withIdentityOf(object, masked);
}

function isMask(shown: Json | undefined): boolean {
  return revisionsIn(shown).length > 0;
}

function into(cursor: Cursor, parent: Json, position: string | number, member: Json): Cursor {
  const inward = (paths: Paths): Paths => advance(paths, parent, position, member);
  return {
    ...cursor,
    sensitive: inward(cursor.sensitive),
    nonsensitive: inward(cursor.nonsensitive),
  };
}
