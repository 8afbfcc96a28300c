import type { ReleaseStatus } from "../helm/record.ts";
import { type App, appIdOf } from "../inventory/application.ts";
import { keyOf, type Ref } from "../kube/object/identity.ts";
import { isKind } from "../kube/object/kinds.ts";
import { decideAnnouncement } from "./additions.ts";
import { type Goal, isAmong, type PriorState } from "./desired.ts";
import { type Hook, hooksAt, runsToEnd } from "./hooks.ts";
import type { DesiredRelease } from "./release.ts";
import type { RemovalChange } from "./removals.ts";
import type { WriteChange } from "./writes.ts";

export interface RemovalStep {
  changes: RemovalChange[];
  /** The objects that stay. */
  declared: readonly Ref[];
  during: "update" | "destroy";
}

/** One step of an apply or a destroy. Each ends before the next starts. */
export type Step = { reason: string } & (
  | { type: "namespace"; name: string }
  /** `displaceable` go ahead of their turn if they hold a port or an address that one of `changes` asks for. */
  | { type: "write"; changes: WriteChange[]; displaceable: RemovalStep }
  | { type: "hooks"; event: string; hooks: Hook[] }
  /** Finds out which of these objects, which need no write, are gone by now. */
  | { type: "reread"; changes: WriteChange[] }
  | { type: "wait" }
  | ({ type: "remove" } & RemovalStep)
  /** Ends a create's provisional hold: on `anchor`, or else on each of the `others`. */
  | { type: "confirm"; anchor: Ref; others: readonly Ref[] }
  /** Leaves objects to the retry of a failed create. */
  | { type: "abandon"; refs: readonly Ref[] }
  /** Names the objects that an update adds in this resource's hold on others, or with none takes the names off. */
  | { type: "announce"; refs: readonly Ref[]; added?: Ref[] }
  /** Widens an application's parent to where members are about to be. */
  | { type: "widen parent"; app: App; members: readonly Ref[] }
  /** Narrows it to the members that exist. If the resource has left, it goes with the last of them. */
  | { type: "narrow parent"; app: App; hasLeft: boolean }
  | { type: "record"; status: ReleaseStatus }
  | { type: "reset progress" }
  | { type: "delete records" }
);

/** The steps of a create or an update, from its changes. */
export function stepsOfApply(
  { writes, removals }: { writes: WriteChange[]; removals: RemovalChange[] },
  goal: Goal,
  prior: PriorState,
): Step[] {
  const { options, release, staying } = goal;
  const { app } = options;
  const declared = [...writes.map(({ ref }) => ref), ...(staying ?? [])];
  const [pre = [], post = []] = release ? [hooksAt("pre", release), hooksAt("post", release)] : [];
  const isRevision = release !== undefined && release.action !== "repair";
  const isReplacedByHook = isAmong(pre.map(({ ref }) => ref));
  const [early, late] = partition(removals, ({ ref }) => isReplacedByHook(ref));
  const remove = (changes: RemovalChange[], reason: string): Step | false =>
    changes.length > 0 && { type: "remove", changes, declared, during: "update", reason };

  const services = late.filter(({ ref }) => isKind(ref, "service"));
  const displaceable: RemovalStep = { changes: services, declared, during: "update" };
  const write = (changes: WriteChange[], reason: string): Step[] =>
    inPhases(changes).map((phase) => ({ type: "write", changes: phase, displaceable, reason }));
  // The release's record and the application's parent need their namespace.
  const homes = [release?.namespace, app?.namespace].map((name) => `namespace/${name}`);
  const [namespaces, others] = partition(writes, ({ ref }) => homes.includes(keyOf(ref)));
  const [crds, objects] = partition(others, ({ isFromCrds }) => Boolean(isFromCrds));
  const unchanged = objects.filter(({ due }) => due === undefined);
  const former = prior.options.app;
  const announcement = decideAnnouncement({ writes, removals }, goal);
  // Once they may be gone, the objects that an earlier update named would cost each refresh a read.
  const outdated = writes.filter(({ ref, entry }) => entry?.traits.namesAdded && ref !== announcement?.on);

  const steps: (Step | false | undefined)[] = [
    announcement && {
      type: "announce",
      refs: [announcement.on],
      added: announcement.added,
      reason: "naming new objects",
    },
    release?.createsNamespace && { type: "namespace", name: release.namespace, reason: "create_namespace is set" },
    ...write(namespaces, "the namespace comes first"),
    app && writes.length > 0 && { type: "widen parent", app, members: declared, reason: "recording the application" },
    ...write(crds, "writing crds/"),
    isRevision && {
      type: "record",
      status: `pending-${release.action}` as ReleaseStatus,
      reason: "starting the revision",
    },
    !isRevision && release?.progress && { type: "reset progress", reason: "a destroy has been given up" },
    remove(early, "making room for hooks"),
    release && hookStep("pre", release, pre),
    mayChangeObjects(pre) && { type: "reread", changes: unchanged, reason: "a hook may have deleted objects" },
    ...write(objects, "writing"),
    { type: "wait", reason: "waiting until the objects are ready" },
    remove(late, "pruning"),
    late.length > 0 &&
      outdated.length > 0 && { type: "announce", refs: outdated.map(({ ref }) => ref), reason: "pruning" },
    release && hookStep("post", release, post),
    app && !staying && { type: "narrow parent", app, hasLeft: false, reason: "recording the application" },
    former &&
      !staying &&
      appIdOf(former) !== (app && appIdOf(app)) && {
        type: "narrow parent",
        app: former,
        hasLeft: true,
        reason: "leaving the application",
      },
    isRevision && { type: "record", status: "deployed", reason: "ending the revision" },
    ...confirmation(writes),
  ];
  return steps.filter((step) => step !== false && step !== undefined);
}

