import { Problem } from "../../diagnostics.ts";
import type { Ref } from "../object/identity.ts";
import { at, isObject, type Json, mapObject, withAt } from "../object/json.ts";
import { isKind } from "../object/kinds.ts";
import { counterpartsIn, itemKeyOf, leadsTo, parsePath, type Step } from "./path.ts";
import { parseSelector, type Selector, selects } from "./selector.ts";

/** `[selector:]path`. The path `*` is the whole object, and has no steps. */
export interface Field {
  selector: Selector;
  path: Step[];
}

export function parseField(text: string, argument: string): Field {
  // Names may hold colons, as system:auth-delegator does. A path holds them only inside brackets.
  const colon = (text.split("[")[0] ?? "").lastIndexOf(":");
  const source = text.slice(colon + 1);
  const path = source === "*" ? [] : parsePath(source);
  if (path === undefined || path.some((step) => step.type === "descend") || /^[^[]*\//.test(source)) {
    throw new Problem(
      `Invalid field "${text}" in ${argument}`,
      'Expected [selector:]path, such as spec.replicas, deployment/web:spec.template.spec.containers[name=main].image or metadata.annotations["a.io/b"]. A path has at most 200 steps and 10,000 characters.',
    );
  }
  return { selector: parseSelector(colon < 0 ? "*" : text.slice(0, colon), argument), path };
}

/** The paths that apply to one object. A Secret's `data` and `stringData` are two spellings of the same fields. */
export function pathsFor(fields: readonly Field[], ref: Ref): Step[][] {
  return fields
    .filter(({ selector }) => selects(selector, ref))
    .flatMap(({ path }): Step[][] => {
      const [first, ...rest] = path;
      const spellings = ["data", "stringData"];
      if (!isKind(ref, "secret") || first?.type !== "key" || !spellings.includes(first.key)) return [path];
      return spellings.map((key) => [{ type: "key", key }, ...rest]);
    });
}

/**
 * A copy of `target` that has the values of `source` at a path, and none where `source` has none. A field that
 * `target` lacks is added only if `previous` has it, because leaving it out would then delete it.
 */
export function takeField(
  target: Json | undefined,
  [step, ...rest]: readonly Step[],
  source?: Json,
  previous?: Json,
): Json | undefined {
  if (step === undefined) return target === undefined && previous === undefined ? undefined : source;
  if (Array.isArray(target)) {
    const itemKey = itemKeyOf(target);
    const inSource = counterpartsIn(source, itemKey);
    const inPrevious = counterpartsIn(previous, itemKey);
    return target.flatMap((item, index) => {
      // An item that the source lacks is being created, so it gets its declared fields.
      const isNew = source !== undefined && inSource(item, index) === undefined;
      if (isNew || !leadsTo(step, target, index, item)) return [item];
      const taken = takeField(item, rest, inSource(item, index), inPrevious(item, index));
      return taken === undefined ? [] : [taken];
    });
  }
  const takeMember = (key: string): Json | undefined =>
    takeField(at(target, key), rest, at(source, key), at(previous, key));
  if (step.type === "all" && isObject(target)) return mapObject(target, (_value, key) => takeMember(key));
  if (step.type !== "key") return target;
  const member = takeMember(step.key);
  if (isObject(target)) return withAt(target, [step.key], member);
  return member === undefined ? target : withAt({}, [step.key], member);
}
