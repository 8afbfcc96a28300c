import type { PatchWrite } from "../cluster/cluster.ts";
import { type KubeObject, uidOf } from "../kube/object/identity.ts";
import { equal } from "../kube/object/json.ts";
import { withPatchMarks } from "../kube/object/patch-marks.ts";
import { changeBetween, driftedFields } from "../kube/patch/change.ts";
import { patchOf } from "../kube/patch/documents.ts";
import { type Earlier, earlierAt, entangledWith, extentOf } from "../kube/patch/earlier.ts";
import { covers, fieldsOf, holds, type NamedField } from "../kube/patch/fields.ts";
import { annotationsFor, fittedTo, type PatchMark, patchMarksOf, withoutValue } from "../kube/patch/mark.ts";
import { mergePatch, type PatchGap } from "../kube/patch/merge.ts";
import { isWithin, overlap, type Path, valueAt, withValueAt } from "../kube/patch/path.ts";
import { undo } from "../kube/patch/undo.ts";
import { handOver, type PatchOptions, takeOver, withoutMasked, writeFor } from "./patch-marks.ts";
import {
  type Holding,
  hasMissedWrite,
  holdersOfFields,
  holdingOf,
  type PatchRecord,
  recordFor,
} from "./patch-record.ts";

type Reason =
  "it is new" | "the document has changed" | "the last write had no answer" | "drift" | "restore" | "the mark";

/** What an apply does to one object. */
export interface PatchStep {
  /** One for all fields and marks, so a workload rolls once. It is a conflict unless the object is still as it was read. */
  write: PatchWrite | undefined;
  reason: Reason;
  /** Why the write holds the merged object, and not the document. */
  repairs: PatchGap[];
  /** Live values that the resource replaces for the first time. */
  replaced: Path[];
  /** Fields that were to be restored, but that someone has changed since. */
  changedSince: Path[];
  /** Fields that were to be restored, but that another patch holds. */
  spared: Path[];
  /** Fields whose earlier value is not known, as far as that is news or they were to be restored. */
  unknown: Path[];
  /** What state must say until the write is answered, and then. Undefined once the object is released. */
  records?: { sent: PatchRecord; answered: (stored: KubeObject) => PatchRecord };
}

