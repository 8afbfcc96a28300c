import type { ApplyWrite, CreateWrite, DocumentWrite, PatchWrite, Write } from "../cluster/cluster.ts";
import { type ApplyMode, managerOf } from "../cluster/mode.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { concealedPathsOf } from "../kube/fields/concealed.ts";
import { pathsFor } from "../kube/fields/fields.ts";
import { filledPathsOf, ignoresEverything, withLiveFields } from "../kube/fields/ignored.ts";
import type { Step } from "../kube/fields/path.ts";
import { forServerSide, withoutDroppedFields } from "../kube/merge/client-side.ts";
import { fieldOwnersOf } from "../kube/merge/managed-fields.ts";
import { intendedMerge, type Merge, mergePatchBetween } from "../kube/merge/merge.ts";
import { keepingDefaults } from "../kube/object/defaults.ts";
import { type KubeObject, type Ref, resourceVersionOf, stubOf } from "../kube/object/identity.ts";
import { at, withAt, withoutNulls } from "../kube/object/json.ts";
import { isKind } from "../kube/object/kinds.ts";
import { lastAppliedOf, withLastApplied, withoutLastApplied } from "../kube/object/last-applied.ts";
import { HOLDER_PREFIX, holdersOf, type Marks, marksOf, withMarks } from "../kube/object/marks.ts";
import { keepingRestart } from "../kube/object/restart.ts";
import { declaredPartOf } from "../kube/object/server-fields.ts";
import { storedFormOf } from "../kube/parse/declared.ts";
import { REPLICAS, REPLICAS_PATH } from "./autoscaling.ts";
import { HANDOVER_MANAGER, mergeRulesFor } from "./managers.ts";
import { marksFor, markWrites } from "./marks.ts";
import type { ApplyOptions } from "./options.ts";
import { needs, repairsBy } from "./repairs.ts";

/** A document, the object that it stands for, and what was known of that. */
export interface Subject {
  object: KubeObject;
  ref: Ref;
  entry: InventoryEntry | undefined;
  /** How it was last applied, if that changes now. */
  formerMode?: ApplyMode;
  /** In a create that holds its objects provisionally: the object on which it confirms. */
  confirmedOn?: Ref;
  /** `isAutoscaled`: its replica count is leaving the document, and an autoscaler sets it. */
  observation?: { isAutoscaled?: boolean };
}

/** What is sent to bring one object to its declared state, whether to apply or to try it. */
export interface WriteRequest {
  before: Write[];
  /** The write that the server may refuse. Undefined for an object that exists and is left to others. */
  write: DocumentWrite | PatchWrite | undefined;
  after: Write[];
  /** What the object must then bear. */
  marks: Marks;
  /** The object goes server-side without the user having asked. */
  isForcedServerSide: boolean;
  /** What the writes should make of the live object. */
  merge?: Merge;
}

export function requestFor(
  subject: Subject,
  live: KubeObject | undefined,
  options: ApplyOptions,
  marks = marksFor(subject.entry, live, options, subject.confirmedOn),
): WriteRequest {
  const { object, mode } = documentFor(subject, live, options, marks);
  const request = { before: [], after: [], marks, isForcedServerSide: mode.serverSide && !options.mode.serverSide };
  if (!live) return { ...request, write: creationFor(object, mode) };
  if (ignoresEverything(unmanagedPathsOf(subject, options))) {
    return { ...request, before: holderWrites(live, marks), write: undefined };
  }
  return { ...request, ...updateFor(subject, live, options, marks, { verb: "apply", object, mode, live }) };
}

/** The write that makes the object afresh. */
export function creationOf(subject: Subject, options: ApplyOptions): CreateWrite {
  return requestFor(subject, undefined, options).write as CreateWrite;
}

/** Whether nothing is written unless the object is still as it was read. */
export function isConditional({ before, write }: WriteRequest): boolean {
  return before.length === 0 && write !== undefined && (write.verb === "create" || write.resourceVersion !== undefined);
}

/** The fields that the user ignores, those that controllers fill in, and those that state may not hold. */
export function unmanagedPathsOf({ object, ref }: Subject, options: ApplyOptions): Step[][] {
  return [...pathsFor(options.ignoreFields, ref), ...filledPathsOf(object), ...concealedPathsOf(object)];
}

/** What was last declared for an object, by this resource or by someone's kubectl apply. */
export function previousOf(subject: Subject, live: KubeObject, isServerSide = false): KubeObject | undefined {
  const { entry, ref } = subject;
  const document = entry?.document && storedFormOf(entry.document, ref.namespace);
  // Server-side apply leaves the annotation stale, and so does Helm.
  const isStale = isServerSide || entry?.traits.wasAppliedByHelm;
  const previous = entry?.helmDocument ?? ((isStale && document) || lastAppliedOf(live) || document);
  return previous && storedFormOf(previous, ref.namespace);
}

function documentFor(
  subject: Subject,
  live: KubeObject | undefined,
  options: ApplyOptions,
  marks: Marks,
): Pick<DocumentWrite, "object" | "mode"> {
  let object = storedFormOf(subject.object, subject.ref.namespace);
  const paths = unmanagedPathsOf(subject, options);
  // Leaving such a field out would delete it.
  if (live && paths.length > 0) object = withLiveFields(object, paths, declaredPartOf(live), previousOf(subject, live));
  object = withMarks(keepingRestart(keepingDefaults(object, live), live), marks);
  const isForced =
    !options.mode.serverSide &&
    (subject.entry?.traits.serverSide || needs("server-side", { object, live, isServerSide: false }));
  const mode = isForced ? { ...options.mode, serverSide: true, forceConflicts: true } : options.mode;
  if (live && isShared(marks)) object = withMarks(object, { ...marks, holders: appliedHolds(live, marks, mode) });
  return { object: mode.serverSide ? forServerSide(object) : object, mode };
}

