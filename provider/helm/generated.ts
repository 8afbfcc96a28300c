import { GENERATED } from "../kube/changes/differences.ts";
import { type KubeObject, keyOf, refOf } from "../kube/object/identity.ts";
import { at, equal, isObject, type Json, listAt, mapObject, objectAt, withAt } from "../kube/object/json.ts";
import { isKind } from "../kube/object/kinds.ts";

/** The objects of one rendering, with GENERATED wherever another differs. One with a generated name is left out. */
export function withGenerated(first: readonly KubeObject[], second: readonly KubeObject[]): KubeObject[] {
  const others = byKey(second);
  return first.flatMap((object) => {
    const other = others.get(keyOf(refOf(object)));
    return other ? (common(object, other) as KubeObject) : [];
  });
}

/** As `withGenerated`. Hooks often have a random name, so they are paired by position, and none is left out. */
export function hooksWithGenerated(first: readonly KubeObject[], second: readonly KubeObject[]): KubeObject[] {
  return first.map((hook, index) => {
    const other = second[index];
    if (other?.kind !== hook.kind) return hook;
    const [words, otherWords] = [hook.metadata.name.split("-"), other.metadata.name.split("-")];
    const fixed = words.findIndex((word, position) => word !== otherWords[position]);
    const name = fixed < 0 ? hook.metadata.name : [...words.slice(0, fixed), GENERATED].join("-");
    return withAt(objectAt(common(hook, other)), ["metadata", "name"], name) as KubeObject;
  });
}

/** Shows GENERATED in a masked object too. `visible` is the object before masking. */
export function showingGenerated(masked: Json, visible: Json | undefined): Json {
  if (visible === GENERATED && typeof masked === "string" && masked.startsWith("(sensitive")) return GENERATED;
  if (!Array.isArray(masked)) {
    return isObject(masked) ? mapObject(masked, (value, key) => showingGenerated(value, at(visible, key))) : masked;
  }
  // An ignored item shifts the others.
  if (!Array.isArray(visible) || visible.length !== masked.length) return masked;
  return masked.map((item, index) => showingGenerated(item, visible[index]));
}

/** A masked object with GENERATED wherever `shown` had it, and the document is as it was then. */
export function keepingGenerated(masked: Json, shown: Json | undefined, now?: Json, then?: Json): Json {
  if (shown === GENERATED) return equal(now, then) ? GENERATED : masked;
  if (Array.isArray(masked)) {
    const within = (list: Json | undefined, index: number): Json | undefined => listAt(list)[index];
    return masked.map((item, i) => keepingGenerated(item, within(shown, i), within(now, i), within(then, i)));
  }
  if (!isObject(masked) || !isObject(shown)) return masked;
  const kept = mapObject(masked, (value, key) => keepingGenerated(value, at(shown, key), at(now, key), at(then, key)));
  if (!(GENERATED in shown) || !equal(now, then)) return kept;
  return mapObject(shown, (_, key) => (key === GENERATED ? GENERATED : at(kept, key)));
}

/** The fields that a forecast leaves to the chart, and in which `after` is not as `before`. */
export function regeneratedPaths(forecast: Json | undefined, before?: Json, after?: Json, path = ""): string[] {
  if (before === undefined || equal(before, after)) return [];
  if (forecast === GENERATED || at(forecast, GENERATED)) return [path.slice(1)];
  if (Array.isArray(forecast)) {
    return forecast.flatMap((item, i) => regeneratedPaths(item, listAt(before)[i], listAt(after)[i], `${path}[${i}]`));
  }
  return Object.entries(objectAt(forecast)).flatMap(([key, value]) =>
    regeneratedPaths(value, at(before, key), at(after, key), `${path}.${key}`),
  );
}

/** The fields in which an object is not as it was forecast. */
export function unforeseenPaths(forecast: Json | undefined, actual: Json | undefined, path = ""): string[] {
  if (forecast === GENERATED || at(forecast, GENERATED) || equal(forecast, actual)) return [];
  if (Array.isArray(forecast) && Array.isArray(actual) && forecast.length === actual.length) {
    return forecast.flatMap((item, index) => unforeseenPaths(item, actual[index], `${path}[${index}]`));
  }
  if (!isObject(forecast) || !isObject(actual)) return [path.slice(1)];
  const keys = Object.keys({ ...forecast, ...actual });
  return keys.flatMap((key) => unforeseenPaths(at(forecast, key), at(actual, key), `${path}.${key}`));
}

/** The objects of one rendering, with the recorded value wherever another rendering differs. */
export function withRecordedValues(
  first: readonly KubeObject[],
  second: readonly KubeObject[],
  recorded: readonly KubeObject[],
): KubeObject[] {
  const restore = (a: Json, b: Json | undefined, old: Json | undefined): Json => {
    if (old === undefined || equal(a, b)) return a;
    if (Array.isArray(a)) return a.map((item, index) => restore(item, listAt(b)[index], listAt(old)[index]));
    return isObject(a) ? mapObject(a, (value, key) => restore(value, at(b, key), at(old, key))) : old;
  };
  const [others, earlier] = [byKey(second), byKey(recorded)];
  return first.map((one) => restore(one, others.get(keyOf(refOf(one))), earlier.get(keyOf(refOf(one)))) as KubeObject);
}

/** For each Secret that both lists hold, the keys whose values differ. */
export function changedSecretKeys(before: readonly KubeObject[], after: readonly KubeObject[]): Map<string, string[]> {
  const earlier = byKey(before);
  const valuesOf = (secret: Json): Json => ({ ...objectAt(secret, "data"), ...objectAt(secret, "stringData") });
  const changed = new Map<string, string[]>();
  for (const [name, secret] of byKey(after.filter((object) => isKind(object, "secret")))) {
    const old = valuesOf(earlier.get(name) ?? {});
    const differing = Object.entries(objectAt(valuesOf(secret))).filter(
      ([key, value]) => (at(old, key) ?? value) !== value,
    );
    if (differing.length > 0) changed.set(name, differing.map(([key]) => key).sort());
  }
  return changed;
}

function common(a: Json, b: Json | undefined): Json {
  if (equal(a, b)) return a;
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) return a.map((item, i) => common(item, b[i]));
  if (!isObject(a) || !isObject(b)) return GENERATED;
  const shared = mapObject(a, (value, key) => (Object.hasOwn(b, key) ? common(value, b[key]) : undefined));
  return equal(Object.keys(a).sort(), Object.keys(b).sort()) ? shared : { ...shared, [GENERATED]: GENERATED };
}

function byKey(objects: readonly KubeObject[]): Map<string, KubeObject> {
  return new Map(objects.map((object) => [keyOf(refOf(object)), object]));
}
