import type { PatchWrite } from "../cluster/cluster.ts";
import { mergePatchBetween } from "../kube/merge/merge.ts";
import { type KubeObject, type Ref, refOf, resourceVersionOf, withIdentityOf } from "../kube/object/identity.ts";
import { isEmpty, type JsonObject, objectAt, withAt } from "../kube/object/json.ts";
import { isBuiltIn } from "../kube/object/kinds.ts";
import { withPatchMarks } from "../kube/object/patch-marks.ts";
import { type Earlier, earlierAt, entangledWith, PATCH_MANAGER } from "../kube/patch/earlier.ts";
import { covers, type NamedField } from "../kube/patch/fields.ts";
import { annotationsFor, fittedTo, type PatchMark, patchMarksOf, withoutValue } from "../kube/patch/mark.ts";
import type { Path } from "../kube/patch/path.ts";
import type { PatchRecord } from "./patch-record.ts";

export interface PatchOptions {
  /** The resource's id, which names its mark. */
  owner: string;
  restores: boolean;
  /** Whether a plan would show an object's value at a path. No other value goes into a mark. */
  shownIn(object: KubeObject, document: KubeObject, paths: readonly Path[]): (path: Path) => boolean;
}

/** Takes some fields out of others' marks, and returns their earlier values. */
export function takeOver(marks: Map<string, PatchMark>, fields: readonly NamedField[]): Earlier[] {
  return [...marks].flatMap(([id, mark]) => {
    const taken = entangledWith(mark.fields, fields);
    marks.set(id, { ...mark, fields: mark.fields.filter((one) => !taken.includes(one)) });
    return taken;
  });
}

/**
 * The successor of a patch that wrote no mark has taken the patched values for the earlier ones. This puts the real ones
 * into its mark, and returns the fields whose values may not go there.
 */
export function handOver(
  marks: Map<string, PatchMark>,
  live: KubeObject,
  record: PatchRecord | undefined,
  leaving: readonly NamedField[],
  options: PatchOptions,
): Path[] {
  if (!options.restores || !record?.change || record.serial !== undefined) return [];
  const before = withIdentityOf(live, record.change.before);
  const isLeaving = ({ path }: Earlier): boolean => leaving.some((field) => covers(field, path));
  return [...marks].flatMap(([id, mark]) => {
    const real = mark.fields.filter(isLeaving).map(({ path }) => earlierAt(live, before, path));
    if (real.length === 0) return [];
    const rest = mark.fields.filter((one) => !isLeaving(one));
    const fields = fittedTo(live, [...rest, ...withoutMasked(real, before, record.document, options)]);
    marks.set(id, { ...mark, fields });
    return fields.filter((one) => one.isUnknown && isLeaving(one)).map(({ path }) => path);
  });
}

export function withoutMasked(
  earlier: Earlier[],
  object: KubeObject,
  document: KubeObject,
  { shownIn }: PatchOptions,
): Earlier[] {
  const paths = earlier.map(({ path }) => path);
  const isShown = shownIn(object, document, paths);
  return earlier.map((one) => (one.value === undefined || isShown(one.path) ? one : withoutValue(one)));
}

/** Names the objects that an update is about to add in a mark that state knows of. A refresh then finds them. */
export function decideAnnouncement(live: KubeObject, owner: string, added: Ref[]): PatchWrite | undefined {
  const marks = patchMarksOf(live);
  const own = marks.get(owner);
  return own && writeFor(live, withPatchMarks(live, annotationsFor(marks.set(owner, { ...own, added }))));
}

/** With a `patch`, `wanted` differs from `live` only in its marks, and the server merges the patch. */
export function writeFor(live: KubeObject, wanted: KubeObject, patch?: KubeObject): PatchWrite | undefined {
  const annotationsOf = (object: KubeObject): JsonObject => objectAt(object, "metadata", "annotations");
  const marks = mergePatchBetween(annotationsOf(live), annotationsOf(wanted));
  const body = patch
    ? Object.entries(marks).reduce<JsonObject>(
        (all, [name, text]) => withAt(all, ["metadata", "annotations", name], text),
        patch,
      )
    : mergePatchBetween(live, wanted);
  if (isEmpty(body)) return undefined;
  const type = patch && isBuiltIn(patch) ? "strategic" : "merge";
  return {
    verb: "patch",
    ref: refOf(live),
    patch: body,
    type,
    resourceVersion: resourceVersionOf(live),
    fieldManager: PATCH_MANAGER,
  };
}
