import type { ApplyMode } from "../cluster/mode.ts";
import { Problem } from "../diagnostics.ts";
import { type InventoryEntry, isImported, isMissing, unfinishedWorkOf } from "../inventory/entry.ts";
import { isOwned } from "../inventory/ownership.ts";
import { formatRef, isTerminating, type KubeObject, type Ref } from "../kube/object/identity.ts";
import { isKind, JOB } from "../kube/object/kinds.ts";
import { helmReleaseOf, marksOf } from "../kube/object/marks.ts";
import { readinessOf } from "../kube/status/readiness.ts";
import { isProvisional, type Ownership, requireAccess } from "./access.ts";
import { mayBeRecreated, type PrunedFields, requireRecreateConsent, requireSchemaConsent } from "./consent.ts";
import { type DesiredObject, declaresSame } from "./desired.ts";
import { isSucceededBy } from "./marks.ts";
import { type ApplyOptions, waitRuleFor } from "./options.ts";

/** What the cluster has just said about one object. */
export interface Observation extends Ownership {
  live: KubeObject | undefined;
  /** The server's refusal of the update, if it was for immutable fields alone. */
  immutable?: string;
  /** This very apply has written it. */
  wasJustWritten?: boolean;
  /** The server has accepted the write in a dry run. */
  isTried?: boolean;
  /** Its replica count is leaving the document, and an autoscaler sets it. */
  isAutoscaled?: boolean;
  /** Of a CRD whose schema is to keep less than it does. */
  prunedFields?: PrunedFields;
}

/** A declared object beside what the inventory knew of it. Nothing in it depends on the live object. */
export interface Intent extends DesiredObject {
  entry: InventoryEntry | undefined;
  phase: number;
  /** Why it must be written, or undefined if it need not be. */
  due: string | undefined;
  isDocumentChanged: boolean;
  /** The marks, the apply mode or the reverted managers change, which no document shows. */
  areOptionsChanged: boolean;
  /** Its `wait_for` entry is new, so it is waited for even if it is not written. */
  isWaitChanged: boolean;
  /** How it was last applied, if that changes now. */
  formerMode: ApplyMode | undefined;
  /** An autoscaler in the same content targets it. */
  hasDeclaredAutoscaler: boolean;
  /** See `Subject`. */
  confirmedOn?: Ref;
  /** It is new to the resource, and the planned values lack it. */
  isUnplanned?: boolean;
}

export interface WriteChange extends Intent {
  /** "leave" writes no more than this resource's mark. */
  action: "none" | "create" | "update" | "adopt" | "recreate" | "leave";
  reason: string;
  /** Undefined if the object has not been read. */
  observation: Observation | undefined;
}

type Comparison = Omit<Intent, "due" | "entry"> & { entry: InventoryEntry; options: ApplyOptions };

/** Why an object that has an entry must be written. The first match is the reason. */
const DUE: readonly [reason: string, applies: (comparison: Comparison) => boolean][] = [
  ["it is missing", ({ entry }) => isMissing(entry)],
  ["it has not been written since it was imported", ({ entry }) => isImported(entry)],
  ["its document changes", ({ isDocumentChanged }) => isDocumentChanged],
  ["Helm has applied another document", ({ entry }) => entry.helmDocument !== undefined],
  ["it was changed outside Terraform", ({ entry }) => entry.status.state === "drifted"],
  ["the last apply did not finish with it", ({ entry }) => unfinishedWorkOf(entry) !== undefined],
  ["the options with which it is written change", ({ areOptionsChanged }) => areOptionsChanged],
  [
    "it stops being another's",
    ({ entry, isFromCrds, options }) => Boolean(entry.traits.isGuest && (options.takeOwnership || !isFromCrds)),
  ],
  // A field that is no longer ignored, for one.
  ["the plan shows it differently", ({ entry, shown }) => entry.shown !== shown],
];

interface Facts extends Intent, Observation {
  isGone: boolean;
  options: ApplyOptions;
}

interface Rule {
  when: (facts: Facts) => unknown;
  action: WriteChange["action"];
  /** Default: why it is due. */
  reason?: string;
  /** Throws if the action is not allowed. */
  require?: (facts: Facts & { live: KubeObject }) => void;
}

/** What to do with a declared object. The first match decides, and the default is an update. */
const RULES: readonly Rule[] = [
  { when: ({ due }) => due === undefined, action: "none", reason: "nothing changes" },
  { when: hasExpired, action: "none", reason: "it has finished, and the cluster has removed it" },
  { when: ({ isGone }) => isGone, action: "create" },
  { when: ({ live }) => live && isTerminating(live), action: "create", reason: "someone is deleting it" },
  { when: isOthersCrd, action: "leave", reason: "someone else has installed it" },
  { when: isFailedJob, action: "recreate", reason: "its last run failed", require: requireAccess },
  {
    when: ({ immutable }) => immutable,
    action: "recreate",
    reason: "an immutable field changes",
    require: (facts) => {
      requireAccess(facts);
      requirePlanned(facts);
      requireRecreateConsent(facts.ref, facts.entry, facts.live, facts.options, facts.immutable ?? "");
    },
  },
  {
    when: ({ entry, live, options }) => live && !isOwned(entry, live, options),
    action: "adopt",
    reason: "it exists, and is not this resource's",
    require: requireUpdate,
  },
];
const UPDATE: Rule = { when: () => true, action: "update", require: requireUpdate };

