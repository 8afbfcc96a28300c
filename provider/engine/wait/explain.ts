import { stripVTControlCharacters } from "node:util";
import { hasCause } from "../../cluster/error.ts";
import { listSome } from "../../diagnostics.ts";
import { linesOf, SecretFinder, secretValuesOf } from "../../kube/mask/secrets.ts";
import { formatRef, type KubeObject, keyOf, type Ref, refOf, uidOf } from "../../kube/object/identity.ts";
import { textAt } from "../../kube/object/json.ts";
import { isKind } from "../../kube/object/kinds.ts";
import { configUsedBy, hasPods } from "../../kube/object/workload.ts";
import { byCause, lastSeenAt, type Trouble } from "../../kube/status/pod-trouble.ts";
import { conditionOf } from "../../kube/status/readiness.ts";
import { Cancellation } from "../cancellation.ts";
import type { Deadline } from "../operation.ts";
import { listEvents, type Reading, surveyPods } from "./pods.ts";

const TIMEOUT_MS = 10_000;
const INTERRUPTED_TIMEOUT_MS = 500;
const MOST = { workloads: 10, causes: 5, events: 5, logLines: 10, lineLength: 1000 };

interface Unready {
  ref: Ref;
  live?: KubeObject;
  reason: string;
}

/** Why each object is not ready: its reason, its warning events, and what is wrong with its pods. */
export async function explain(deadline: Deadline, objects: readonly Unready[]): Promise<string> {
  // The wait's own time may be up.
  const patience = new Cancellation(AbortSignal.timeout(deadline.isInterrupted ? INTERRUPTED_TIMEOUT_MS : TIMEOUT_MS));
  const reading: Reading = { cluster: deadline.cluster, race: (read) => patience.race(read) };
  const namespaces = new Set(objects.flatMap(({ live, ref }) => (live ? ref.namespace : [])));
  const lists = await Promise.all([...namespaces].map((namespace) => listEvents(reading, namespace, "type=Warning")));
  const events = lists.flat().sort((a, b) => lastSeenAt(a) - lastSeenAt(b));

  const workloads = objects.filter(({ live }) => live && hasPods(live)).slice(0, MOST.workloads);
  const sections = objects.map(async (object) => {
    const { ref, live, reason } = object;
    const pods = live && workloads.includes(object) ? await explainPods(reading, live, events) : [];
    return [`${formatRef(ref)}: ${reason}`, ...indent([...(live ? warningsAbout(live, events) : []), ...pods])];
  });
  return (await Promise.all(sections)).flat().join("\n");
}

async function explainPods(reading: Reading, workload: KubeObject, events: KubeObject[]): Promise<string[]> {
  // The events of a quota's or an admission's refusal are the ReplicaSet's, but the Deployment repeats them here.
  const refusal = textAt(conditionOf(workload, "ReplicaFailure"), "message");
  const lines = refusal ? [`Pods cannot be created: ${refusal}`] : [];
  try {
    const { troubles, blockers, isGuess } = await surveyPods(reading, workload);
    const groups = byCause(troubles);
    const shown = groups
      .slice(0, MOST.causes)
      .map((group) => explainGroup(reading, group, isKind(workload, "pod") ? [] : events));
    lines.push(...(await Promise.all(shown)).flat());
    if (groups.length > MOST.causes) lines.push(`And ${groups.length - MOST.causes} more causes.`);
    if (isGuess) lines.push("Its ReplicaSets may not be listed, so these pods were chosen by their images.");
    return [...lines, ...adviceOn(blockers)];
  } catch (error) {
    return [...lines, `Its pods ${whyNotRead(error)}.`];
  }
}

async function explainGroup(reading: Reading, group: Trouble[], events: KubeObject[]): Promise<string[]> {
  const trouble = group[0] as Trouble;
  const { pod, cause, message } = trouble;
  const names = group.map((one) => one.pod.metadata.name);
  const quote = await quoterFor(reading, pod);
  const details = [
    ...quote(message),
    ...warningsAbout(pod, events).flatMap(quote),
    ...(await logOf(reading, trouble, quote)),
  ];
  return [`${names.length > 1 ? "Pods" : "Pod"} ${listSome(names)}: ${cause}`, ...indent(details)];
}

async function logOf(reading: Reading, { pod, log }: Trouble, quote: (text: string) => string[]): Promise<string[]> {
  if (log === undefined) return [];
  try {
    const lines = quote(await reading.race(reading.cluster.readLog(refOf(pod), { ...log, tailLines: MOST.logLines })));
    return lines.length > 0 ? [`Log of ${pod.metadata.name}:`, ...lines.map((line) => `| ${line}`)] : [];
  } catch (error) {
    return [`Its log ${whyNotRead(error)}.`];
  }
}

/** Turns what a pod said into lines, without the values of the Secrets that it uses, whoever declares those. */
async function quoterFor(reading: Reading, pod: KubeObject): Promise<(text?: string) => string[]> {
  const refs = configUsedBy(pod, refOf(pod).namespace).filter((ref) => isKind(ref, "secret"));
  const reads = [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()].map((ref) =>
    reading.race(reading.cluster.get(ref)).catch(() => undefined),
  );
  const values = (await Promise.all(reads)).flatMap((secret) => secretValuesOf(secret ?? null));
  const finder = new SecretFinder([...values, ...linesOf(values)], [], formatRef(refOf(pod)));
  return (text = "") =>
    finder
      .redact(stripVTControlCharacters(text))
      .split(/[\r\n]+/)
      .filter((line) => line.trim() !== "")
      .slice(-MOST.logLines)
      // Cutting a line short could cut a masked value in two, and leave a half that is not recognised.
      .map((line) => (line.length > MOST.lineLength ? `(a line of ${line.length} characters)` : line));
}

function adviceOn(blockers: readonly Trouble[]): string[] {
  const [first] = blockers;
  if (first === undefined) return [];
  const names = new Set(blockers.map(({ pod }) => pod.metadata.name));
  return [
    "A StatefulSet replaces no pod while one of an earlier revision is not ready. To let it go on, run:",
    `  kubectl delete pod ${[...names].join(" ")} --namespace ${refOf(first.pod).namespace}`,
  ];
}

function warningsAbout(live: KubeObject, events: readonly KubeObject[]): string[] {
  const isAbout = (event: KubeObject): boolean => {
    const subject = (field: string): string | undefined => textAt(event, "involvedObject", field);
    if (subject("uid")) return subject("uid") === uidOf(live);
    return subject("kind") === live.kind && subject("name") === live.metadata.name;
  };
  const latest = events.filter(isAbout).slice(-MOST.events);
  return latest.map((event) => `Warning ${textAt(event, "reason")}: ${textAt(event, "message")}`);
}

function whyNotRead(error: unknown): string {
  return hasCause(error, "forbidden") ? "may not be read with these credentials" : "could not be read";
}

function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
