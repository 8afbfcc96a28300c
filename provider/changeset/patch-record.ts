import { type KubeObject, uidOf } from "../kube/object/identity.ts";
import { equal } from "../kube/object/json.ts";
import { type Change, changeBetween } from "../kube/patch/change.ts";
import { patchOf } from "../kube/patch/documents.ts";
import { type Earlier, earlierAt, entangledWith, withEarlier } from "../kube/patch/earlier.ts";
import { covers, fieldsOf, type NamedField } from "../kube/patch/fields.ts";
import { type PatchMark, patchMarksOf } from "../kube/patch/mark.ts";
import { type Path, valueAt } from "../kube/patch/path.ts";
import { undo } from "../kube/patch/undo.ts";

/** What state says of one patched object. */
export interface PatchRecord {
  document: KubeObject;
  uid: string;
  /** Undefined until a write has been answered. */
  change?: Change;
  /** Of the mark that went with that write. Undefined if none did. */
  serial?: number;
  /** Fields whose earlier value is not known. `change` has their patched value in its place. */
  unknown?: Path[];
  /** The earlier values, masked ones included, of a later write that had no answer. */
  unanswered?: Earlier[];
  /** The ids of the patches from which it has taken fields. One that takes them back is alive, and is left alone. */
  tookFrom?: string[];
}

/** The fields that a resource has patched on an object, and how to undo that. */
export interface Holding {
  fields: NamedField[];
  change: Change;
  unknown: Path[];
}

/** What the marks on an object mean to one resource. */
export interface MarkedFields {
  own: PatchMark | undefined;
  /** What it takes over from other marks: those of the resource that it replaces, or of a run that died. */
  inherited: Earlier[];
  /** What stays with other marks. */
  foreign: Path[];
}

/** A record says nothing about an object that has been recreated. */
export function recordFor<T extends PatchRecord>(live: KubeObject, record: T | undefined): T | undefined {
  return record?.uid === uidOf(live) ? record : undefined;
}

/** Whether a write has landed that state knows nothing of, or not for sure. */
export function hasMissedWrite(record: PatchRecord | undefined, mark: PatchMark | undefined): boolean {
  return mark !== undefined && mark.serial !== record?.serial;
}

/** The ids of the marks that hold some of these fields. */
export function holdersOfFields(marks: ReadonlyMap<string, PatchMark>, fields: readonly NamedField[]): string[] {
  return [...marks].flatMap(([id, mark]) => (entangledWith(mark.fields, fields).length > 0 ? id : []));
}

/** Whether a run has died after a write: one of this resource's own, or one of a replacement that state never got. */
export function needsCatchingUp(live: KubeObject, record: PatchRecord, owner: string): boolean {
  const marks = patchMarksOf(live);
  const holders = record.serial === undefined ? [] : holdersOfFields(marks, fieldsOf(patchOf(record.document)));
  return (
    hasMissedWrite(record, marks.get(owner)) || holders.some((id) => id !== owner && !record.tookFrom?.includes(id))
  );
}

/** Brings a record up to date with the marks. `wanted` are the fields that are about to be patched. */
export function holdingOf(
  live: KubeObject,
  record: PatchRecord | undefined,
  { own, inherited, foreign }: MarkedFields,
  wanted: readonly NamedField[],
): Holding {
  const { change = { before: {}, after: {} }, unknown = [], unanswered = [] } = record ?? {};
  const recorded: NamedField[] = record?.change ? fieldsOf(patchOf(record.document)) : [];
  const isIn = (fields: readonly NamedField[], path: Path): boolean => fields.some((field) => covers(field, path));
  const fromState = (path: Path): Earlier | undefined =>
    isIn(recorded, path) && !unknown.some((one) => equal(one, path))
      ? earlierAt(live, change.before, path)
      : unanswered.find((one) => equal(one.path, path));
  // The resource that this one replaced has put a value into the mark: see `handOver`.
  const isCorrection = ({ path, value, isUnknown }: Earlier): boolean =>
    !isUnknown &&
    isIn(recorded, path) &&
    !equal(value, valueAt(change.before, path)) &&
    (isIn(wanted, path) || equal(valueAt(live, path), valueAt(change.after, path)));

  const news = [
    ...(own?.fields ?? []).filter((one) => hasMissedWrite(record, own) || isCorrection(one)),
    ...inherited.filter(({ path }) => !isIn(recorded, path)),
  ].map((one) => (one.isUnknown && fromState(one.path)) || one);
  if (news.length === 0) return { fields: recorded, change, unknown };

  const before = withEarlier(undo(change, live, { forced: wanted.map(({ path }) => path) }).object, news, foreign);
  const fields = [
    ...recorded,
    ...news.map(({ path }): NamedField => wanted.find((field) => equal(field.path, path)) ?? { path, asks: "value" }),
  ];
  return {
    fields,
    change: changeBetween(before, live, fields),
    unknown: [
      ...unknown.filter((path) => !news.some((one) => equal(one.path, path))),
      ...news.flatMap(({ path, isUnknown }) => (isUnknown ? [path] : [])),
    ],
  };
}
