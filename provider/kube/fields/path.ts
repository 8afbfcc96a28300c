import { at, isObject, type Json } from "../object/json.ts";
import { LIMITS } from "../parse/limits.ts";

export type Step =
  /** Digits without quotes, as in `containers.0.image`, are a map's key or a list's `index`, whichever is there. */
  | { type: "key"; key: string; index?: number }
  | { type: "index"; index: number }
  | { type: "all" }
  | { type: "descend" }
  | { type: "where"; path: Step[]; operator: string; value: string };

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const unquote = (text: string): string => text.replace(/^(["'])(.*)\1$/s, "$2").replace(/\\(.)/g, "$1");

const SYNTAX: readonly [RegExp, (...groups: string[]) => Step | undefined][] = [
  [/^\.(?=\.(?!\.))/, () => ({ type: "descend" })],
  [/^(?:\.\*|\.?\[\*\])/, () => ({ type: "all" })],
  [/^\.?\[(-?\d+)\]/, (index) => ({ type: "index", index: Number(index) })],
  [/^\.(\d+)(?=[.[]|$)/, (key) => ({ type: "key", key, index: Number(key) })],
  [new RegExp(String.raw`^\.?\[(${QUOTED})\]`), (key) => ({ type: "key", key: unquote(key) })],
  [new RegExp(String.raw`^\[\?\(@([^=!<>)\s]*)\s*(?:(==|!=|<=|>=|<|>)(\s*(?:${QUOTED})\s*|[^)]*))?\)\]`), filter],
  [new RegExp(String.raw`^\[([\w.-]+)=(${QUOTED}|[^\]]*)\]`), (key, value) => where(`.${key}`, "==", value)],
  [/^\.((?:[^\s.[\]\\]|\\.)+)/, (key) => ({ type: "key", key: unquote(key) })],
];

function filter(source: string, operator?: string, value?: string): Step | undefined {
  return where(source, operator, value?.trim());
}

function where(source: string, operator = "exists", value = ""): Step | undefined {
  const path = source === "" ? [] : parsePath(source);
  return path && { type: "where", path, operator, value: unquote(value) };
}

/** Reads both field paths, `a[name=b].c["d.e"]`, and kubectl's JSONPath, `.a[?(@.name=="b")].c.d\.e`. */
export function parsePath(text: string): Step[] | undefined {
  if (text.length > LIMITS.pathCharacters) return undefined;
  const steps: Step[] = [];
  let rest = /^[.[]/.test(text) ? text : `.${text}`;
  while (rest !== "") {
    const rule = SYNTAX.find(([pattern]) => pattern.test(rest));
    const [matched, ...groups] = rule?.[0].exec(rest) ?? [];
    const step = rule?.[1](...groups);
    if (matched === undefined || step === undefined || steps.length === LIMITS.depth) return undefined;
    steps.push(step);
    rest = rest.slice(matched.length);
  }
  return steps;
}

/** A map's key as a step of a field path: `.replicas`, or `["a.io/b"]`. */
export function formatKey(key: string): string {
  return /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

const COMPARISONS: Record<string, (found: string, wanted: string) => boolean> = {
  exists: () => true,
  "==": (found, wanted) => found === wanted,
  "!=": (found, wanted) => found !== wanted,
  "<": (found, wanted) => Number(found) < Number(wanted),
  ">": (found, wanted) => Number(found) > Number(wanted),
  "<=": (found, wanted) => Number(found) <= Number(wanted),
  ">=": (found, wanted) => Number(found) >= Number(wanted),
};

/** Whether a step leads from a map or list to the member at `position`. */
export function leadsTo(step: Step, parent: Json, position: string | number, member: Json): boolean {
  if (step.type === "key") return step.key === position || step.index === position;
  if (step.type === "all") return true;
  if (step.type === "descend" || !Array.isArray(parent)) return false;
  if (step.type === "index") return position === (step.index < 0 ? parent.length + step.index : step.index);
  return valuesAt(member, step.path).some(
    (found) =>
      (step.operator === "exists" || !isObject(found)) && COMPARISONS[step.operator]?.(plain(found), step.value),
  );
}

export function valuesAt(value: Json, [step, ...rest]: readonly Step[]): Json[] {
  if (step === undefined) return [value];
  if (typeof value !== "object" || value === null) return [];
  const members: [string | number, Json][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  if (step.type === "descend") {
    return [...valuesAt(value, rest), ...members.flatMap(([, member]) => valuesAt(member, [step, ...rest]))];
  }
  return members.flatMap(([position, member]) =>
    leadsTo(step, value, position, member) ? valuesAt(member, rest) : [],
  );
}

function plain(value: Json): string {
  return typeof value === "object" ? "" : String(value);
}

/** The fields that tell the items of a Kubernetes list apart, best first. */
const ITEM_KEYS = ["mountPath", "name", "containerPort", "port", "topologyKey", "ip"];

export function itemKeyOf(list: readonly Json[]): string | undefined {
  return ITEM_KEYS.find((key) => {
    const values = new Set(list.map((item) => at(item, key)));
    return list.length > 0 && values.size === list.length && !values.has(undefined);
  });
}

/** Finds, in another version of a list, the item that stands for a given one: by `itemKey`, or else by position. */
export function counterpartsIn(
  other: Json | undefined,
  itemKey: string | undefined,
): (item: Json, index: number) => Json | undefined {
  if (!Array.isArray(other)) return () => undefined;
  if (itemKey === undefined) return (_item, index) => other[index];
  const byKey = new Map(other.map((item) => [at(item, itemKey), item]));
  return (item) => byKey.get(at(item, itemKey));
}

/** Whether one of the paths has no steps left, and so stands for the whole value at hand. */
export function coversWhole(paths: readonly Step[][]): boolean {
  return paths.some((path) => path.length === 0);
}

/** What is left of the paths that lead from a map or list to one member. One that has ended covers every member. */
export function advance(
  paths: readonly Step[][],
  parent: Json,
  position: string | number,
  member: Json,
): readonly Step[][] {
  if (paths.length === 0 || coversWhole(paths)) return paths;
  return paths.flatMap(([step, ...rest]) => (step && leadsTo(step, parent, position, member) ? [rest] : []));
}