export function intentFor(
  desired: DesiredObject,
  known: Pick<Intent, "entry" | "phase" | "hasDeclaredAutoscaler" | "confirmedOn" | "isUnplanned">,
  before: ApplyOptions,
  options: ApplyOptions,
): Intent {
  const { ref, object } = desired;
  const { entry } = known;
  const isModeChanged =
    before.mode.serverSide !== options.mode.serverSide || before.mode.fieldManager !== options.mode.fieldManager;
  const comparison = {
    ...desired,
    ...known,
    formerMode: isModeChanged ? before.mode : undefined,
    isDocumentChanged: !declaresSame(entry?.document, object, ref, options.ignoreFields),
    areOptionsChanged: isModeChanged || writtenOptionsOf(before) !== writtenOptionsOf(options),
    isWaitChanged: waitRuleFor(before, ref)?.expression !== waitRuleFor(options, ref)?.expression,
  };
  const due = entry ? DUE.find(([, applies]) => applies({ ...comparison, entry, options }))?.[0] : "it is new";
  return { ...comparison, entry, due };
}

export function decideWrite(intent: Intent, observation: Observation | undefined, options: ApplyOptions): WriteChange {
  const live = observation?.live;
  const isGone = observation ? live === undefined : intent.entry === undefined || isMissing(intent.entry);
  const facts = { ...intent, ...observation, live, isGone, options };
  const rule = RULES.find(({ when }) => when(facts)) ?? UPDATE;
  if (live) rule.require?.({ ...facts, live });
  return { ...intent, action: rule.action, reason: rule.reason ?? intent.due ?? "", observation };
}

function requireUpdate(facts: Facts & { live: KubeObject }): void {
  requireAccess(facts);
  requireSchemaConsent(facts.ref, facts.prunedFields, facts.options.deletion);
}

/** The apply cannot tell whether the plan has warned of an object that only the cluster makes a chart render. */
function requirePlanned({ ref, isUnplanned, immutable }: Facts): void {
  if (!isUnplanned) return;
  throw new Problem(
    `${formatRef(ref)}: an immutable field would change`,
    `${immutable}\n\nThe chart renders it only against the cluster, so a plan cannot show that it would be recreated. Delete it yourself, or list it in exclude.`,
  );
}

function writtenOptionsOf({ app, revertManagers }: ApplyOptions): string {
  return JSON.stringify([app?.name, app?.namespace, revertManagers.map(String)]);
}

/** An object that needed no write, after hooks have run. Some delete one so that it is made anew. */
export function dueIfGone(change: WriteChange, live: KubeObject | undefined): WriteChange {
  const isGone = live === undefined || isTerminating(live);
  return isGone ? { ...change, action: "create", due: "a hook has deleted it" } : change;
}

/** Whether the apply may delete the object and create it again. It follows from the state alone, so a plan can say so. */
export function mayRecreate({ ref, entry, due }: Intent, { deletion }: ApplyOptions): boolean {
  const mayHaveFailed = isKind(ref, JOB) && entry !== undefined && unfinishedWorkOf(entry) !== undefined;
  return due !== undefined && (mayHaveFailed || mayBeRecreated(ref, entry, deletion));
}

/** A CRD in crds/ is upgraded only by the chart that created or imported it. */
function isOthersCrd({ isFromCrds, entry, live, options }: Facts): boolean {
  if (!isFromCrds || !live || options.takeOwnership) return false;
  const { holders = {} } = marksOf(live);
  const keepers = Object.keys(holders).filter((id) => !holders[id]?.isGuest);
  if (keepers.some((id) => id === options.owner || isSucceededBy(options, live, id))) return false;
  const isUnmarkedOwn = options.takesUnmarkedCrds && keepers.length === 0 && helmReleaseOf(live) === undefined;
  return entry?.traits.isGuest === true || !(isUnmarkedOwn || isOwned(entry, live, options));
}

function hasExpired({ isGone, entry, isDocumentChanged }: Facts): boolean {
  return isGone && Boolean(entry?.traits.expires && !unfinishedWorkOf(entry)) && !isDocumentChanged;
}

function isFailedJob({ ref, entry, live, wasJustWritten, isResumed, options }: Facts): boolean {
  // A Job that this apply has started, and that fails at once, is not started again.
  if (!live || !isKind(ref, JOB) || wasJustWritten || readinessOf(live).state !== "failed") return false;
  const { adopted } = marksOf(live);
  const wasLeftUnfinished = entry
    ? unfinishedWorkOf(entry) && isOwned(entry, live, options)
    : isResumed || isProvisional(live);
  return Boolean(wasLeftUnfinished) && !adopted;
}
