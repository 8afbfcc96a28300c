import { ClusterError, hasCause } from "../cluster/error.ts";
import { forgetKindsUnlessServed } from "../cluster/locate.ts";
import { Problem, Problems } from "../diagnostics.ts";
import { formatRef, type KubeObject, type Ref, uidOf } from "../manifest/identity.ts";
import { textAt } from "../manifest/json.ts";
import type { Check } from "../manifest/wait-for.ts";
import { namesOf } from "../manifest/warnings.ts";
import { Cancellation } from "./cancellation.ts";
import { describeFailures } from "./failures.ts";
import type { Deadline } from "./operation.ts";
import { pause } from "./retry.ts";

const EVENTS = { apiVersion: "v1", kind: "Event", plural: "events", names: [], verbs: [], isNamespaced: true };
const EVENTS_SHOWN = 5;
const EVENTS_TIMEOUT_MS = 3000;

export interface Awaited {
  ref: Ref;
  check: Check;
  /** The object as it was just read, which saves the first poll. */
  live?: KubeObject;
  onReady?: (live: KubeObject | undefined) => void;
}

interface Laggard extends Awaited {
  reason: string;
  hasFailed?: boolean;
}

/** Polls until every check passes. Throws when one fails for good or time runs out, naming all that have not passed. */
export async function waitFor(deadline: Deadline, objects: readonly Awaited[], goal: string): Promise<void> {
  let laggards: Laggard[] = objects.map((object) => ({ ...object, reason: "it has not been read yet" }));
  for (let round = 0; ; round++) {
    const polled = await Promise.all(laggards.map((laggard) => poll(deadline, laggard, round === 0)));
    laggards = polled.filter((laggard) => laggard !== undefined);
    if (laggards.length === 0) return;
    const failed = laggards.filter(({ hasFailed }) => hasFailed);
    if (failed.length > 0) throw new Problem(`${namesOf(failed)} failed`, await explain(deadline, failed));
    if (!(await pause(round, deadline.signal))) {
      const summary = `${namesOf(laggards)} is not ${goal}: ${deadline.describeEnd("waiting")}`;
      throw new Problem(summary, await explain(deadline, laggards));
    }
  }
}

async function poll(deadline: Deadline, laggard: Laggard, isFirst: boolean): Promise<Laggard | undefined> {
  try {
    const live = (isFirst && laggard.live) || (await deadline.read(laggard.ref));
    // Its kind may be on its way too.
    if (live === undefined) await forgetKindsUnlessServed(deadline.cluster, laggard.ref);
    const readiness = laggard.check(live);
    if (readiness.state !== "ready") {
      return { ...laggard, live, reason: readiness.reason, hasFailed: readiness.state === "failed" };
    }
    laggard.onReady?.(live);
    return undefined;
  } catch (error) {
    if (hasCause(error, "cancelled")) return laggard;
    if (hasCause(error, "unreachable", "unavailable", "webhook down")) return { ...laggard, reason: error.detail };
    throw error instanceof ClusterError
      ? new Problems(describeFailures([{ ...laggard, error }], "read failed"))
      : error;
  }
}

async function explain(deadline: Deadline, laggards: Laggard[]): Promise<string> {
  const patience = new Cancellation(AbortSignal.timeout(deadline.isInterrupted ? 500 : EVENTS_TIMEOUT_MS));
  const namespaces = new Set(laggards.flatMap(({ live, ref }) => (live ? ref.namespace || "default" : [])));
  const lists = [...namespaces].map((namespace) => {
    const list = deadline.cluster.list(EVENTS, namespace, { fieldSelector: "type=Warning" });
    // Events only help to explain, and reading them may be forbidden.
    return patience.race(list).catch(() => []);
  });
  const timeOf = (event: KubeObject): string => textAt(event, "lastTimestamp") ?? textAt(event, "eventTime") ?? "";
  const events = (await Promise.all(lists)).flat().sort((a, b) => timeOf(a).localeCompare(timeOf(b)));

  return laggards
    .flatMap(({ ref, live, reason }) => [
      `${formatRef(ref)}: ${reason}`,
      ...events
        .filter((event) => live && isAbout(event, live))
        .slice(-EVENTS_SHOWN)
        .map((event) => `  Warning ${textAt(event, "reason")}: ${textAt(event, "message")}`),
    ])
    .join("\n");
}

function isAbout(event: KubeObject, live: KubeObject): boolean {
  const subject = (field: string): string | undefined => textAt(event, "involvedObject", field);
  if (subject("uid")) return subject("uid") === uidOf(live);
  return subject("kind") === live.kind && subject("name") === live.metadata.name;
}
