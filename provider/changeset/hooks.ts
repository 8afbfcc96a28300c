import { Problem } from "../diagnostics.ts";
import { hasDeletePolicy, hooksFor, isHook } from "../helm/hooks.ts";
import { formatRef, isTerminating, type KubeObject, labelOf, type Ref } from "../kube/object/identity.ts";
import { textAt } from "../kube/object/json.ts";
import { CRD, isKind, JOB } from "../kube/object/kinds.ts";
import { holdersOf, type Marks, marksOf } from "../kube/object/marks.ts";
import { selectableRefOf } from "../kube/object/namespace.ts";
import { failed, READY, waiting } from "../kube/status/readiness.ts";
import { type Check, checkReady } from "../kube/status/wait-for.ts";
import { contentsOf, needsPruneConsent } from "./consent.ts";
import type { ApplyOptions } from "./options.ts";
import { type DesiredRelease, formatRelease } from "./release.ts";

/** An object that is made at one moment of a release, and is in no inventory. */
export interface Hook {
  object: KubeObject;
  ref: Ref;
  /** Its place among the hooks of its event. */
  position: number;
  /** Its mark, which tells the object of this run from that of any other. */
  mark: { release: string; run: string };
  /** It has succeeded in the attempt that this apply takes up. */
  hasRun: boolean;
}

/** What the cluster has just said about a hook's object. */
export interface HookObservation {
  live: KubeObject | undefined;
  /** This process has tried to make it already. */
  isRepeat: boolean;
  /** A hook of another release made it, and that release is gone. */
  isOrphan?: boolean;
}

export interface HookChange {
  /** "follow" waits for what is there, and "leave" goes on without the hook. */
  action: "create" | "replace" | "update" | "follow" | "leave";
  reason: string;
}

type Facts = Hook & HookObservation & { live: KubeObject; options: ApplyOptions };

/** What to do if a hook's name is taken. The first match decides, and the default is an update. */
const RULES: readonly [action: HookChange["action"], reason: string, applies: (facts: Facts) => unknown][] = [
  ["replace", "someone is deleting it", ({ live }) => isTerminating(live)],
  ["replace", "its last run failed", (facts) => isOfRun(facts, facts.live) && !facts.isRepeat && hasFailed(facts)],
  ["follow", "this run has made it", (facts) => isOfRun(facts, facts.live)],
  ["leave", "a resource of this provider holds it", ({ live }) => holdersOf(live).length > 0],
  ["leave", "no hook of this release made it", (facts) => !isLeftover(facts) && !facts.options.takeOwnership],
  ["update", "it is a CRD", ({ ref }) => isKind(ref, CRD)],
  ["update", "it holds stored data", ({ ref, options }) => needsPruneConsent(ref, options.deletion)],
  ["replace", "its policy is before-hook-creation", ({ object }) => hasDeletePolicy(object, "before-hook-creation")],
  // A Job that was only updated would pass without running.
  ["replace", "it is to run again", ({ object }) => runsToEnd(object)],
];

/** The hooks of one moment of a release, in order. */
export function hooksAt(moment: "pre" | "post", release: DesiredRelease): Hook[] {
  const { action, namespace, progress } = release;
  if (action === "repair" || action === "rollback") return [];
  const event = `${moment}-${action}` as const;
  const isPast = moment === "pre" && progress?.event === `post-${action}`;
  const count = progress?.event === event ? progress.count : 0;
  return (isPast ? [] : hooksFor(event, release.hooks)).map((object, position) => ({
    object,
    ref: selectableRefOf(object, namespace),
    position,
    mark: { release: formatRelease(release), run: `${release.run}/${event}/${position}` },
    // What only supports the others is made again: it may have been cleaned up since.
    hasRun: position < count && runsToEnd(object),
  }));
}

export function decideHook(hook: Hook, observation: HookObservation, options: ApplyOptions): HookChange {
  const { live } = observation;
  if (live === undefined) return { action: "create", reason: "it is new" };
  const facts = { ...hook, ...observation, live, options };
  const [action = "update", reason = "an earlier run has left it"] = RULES.find((rule) => rule[2](facts)) ?? [];
  if (action !== "leave" || !runsToEnd(hook.object)) return { action, reason };
  throw new Problem(`${formatRef(hook.ref)} cannot run`, `An object of that name exists, and ${reason}.`);
}

/** The marks that a hook's write sets. Stored data that was there before gets no token, so no policy deletes it. */
export function marksOfHook({ ref, mark }: Hook, { action }: HookChange, options: ApplyOptions): Marks {
  const isSpared = action === "update" && needsPruneConsent(ref, options.deletion);
  return { hook: isSpared ? { release: mark.release } : mark };
}

/** Whether a hook's policy deletes its object after an outcome. No policy deletes a CRD. */
export function goesAfter({ object, ref }: Hook, outcome: "hook-succeeded" | "hook-failed"): boolean {
  return hasDeletePolicy(object, outcome) && !isKind(ref, CRD);
}

/** Whether this very run of the hook made the object. Nothing else is deleted after a hook has run. */
export function isOfRun({ mark }: Hook, live: KubeObject): boolean {
  const { hook } = marksOf(live);
  return hook?.release === mark.release && hook.run === mark.run && holdersOf(live).length === 0;
}

export function runsToEnd(object: KubeObject): boolean {
  return isKind(object, JOB) || isKind(object, "pod");
}

/** What a hook's object must pass before the next hook starts. */
export function checkOfHook({ object }: Hook): Check | undefined {
  if (isKind(object, "pod")) return checkPodEnded;
  return isKind(object, JOB) || isKind(object, CRD) ? checkReady : undefined;
}

function hasFailed(facts: Facts): boolean {
  return runsToEnd(facts.object) && checkOfHook(facts)?.(facts.live).state === "failed";
}

function isLeftover({ live, mark, isOrphan, ref }: Facts): boolean {
  const { hook } = marksOf(live);
  if (hook) return hook.release === mark.release || (isOrphan === true && !contentsOf(ref));
  // Helm leaves no mark of the release on a hook, but most charts label theirs.
  const instance = labelOf(live, "app.kubernetes.io/instance") ?? labelOf(live, "release");
  return isHook(live) && (instance === undefined || mark.release.endsWith(`/${instance}`));
}

const checkPodEnded: Check = (live) => {
  const phase = textAt(live, "status", "phase") ?? "missing";
  if (phase === "Failed") return failed(textAt(live, "status", "message") ?? "its phase is Failed");
  return phase === "Succeeded" ? READY : waiting(`its phase is ${phase}`);
};