function creationFor(object: KubeObject, mode: ApplyMode): CreateWrite {
  if (!needs("direct", { object, live: undefined, isServerSide: mode.serverSide }))
    return { verb: "create", object, mode };
  return { verb: "create", object: withLastApplied(withoutNulls(object) as KubeObject, object), mode, isPlain: true };
}

/** kubectl apply, unless the table of repairs says otherwise. */
function updateFor(
  subject: Subject,
  live: KubeObject,
  options: ApplyOptions,
  marks: Marks,
  document: ApplyWrite,
): Pick<WriteRequest, "before" | "write" | "after" | "merge"> {
  const { object, mode } = document;
  const { ref, formerMode } = subject;
  const keepsReplicas = Boolean(subject.observation?.isAutoscaled);
  const declaredBefore = previousOf(subject, live, mode.serverSide);
  const kept = declaredBefore && keepsReplicas ? withAt(declaredBefore, REPLICAS, undefined) : declaredBefore;
  const unmanaged = [...unmanagedPathsOf(subject, options), ...(keepsReplicas ? [REPLICAS_PATH] : [])];
  const rules = mergeRulesFor(subject, live, options, mode, unmanaged);
  const merge = intendedMerge(kept && mode.serverSide ? withoutNulls(kept) : kept, object, live, rules);

  const facts = {
    object,
    live,
    isServerSide: mode.serverSide,
    previous: declaredBefore,
    gaps: merge.gaps,
    keepsReplicas,
    isShared: isShared(marks),
    wasAppliedByHelm: subject.entry?.traits.wasAppliedByHelm,
  };
  const obstacles = repairsBy("recreate", facts);

  const holders = isShared(marks) ? holderWrites(live, marks) : [];
  const plain = { ...document, obstacles };
  const patch = (annotated: KubeObject): PatchWrite => ({
    verb: "patch",
    ref,
    fieldManager: managerOf(mode),
    patch: mergePatchBetween(live, withMarks(annotated, marks)),
    resourceVersion: resourceVersionOf(live),
    fieldValidation: mode.fieldValidation,
    obstacles,
  });
  if (!mode.serverSide) {
    if (needs("direct", facts)) {
      return { before: [], write: patch(withLastApplied(merge.merged, object)), after: [], merge };
    }
    const reminded =
      declaredBefore && needs("remind", facts)
        ? withLastApplied(live, withoutDroppedFields(withoutHolders(declaredBefore), live))
        : live;
    // The holders of a shared object write at the same moment, and would keep refusing each other.
    const write = { ...plain, live: reminded, resourceVersion: isShared(marks) ? undefined : resourceVersionOf(live) };
    return { before: holders, write, after: [], merge };
  }

  // A conflict with nothing but this resource's own earlier writes is none.
  const forceConflicts = mode.forceConflicts || (rules.hasOtherOwnEntries && !merge.isContested);
  const apply = { ...plain, mode: { ...mode, forceConflicts } };
  const partial = (fieldManager: string, part: KubeObject): Write => ({
    ...plain,
    object: part,
    mode: { serverSide: true, forceConflicts: false, fieldManager },
  });
  // A field stays while some manager holds it, and a manager that applies nothing gives its fields up.
  const replicas = withAt(stubOf(ref), REPLICAS, at(live, ...REPLICAS)) as KubeObject;
  const before = keepsReplicas ? [partial(HANDOVER_MANAGER, replicas)] : [];
  const isRenamed = formerMode?.serverSide && managerOf(formerMode) !== managerOf(mode);
  const after = isRenamed ? [partial(managerOf(formerMode), stubOf(ref))] : [];
  if (!needs("direct", facts) || (merge.isContested && !forceConflicts)) {
    // A hold that kubectl annotate has set is that manager's, and an apply that changed it would conflict.
    const held = holdersOf(live).length > 0 ? holderWrites(live, marks) : [];
    return { before: [...before, ...held], write: apply, after, merge };
  }
  const merged = isKind(ref, "secret") ? withoutLastApplied(merge.merged) : merge.merged;
  return {
    before,
    write: patch(merged),
    after: [{ ...apply, mode: { ...mode, forceConflicts: true } }, ...after],
    merge,
  };
}

function isShared({ holders = {} }: Marks): boolean {
  return Object.keys(holders).length > 1;
}

/**
 * The holds that the document of a shared object carries. A mark in it would go with the next holder's apply, so there
 * are none but those that a server-side apply has set, and would otherwise remove.
 */
function appliedHolds(live: KubeObject, { holders = {} }: Marks, mode: ApplyMode): Marks["holders"] {
  const applier = fieldOwnersOf(live).find(
    ({ manager, operation }) => operation === "Apply" && manager === managerOf(mode),
  );
  const isApplied = (id: string): boolean =>
    at(applier?.fields, "f:metadata", "f:annotations", `f:${HOLDER_PREFIX}${id}`) !== undefined;
  return Object.fromEntries(Object.entries(holders).filter(([id]) => mode.serverSide && isApplied(id)));
}

function withoutHolders(document: KubeObject): KubeObject {
  return withMarks(document, { ...marksOf(document), holders: {} });
}

/** Sets the holders' marks apart from the document. */
function holderWrites(live: KubeObject, { holders }: Marks): Write[] {
  return markWrites(live, { ...marksOf(live), holders });
}