/** Takes an object from the patch that it has to the next one. Without a document, that is to none. */
export function decidePatch(
  marked: KubeObject,
  prior: PatchRecord | undefined,
  document: KubeObject | undefined,
  options: PatchOptions,
): PatchStep {
  const { owner, restores } = options;
  const [live, record, marks] = [withPatchMarks(marked, {}), recordFor(marked, prior), patchMarksOf(marked)];
  const patch = document && patchOf(document);
  const fields = patch ? fieldsOf(patch) : [];
  const own = marks.get(owner);
  marks.delete(owner);

  // Which fields are this resource's, and which of them it gives up.
  const tookFrom = [...new Set([...(record?.tookFrom ?? []), ...holdersOfFields(marks, fields)])];
  const inherited = restores ? takeOver(marks, fields) : [];
  const foreign = [...marks.values()].flatMap((mark) => mark.fields.map(({ path }) => path));
  const holding = holdingOf(live, record, { own, inherited, foreign }, fields);
  const staying = fields.filter(({ asks }) => asks !== "exist").map(({ path }) => path);
  const leaving = holding.fields.filter(
    (old) =>
      !fields.some(({ asks, path }) => asks === old.asks && equal(path, old.path)) &&
      !staying.some((outer) => isWithin(old.path, outer)),
  );
  const isLeaving = (path: Path): boolean => leaving.some((field) => overlap(field.path, path));

  // What the object is to become.
  const spared = [...marks.values()].flatMap((mark) => entangledWith(mark.fields, leaving).map(extentOf));
  const undone =
    restores && leaving.length > 0
      ? undo(holding.change, live, { spared: [...staying, ...spared] })
      : { object: live, changedSince: [] };
  const merged = patch ? mergePatch(undone.object, patch) : { object: undone.object, gaps: [], displaced: [] };
  const isUndone = !equal(undone.object, live);
  const reason = reasonFor(live, record, own, patch, isUndone);

  // What its marks are to say.
  const unpatched = unpatchedOf(live, holding, fields, restores ? spared : leaving.map(({ path }) => path));
  const unknown = holding.unknown.filter((path) => fields.some((field) => covers(field, path)));
  const earlier = patch ? earlierValuesOf(unpatched, patch, unknown) : [];
  const withheld = handOver(marks, live, record, leaving, options);
  const room = withPatchMarks(merged.object, annotationsFor(marks));
  const marking = document && restores ? fittedTo(room, withoutMasked(earlier, unpatched, document, options)) : [];
  const isKept = own && reason === "the mark" && equal(own.fields, marking);
  const serial = isKept ? own.serial : Math.max(own?.serial ?? 0, record?.serial ?? 0) + 1;
  marks.set(owner, { ...own, uid: uidOf(live), serial, fields: marking });

  const repairs = reason === "the mark" ? [] : [...merged.gaps];
  const isAsWritten = patch && reason !== "the mark" && !isUndone && repairs.length === 0;
  const base = isAsWritten || reason === "the mark" ? live : merged.object;
  const fresh = fields.filter(({ path }) => !holding.fields.some((old) => covers(old, path)));
  return {
    write: writeFor(marked, withPatchMarks(base, annotationsFor(marks)), isAsWritten ? patch : undefined),
    reason,
    repairs,
    replaced: [
      ...fresh
        .filter((field) => valueAt(live, field.path) !== undefined && !holds(live, field))
        .map(({ path }) => path),
      ...merged.displaced.filter((path) => valueAt(live, path) !== undefined),
    ],
    spared,
    changedSince: undone.changedSince.filter(isLeaving),
    unknown: [
      ...unknown.filter((path) => !record?.unknown?.some((old) => equal(old, path))),
      ...holding.unknown.filter((path) => restores && isLeaving(path) && !spared.some((one) => isWithin(path, one))),
      ...withheld,
    ],
    records: document && {
      sent: {
        ...(record?.change ? record : { document, uid: uidOf(live) }),
        unanswered: [
          ...earlier,
          ...(record?.unanswered ?? []).filter((old) => !earlier.some(({ path }) => equal(path, old.path))),
        ],
      },
      answered: (stored) => ({
        document,
        uid: uidOf(live),
        change: changeBetween(unpatched, withPatchMarks(stored, {}), fields),
        ...(patchMarksOf(stored).has(owner) && { serial: patchMarksOf(stored).get(owner)?.serial }),
        ...(unknown.length > 0 && { unknown }),
        ...(tookFrom.length > 0 && { tookFrom }),
      }),
    },
  };
}

function reasonFor(
  live: KubeObject,
  record: PatchRecord | undefined,
  mark: PatchMark | undefined,
  patch: KubeObject | undefined,
  isUndone: boolean,
): Reason {
  if (patch === undefined) return isUndone ? "restore" : "the mark";
  if (record?.unanswered || hasMissedWrite(record, mark)) return "the last write had no answer";
  if (record?.change === undefined) return "it is new";
  if (isUndone || !equal(patchOf(record.document), patch)) return "the document has changed";
  return driftedFields(fieldsOf(patch), record.change, live).length > 0 ? "drift" : "the mark";
}

/** The object as it would be, had it never been patched. Drift that is repaired does not become the earlier value. */
function unpatchedOf(live: KubeObject, holding: Holding, fields: readonly NamedField[], spared: Path[]): KubeObject {
  const { before, after } = holding.change;
  const { object } = undo(holding.change, live, { forced: fields.map(({ path }) => path), spared });
  // An undo passes over a field that had its patched value already.
  return holding.fields
    .filter(({ asks, path }) => asks !== "exist" && fields.some((field) => covers(field, path)))
    .filter(({ path }) => equal(valueAt(before, path), valueAt(after, path)))
    .reduce((result, { path }) => withValueAt(result, path, valueAt(before, path)) as KubeObject, object);
}

function earlierValuesOf(unpatched: KubeObject, patch: KubeObject, unknown: readonly Path[]): Earlier[] {
  const changed = fieldsOf(patch).filter(
    ({ asks, path }) => asks !== "exist" || valueAt(unpatched, path) === undefined,
  );
  const { displaced } = mergePatch(unpatched, patch);
  return [
    ...changed.map(({ path }) => earlierAt(unpatched, unpatched, path)),
    ...displaced.map((path) => ({ ...earlierAt(unpatched, unpatched, path), isDisplaced: true })),
  ].map((one) => (unknown.some((path) => isWithin(path, one.path)) ? withoutValue(one) : one));
}
