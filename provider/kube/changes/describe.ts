// The text of `changes`. Every object that it is given is masked already.
import { isObject, type Json } from "../object/json.ts";
import { formatYaml } from "../parse/yaml.ts";
import { type Difference, differencesOf, GENERATED } from "./differences.ts";
import { LONG_LINE } from "./lines.ts";
import { printable, statementOf } from "./statement.ts";

/** New objects are shown whole while they take at most this many lines in all. */
const MOST_NEW_LINES = 150;
/** A change is stated once if at least this many objects share it. */
const FEWEST_SHARING = 3;
/** Past this many, the objects that share a change are counted by kind. */
const MOST_NAMED = 10;
const DRIFT = "drift: ";
const CHANGED = "changed outside Terraform";
const DELETED = "deleted outside Terraform";

export interface ObjectChange {
  /** `kind[.group]/[namespace/]name` */
  key: string;
  /** As last applied. Absent if the object is new. */
  before?: Json;
  /** Absent if the object leaves the resource. */
  after?: Json;
  /** `before` with the live values, if it has drifted. Null if it is gone. */
  live?: Json;
  /** Opens the object's entry. It stands in place of "create" or "delete". */
  action?: string;
  /** Said beside its fields. */
  remark?: string;
  /** Said if nothing else is. */
  fallback?: string;
}

export interface ChangeOptions {
  /** The chart looks its generated values up, so they stay as they are in an object that exists. */
  keepsGenerated?: boolean;
}

/** An entry for each object that changes, and one for each set of objects that share changes. */
export function describeChanges(objects: readonly ObjectChange[], options: ChangeOptions = {}): Record<string, string> {
  const statements = new Map(objects.map((object) => [object.key, statementsOf(object, options)]));
  const shared = sharedAmong(statements);
  const bodies = newBodiesOf(objects);
  const own = objects.map((object): Entry => {
    const rest = bodies.get(object.key) ?? statements.get(object.key)?.filter((one) => !shared.has(one)) ?? [];
    return [object.key, [...headingOf(object, bodies.has(object.key)), ...rest]];
  });
  return recordOf([...sharedEntriesOf(shared), ...own]);
}

/** What has changed outside Terraform, for `plan -refresh-only`. It names each object and each field. */
export function describeDrift(objects: readonly ObjectChange[]): Record<string, string> {
  return recordOf(
    objects.map(({ key, before, live }): Entry => {
      if (live === undefined || live === null) return [key, live === null ? [DELETED] : []];
      const drift = differencesOf(before, live).filter((one) => !isGenerated(one));
      return [key, drift.length > 0 ? drift.map(statementOf) : [CHANGED]];
    }),
  );
}

/** The same entries as one text, for a warning. */
export function formatChanges(changes: Record<string, string>): string {
  return Object.entries(changes)
    .map(([key, text]) => (text.includes("\n") ? `${key}:\n${text}`.replaceAll("\n", "\n  ") : `${key}: ${text}`))
    .join("\n");
}

type Entry = [key: string, statements: string[]];

function recordOf(entries: readonly Entry[]): Record<string, string> {
  const texts = entries
    .filter(([, statements]) => statements.length > 0)
    .map(([key, statements]) => [printable(key), statements.join("\n").split("\n").map(printable).join("\n")] as const);
  return Object.fromEntries(texts.sort(([a], [b]) => (a < b ? -1 : 1)));
}

function headingOf({ before, after, live, action }: ObjectChange, isShownWhole: boolean): string[] {
  if (after === undefined) return [action ?? "delete"];
  if (live === null) return [`${action ?? "create"} (${DRIFT}${DELETED})`];
  if (before !== undefined || live !== undefined) return action === undefined ? [] : [action];
  const images = isShownWhole ? [] : [...new Set(imagesIn(after))];
  return [(action ?? "create") + (images.length > 0 ? ` (${images.join(", ")})` : "")];
}

function statementsOf(object: ObjectChange, options: ChangeOptions): string[] {
  const statements = [...fieldStatementsOf(object, options), ...(object.remark ? [object.remark] : [])];
  return statements.length === 0 && object.fallback ? [object.fallback] : statements;
}

