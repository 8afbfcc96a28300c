import { appIdOf } from "../applyset/parent.ts";
import type { DocumentWrite, Write } from "../cluster/cluster.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { countsAsAdopted, wasAdopted } from "../inventory/ownership.ts";
import { forServerSide, needsServerSide } from "../manifest/client-side.ts";
import { storedFormOf } from "../manifest/declared.ts";
import { pathsFor } from "../manifest/fields.ts";
import { type KubeObject, keyOf, type Ref, refOf } from "../manifest/identity.ts";
import { filledPathsOf, ignoresEverything, withLiveFields } from "../manifest/ignored.ts";
import { lastAppliedOf, type Marks, marksOf, withMarks } from "../manifest/marks.ts";
import type { Step } from "../manifest/path.ts";
import { keepingRestart } from "../manifest/restart.ts";
import { declaredPartOf } from "../manifest/server-fields.ts";
import type { ApplyOptions } from "./options.ts";

/** A document, the object that it stands for, and what was known of that. */
export interface Subject {
  object: KubeObject;
  ref: Ref;
  entry: InventoryEntry | undefined;
}

/** What is sent to bring one object to its declared state, whether to apply, to try or to diff it. */
export interface WriteRequest {
  /** Run first, so that the merge removes the fields that have left the content. */
  preparations: Write[];
  /** Undefined for an object that exists and is left to others. */
  write: DocumentWrite | undefined;
  marks: Marks;
  /** The object goes server-side without the user having asked. */
  isForcedServerSide: boolean;
}

export function requestFor(
  subject: Subject,
  live: KubeObject | undefined,
  options: ApplyOptions,
  marks = marksFor(subject.entry, live, options),
): WriteRequest {
  const write = documentWriteFor(subject, live, options, marks);
  const isForcedServerSide = write.mode.serverSide && !options.mode.serverSide;
  if (!live) return { preparations: [], write, marks, isForcedServerSide };
  if (ignoresEverything(unmanagedPathsOf(subject, options))) {
    return { preparations: [], write: undefined, marks, isForcedServerSide };
  }
  return { preparations: preparationsFor(subject, live, options, write), write, marks, isForcedServerSide };
}

/** The write that makes the object afresh. */
export function creationOf(subject: Subject, options: ApplyOptions): DocumentWrite {
  return documentWriteFor(subject, undefined, options, marksFor(subject.entry, undefined, options));
}

/** The fields that the user ignores, and those that controllers fill in. */
export function unmanagedPathsOf({ object, ref }: Subject, options: ApplyOptions): Step[][] {
  return [...pathsFor(options.ignoreFields, ref), ...filledPathsOf(object)];
}

function marksFor(entry: InventoryEntry | undefined, live: KubeObject | undefined, options: ApplyOptions): Marks {
  const { owner, app } = options;
  const wasApplyOnly = entry?.origin.type === "imported" && countsAsAdopted(entry.origin);
  return { owner, adopted: live ? wasAdopted(entry, live, owner) : wasApplyOnly, app: app && appIdOf(app) };
}

function documentWriteFor(
  subject: Subject,
  live: KubeObject | undefined,
  options: ApplyOptions,
  marks: Marks,
): DocumentWrite {
  let object = storedFormOf(subject.object, subject.ref.namespace);
  const paths = unmanagedPathsOf(subject, options);
  if (live && paths.length > 0) {
    // Leaving such a field out would delete it.
    object = withLiveFields(object, paths, declaredPartOf(live), lastAppliedOf(live) ?? priorDocumentOf(subject));
  }
  object = withMarks(keepingRestart(object, live), marks);
  const isForced = !options.mode.serverSide && (subject.entry?.traits.serverSide || needsServerSide(object, live));
  const mode = isForced ? { ...options.mode, serverSide: true, forceConflicts: true } : options.mode;
  return { verb: live ? "apply" : "create", object: mode.serverSide ? forServerSide(object) : object, mode };
}

function preparationsFor(subject: Subject, live: KubeObject, options: ApplyOptions, { mode }: DocumentWrite): Write[] {
  const [lastApplied, previous] = [lastAppliedOf(live), priorDocumentOf(subject)];
  // Without the annotation, kubectl would not know what was declared before.
  if (!mode.serverSide) return !lastApplied && previous ? [{ verb: "set-last-applied", object: previous }] : [];

  const isNewlyForced = !options.mode.serverSide && !subject.entry?.traits.serverSide;
  if (!isNewlyForced || !lastApplied || keyOf(refOf(lastApplied)) !== keyOf(subject.ref)) return [];
  // kubectl hands its client-side fields over by the annotation, which the server drops once the object is too large.
  const { object } = documentWriteFor({ ...subject, object: lastApplied }, live, options, marksOf(live));
  return [{ verb: "apply", object: forServerSide(object), mode }];
}

function priorDocumentOf({ entry, ref }: Subject): KubeObject | undefined {
  return entry?.document && storedFormOf(entry.document, ref.namespace);
}
