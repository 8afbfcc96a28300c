import type { ApplyOptions } from "../../changeset/options.ts";
import { ClusterError, hasCause } from "../../cluster/error.ts";
import { listSome, Problem, Problems } from "../../diagnostics.ts";
import { formatRef, type KubeObject, type Ref } from "../../kube/object/identity.ts";
import { namesOf, type ObjectWarnings } from "../../kube/object/warnings.ts";
import type { Readiness } from "../../kube/status/readiness.ts";
import { describeFailures } from "../failures.ts";
import type { Deadline } from "../operation.ts";
import { pause } from "../retry.ts";
import { explain } from "./explain.ts";

/** An apply, as far as a wait needs to know it. */
export interface Waiter extends Deadline {
  readonly warnings: ObjectWarnings;
  readonly options: Partial<Pick<ApplyOptions, "failAfterMs" | "waitFor">>;
}

/** `podCauses` says what is wrong with a workload's pods, for the lines of progress. */
type Verdict = Readiness & { podCauses?: readonly string[] };

/** As a `Check`, but it may ask the cluster, and remember earlier polls. */
export type Judge = (live: KubeObject | undefined) => Verdict | Promise<Verdict>;

export interface Awaited {
  ref: Ref;
  check: Judge;
  /** The object as it was just read, which saves the first poll. */
  live?: KubeObject;
  onReady?: (live: KubeObject | undefined) => void;
}

/** Slowing down this gradually, a wait ends little later than what it waits for. */
const POLLS_PER_PACE = 4;
const MOST_LOGGED = 20;

interface Laggard extends Awaited {
  reason: string;
  podCauses?: readonly string[];
  hasFailed?: boolean;
}

/** Polls until every check passes. Throws when one fails for good or time runs out, naming all that have not passed. */
export async function waitFor(deadline: Deadline, objects: readonly Awaited[], goal: string): Promise<void> {
  let laggards: Laggard[] = objects.map((object) => ({ ...object, reason: "it has not been read yet" }));
  let logged = "";
  for (let round = 0; ; round++) {
    const polled = await Promise.all(laggards.map((laggard) => poll(deadline, laggard, round === 0)));
    laggards = polled.filter((laggard) => laggard !== undefined);
    if (laggards.length === 0) return;
    const failed = laggards.filter(({ hasFailed }) => hasFailed);
    if (failed.length > 0) {
      // The others may be the cause, or be failing too.
      const others = laggards.filter(({ hasFailed }) => !hasFailed);
      throw new Problem(`${namesOf(failed)} failed`, await explain(deadline, [...failed, ...others]));
    }
    const progress = listSome(laggards.map(describeLaggard), MOST_LOGGED);
    if (progress !== logged) deadline.logProgress(`waiting until ${goal}`, progress);
    logged = progress;
    if (!(await pause(Math.floor(round / POLLS_PER_PACE), deadline.signal))) {
      const summary = `${namesOf(laggards)} is not ${goal}: ${deadline.describeEnd("waiting")}`;
      throw new Problem(summary, await explain(deadline, laggards));
    }
  }
}

function describeLaggard({ ref, reason, podCauses = [] }: Laggard): string {
  return `${formatRef(ref)} (${[reason, ...podCauses].join("; ")})`;
}

async function poll(deadline: Deadline, laggard: Laggard, isFirst: boolean): Promise<Laggard | undefined> {
  try {
    const live = (isFirst && laggard.live) || (await deadline.read(laggard.ref, laggard.live));
    const readiness = await laggard.check(live);
    if (readiness.state !== "ready") {
      const { state, reason, podCauses } = readiness;
      return { ...laggard, live, reason, podCauses, hasFailed: state === "failed" };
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
