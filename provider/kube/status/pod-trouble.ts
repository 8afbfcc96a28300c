import { isTerminating, type KubeObject } from "../object/identity.ts";
import { at, type Json, listAt, textAt } from "../object/json.ts";
import { conditionOf } from "./readiness.ts";

/**
 * - hopeless: nothing but another template can cure it.
 * - stuck: it cannot be scheduled, start or stay up, though it keeps trying.
 * - unpulled: a pull has failed. The status says so until another has ended, so only its events can tell if one is under way.
 * - restarted: it runs, and has crashed before.
 * - starting: the kubelet is at work on it. Only its events can tell whether that fails.
 * - unready: it runs, and may only be slow.
 * - ended: the pod has failed, and its controller decides what follows.
 */
export type Outlook = "hopeless" | "stuck" | "unpulled" | "restarted" | "starting" | "unready" | "ended";

/** One reason why a pod is not ready. */
export interface Trouble {
  pod: KubeObject;
  outlook: Outlook;
  /** "container web: CrashLoopBackOff, after Error with exit code 1". Pods with one cause have the same. */
  cause: string;
  /** The words of the kubelet, the scheduler or the container itself. */
  message?: string;
  /** Set if the container has printed something that may explain it. */
  log?: { container: string; previous: boolean };
}

/** By the reason for which a container waits. Any other is "stuck". */
const WAITING: Record<string, Outlook> = {
  InvalidImageName: "hopeless",
  ErrImagePull: "unpulled",
  ImagePullBackOff: "unpulled",
  ContainerCreating: "starting",
  PodInitializing: "starting",
};

/** The reasons of the events which show that a pod has got past what held it up. */
const PROGRESS = ["SuccessfulAttachVolume", "Pulling", "Pulled", "Created", "Started"];

export function troublesOf(pod: KubeObject): Trouble[] {
  const phase = textAt(pod, "status", "phase");
  if (isTerminating(pod) || phase === "Succeeded" || textAt(conditionOf(pod, "Ready"), "status") === "True") return [];
  const scheduled = conditionOf(pod, "PodScheduled");
  if (textAt(scheduled, "status") === "False") {
    const cause = textAt(scheduled, "reason") ?? "Unschedulable";
    return [
      { pod, outlook: cause === "Unschedulable" ? "stuck" : "unready", cause, message: textAt(scheduled, "message") },
    ];
  }

  const troublesIn = (field: string, label: string): Trouble[] =>
    listAt(pod, "status", field).flatMap((status) => containerTrouble(pod, status, label) ?? []);
  const all = [
    ...troublesIn("initContainerStatuses", "init container"),
    ...troublesIn("containerStatuses", "container"),
  ];
  // Containers that wait for their turn add nothing to the one that holds them up.
  const telling = all.filter(({ outlook }) => outlook !== "starting");
  if (phase !== "Failed") return telling.length > 0 ? telling : all.slice(0, 1);

  // An eviction, for one, is the pod's own failure and kills the containers.
  const reason = textAt(pod, "status", "reason");
  const own = { pod, cause: reason ?? "Failed", message: textAt(pod, "status", "message") };
  return (reason || telling.length === 0 ? [own] : telling).map((trouble) => ({ ...trouble, outlook: "ended" }));
}

/** Whether a trouble counts towards `fail_after`. Time goes on while the pod is "retrying", but that attempt may succeed. */
export function trendOf({ outlook }: Trouble, events: readonly KubeObject[]): "failing" | "retrying" | "none" {
  if (outlook === "stuck") return "failing";
  if (outlook === "restarted") return "retrying";
  const warnings = events.filter(({ type, reason }) => type === "Warning" && reason !== "FailedScheduling");
  const latest = (some: readonly KubeObject[]): number => Math.max(0, ...some.map(lastSeenAt));
  const progressAt = latest(events.filter(({ reason }) => PROGRESS.includes(String(reason))));
  if (outlook === "unpulled") {
    return latest(events.filter(({ reason }) => reason === "Pulling")) > latest(warnings) ? "retrying" : "failing";
  }
  if (outlook !== "starting") return "none";
  // An event stays for an hour after its cause has passed. The kubelet repeats it for as long as the cause lasts.
  const current = warnings.filter((event) => progressAt === 0 || lastSeenAt(event) > progressAt);
  const repeats = (event: KubeObject): boolean =>
    Number(at(event, "series", "count") ?? event.count) > 1 ||
    current.some((other) => other !== event && other.reason === event.reason && lastSeenAt(other) > lastSeenAt(event));
  return current.some(repeats) ? "failing" : "none";
}

export function needsEvents({ outlook }: Trouble): boolean {
  return outlook === "starting" || outlook === "unpulled";
}

/** In milliseconds, by the clock of whoever reported the event. */
export function lastSeenAt(event: KubeObject): number {
  const time = at(event, "series", "lastObservedTime") ?? event.lastTimestamp ?? event.eventTime;
  return Date.parse(String(time ?? at(event, "metadata", "creationTimestamp"))) || 0;
}

/** Troubles with one cause, the largest group first. */
export function byCause(troubles: readonly Trouble[]): Trouble[][] {
  const groups = new Map<string, Trouble[]>();
  for (const trouble of troubles) {
    // What a container says as it ends often holds a time, which would give each pod a group of its own.
    const words = trouble.log ? "" : trouble.message?.replaceAll(trouble.pod.metadata.name, "");
    const key = `${trouble.cause}\n${words}`;
    groups.set(key, [...(groups.get(key) ?? []), trouble]);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

function containerTrouble(pod: KubeObject, status: Json, label: string): Trouble | undefined {
  const container = textAt(status, "name") ?? "";
  const [waiting, ended] = [at(status, "state", "waiting"), at(status, "state", "terminated")];
  const lastEnded = at(status, "lastState", "terminated");
  const reason = textAt(waiting, "reason") ?? "ContainerCreating";
  const trouble = (outlook: Outlook, what: string, source?: Json, previous?: boolean): Trouble => ({
    pod,
    outlook,
    cause: `${label} ${container}: ${what}`,
    message: textAt(source, "message"),
    log: previous === undefined ? undefined : { container, previous },
  });

  if (ended) return at(ended, "exitCode") === 0 ? undefined : trouble("stuck", describeExit(ended), ended, false);
  if (waiting && reason === "CrashLoopBackOff" && lastEnded) {
    return trouble("stuck", `${reason}, after ${describeExit(lastEnded)}`, lastEnded, true);
  }
  if (waiting) return trouble(WAITING[reason] ?? "stuck", reason, waiting);
  if (at(status, "ready") === true) return undefined;
  if (lastEnded) return trouble("restarted", `restarted, after ${describeExit(lastEnded)}`, lastEnded, true);
  // A node may have forgotten how the last run ended.
  return trouble(
    Number(at(status, "restartCount")) > 0 ? "restarted" : "unready",
    "running, but not ready",
    undefined,
    false,
  );
}

function describeExit(terminated: Json): string {
  return `${textAt(terminated, "reason") ?? "Error"} with exit code ${at(terminated, "exitCode")}`;
}