/** The steps that follow a failure. Each is tried, whatever becomes of the others. */
export function stepsOfFailure(writes: readonly WriteChange[], { release }: Goal): Step[] {
  const failure: Step = { type: "record", status: "failed", reason: "ending the revision" };
  return [...(release && release.action !== "repair" ? [failure] : []), ...confirmation(writes)];
}

/** The steps of a destroy. `spared` are left for the retry of a failed create, which declares `remaining`. */
export function stepsOfDestroy(
  removals: RemovalChange[],
  { spared, remaining }: { spared: readonly Ref[]; remaining: readonly Ref[] },
  { options: { app }, release }: Goal,
): Step[] {
  const steps: (Step | false | undefined)[] = [
    release && hookStep("pre", release, hooksAt("pre", release)),
    { type: "remove", changes: removals, declared: remaining, during: "destroy", reason: "deleting" },
    spared.length > 0 && { type: "abandon", refs: spared, reason: "handing objects over" },
    release && hookStep("post", release, hooksAt("post", release)),
    app && spared.length === 0 && { type: "narrow parent", app, hasLeft: true, reason: "leaving the application" },
    release && { type: "delete records", reason: "removing the release" },
  ];
  return steps.filter((step) => step !== false && step !== undefined);
}

/** The hooks that some steps will run, in order. */
export function hooksIn(steps: readonly Step[]): (Hook & { event: string })[] {
  return steps.flatMap((step) =>
    step.type === "hooks" ? step.hooks.flatMap((hook) => (hook.hasRun ? [] : { ...hook, event: step.event })) : [],
  );
}

/** Whether any of these hooks runs a program, which may do anything to the cluster. */
function mayChangeObjects(hooks: readonly Hook[]): boolean {
  return hooks.some(({ object }) => runsToEnd(object));
}

/** Groups changes by phase. Each phase must be complete before the next starts. */
export function inPhases<T extends { phase: number }>(changes: readonly T[]): T[][] {
  const phases: T[][] = [];
  for (const change of changes) {
    phases[change.phase] ??= [];
    phases[change.phase]?.push(change);
  }
  return phases.filter(Boolean);
}

function hookStep(moment: "pre" | "post", { action }: DesiredRelease, hooks: Hook[]): Step | false {
  const event = `${moment}-${action}`;
  return hooks.length > 0 && { type: "hooks", event, hooks, reason: `running the ${event} hooks` };
}

function confirmation(writes: readonly WriteChange[]): Step[] {
  const anchor = writes[0]?.confirmedOn;
  const others = writes.map(({ ref }) => ref).filter((ref) => ref !== anchor);
  return anchor ? [{ type: "confirm", anchor, others, reason: "confirming the create" }] : [];
}

function partition<T>(items: readonly T[], test: (item: T) => boolean): [T[], T[]] {
  return [items.filter(test), items.filter((item) => !test(item))];
}