function fieldStatementsOf({ before, after, live }: ObjectChange, { keepsGenerated }: ChangeOptions): string[] {
  if (after === undefined || (before ?? live ?? null) === null) return [];
  const changesFrom = (start: Json | undefined): Difference[] =>
    differencesOf(start, after).filter((one) => !(keepsGenerated && isGenerated(one)));
  if (before === undefined || live === undefined || live === null) return changesFrom(before ?? live).map(statementOf);

  const declared = new Map(changesFrom(before).map((one) => [statementOf(one), one.path]));
  const actual = new Map(changesFrom(live).map((one) => [statementOf(one), one.path]));
  const paths = new Set(actual.values());
  const edited = keepsGenerated ? differencesOf(before, live).filter(isOverGenerated) : [];
  return [
    ...edited.flatMap(({ path }) => (paths.has(path) ? [] : `${DRIFT}${path}: ${CHANGED}`)),
    ...[...actual.keys()].map((statement) => (declared.has(statement) ? statement : DRIFT + statement)),
    // The cluster has these values already, but the configuration changes all the same.
    ...[...declared].flatMap(([statement, path]) => (paths.has(path) ? [] : statement)),
  ];
}

function isGenerated({ before, after }: Difference): boolean {
  return after === GENERATED && before !== undefined;
}

function isOverGenerated({ before, after }: Difference): boolean {
  return before === GENERATED && after !== GENERATED;
}

/** The keys of the objects that each shared statement holds for. */
function sharedAmong(statements: ReadonlyMap<string, readonly string[]>): Map<string, string[]> {
  const holders = new Map<string, string[]>();
  for (const key of [...statements.keys()].sort()) {
    for (const statement of new Set(statements.get(key))) {
      if (!holders.get(statement)?.push(key)) holders.set(statement, [key]);
    }
  }
  return new Map([...holders].filter(([, keys]) => keys.length >= FEWEST_SHARING));
}

function sharedEntriesOf(shared: ReadonlyMap<string, string[]>): Entry[] {
  const groups = new Map<string, { keys: string[]; statements: string[] }>();
  for (const [statement, keys] of shared) {
    const id = keys.join("\n");
    if (!groups.get(id)?.statements.push(statement)) groups.set(id, { keys, statements: [statement] });
  }
  const groupsOfSize = new Map<number, number>();
  return [...groups.values()].map(({ keys, statements }) => {
    const ordinal = (groupsOfSize.get(keys.length) ?? 0) + 1;
    groupsOfSize.set(keys.length, ordinal);
    return [`(${keys.length} objects${ordinal > 1 ? `, set ${ordinal}` : ""})`, [...statements, `in ${listOf(keys)}`]];
  });
}

function listOf(keys: readonly string[]): string {
  if (keys.length <= MOST_NAMED) return keys.join(", ");
  const counts = new Map<string, number>();
  for (const kind of keys.map((key) => key.replace(/[./].*/s, ""))) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return [...counts].map(([kind, count]) => `${count} ${kind}`).join(", ");
}

/** The lines of each new object, or of none if they are too many. */
function newBodiesOf(objects: readonly ObjectChange[]): Map<string, string[]> {
  const bodies = new Map<string, string[]>();
  let total = 0;
  for (const { key, before, after, live } of objects) {
    if (after === undefined || before !== undefined || live !== undefined) continue;
    const lines = formatYaml(after).trimEnd().split("\n");
    // A terminal wraps a long line.
    for (const line of lines) total += Math.ceil((line.length + 1) / LONG_LINE);
    if (total > MOST_NEW_LINES) return new Map();
    bodies.set(
      key,
      lines.map((line) => `  ${line}`),
    );
  }
  return bodies;
}

/** Custom resources that run pods name their images as a pod does. */
function imagesIn(value: Json): string[] {
  if (!isObject(value)) return Array.isArray(value) ? value.flatMap(imagesIn) : [];
  return Object.keys(value)
    .sort()
    .flatMap((key) => {
      const member = value[key] as Json;
      return key === "image" && typeof member === "string" && /^.{1,300}$/.test(member) ? [member] : imagesIn(member);
    });
}
