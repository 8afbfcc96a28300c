import { ClusterError, hasCause } from "../cluster/error.ts";
import type { KubeObject } from "../manifest/identity.ts";
import { describeEnding, type ProgramResult, succeeded } from "../system/program.ts";
import { failureFrom, splitMessages } from "./failure.ts";
import { indexNamedIn } from "./files.ts";
import { findPrinted } from "./printed.ts";

/** Undefined is success. "unclear" means that the output does not say, and the object must run in a smaller batch. */
export type Outcome = ClusterError | "unclear" | undefined;

/** As kubectl and the server start a refusal: `The Job "a" is invalid`, or `Job.batch "a" is invalid`. */
const INVALID_OBJECT = /^(?:The |Error from server \(Invalid\): )(\w+)[\w.-]* "([^"]+)" is invalid/;

/**
 * Works out what happened to each object of a command. An error goes to the object that it names, and never by its
 * position: a credential plugin writes to the same stream. After an error, `apply --output=json` lists no successes.
 */
export function attributeOutcomes(objects: readonly KubeObject[], result: ProgramResult): Outcome[] {
  if (succeeded(result)) return objects.map(() => undefined);

  const outcomes: Outcome[] = objects.map(() => "unclear");
  const messages = result.ending === "exited" ? splitMessages(result.stderr) : [];
  const unnamed: string[] = [];
  for (const message of messages) {
    const index = indexNamedIn(message) ?? indexOfInvalid(objects, message);
    if (index === undefined) unnamed.push(message);
    else outcomes[index] = failureFrom(message);
  }

  const unblamed = [...objects.keys()].filter((index) => outcomes[index] === "unclear");
  const printed = findPrinted(
    unblamed.map((index) => objects[index] as KubeObject),
    result.stdout,
  );
  for (const [position, index] of unblamed.entries()) if (printed[position]) outcomes[index] = undefined;

  // kubectl reports last. If its last word was about one object, whatever came before unnamed may be anyone's noise.
  const last = messages.at(-1);
  if (last !== undefined && last !== unnamed.at(-1)) return outcomes;
  const shared = failureOf(result);
  const open = outcomes.filter((outcome) => outcome === "unclear").length;
  const concernsAll =
    result.ending !== "exited" ||
    hasCause(shared, "unreachable", "setup", "unauthorized") ||
    (hasCause(shared, "unavailable") && unnamed.length === 1) ||
    objects.length === 1 ||
    unnamed.filter((message) => message === last).length >= open;
  return outcomes.map((outcome) => (outcome === "unclear" && concernsAll ? shared : outcome));
}

/** Why a command has failed, by its last message. */
export function failureOf(result: ProgramResult): ClusterError {
  const ending = `kubectl ended without an answer (${describeEnding(result)}).`;
  if (result.ending === "cancelled") return new ClusterError("cancelled", ending);
  if (result.ending !== "exited") return new ClusterError("hung", ending);
  const messages = splitMessages(result.stderr);
  const failure = messages.length > 0 ? failureFrom(messages.at(-1) ?? "") : new ClusterError("other", ending);
  // What a failing credential plugin has printed is the explanation.
  return hasCause(failure, "setup") ? new ClusterError("setup", result.stderr.trim()) : failure;
}

function indexOfInvalid(objects: readonly KubeObject[], message: string): number | undefined {
  const [, kind, name] = INVALID_OBJECT.exec(message) ?? [];
  const named = objects.flatMap((object, index) =>
    object.kind === kind && object.metadata.name === name ? index : [],
  );
  return named.length === 1 ? named[0] : undefined;
}
