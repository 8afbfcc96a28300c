import { ClusterError, hasCause } from "../cluster/error.ts";
import type { KubeObject } from "../manifest/identity.ts";
import { describeEnding, type ProgramResult, succeeded } from "../system/program.ts";
import { failureFrom, splitMessages } from "./failure.ts";
import { indexNamedIn } from "./files.ts";
import { findPrinted } from "./printed.ts";

/** Undefined is success. "unclear" means that the output does not say, and the object must run in a smaller batch. */
export type Outcome = ClusterError | "unclear" | undefined;

/** Works out what happened to each object of a command. After an error, `apply --output=json` lists no successes. */
export function attributeOutcomes(objects: readonly KubeObject[], result: ProgramResult): Outcome[] {
  if (succeeded(result)) return objects.map(() => undefined);

  const messages = result.ending === "exited" ? splitMessages(result.stderr) : [];
  const outcomes: Outcome[] = objects.map(() => "unclear");
  const unnamed: string[] = [];
  for (const message of messages) {
    const index = indexNamedIn(message);
    if (index === undefined) unnamed.push(message);
    else outcomes[index] = failureFrom(message);
  }

  const unblamed = [...objects.keys()].filter((index) => outcomes[index] === "unclear");
  const printed = findPrinted(
    unblamed.map((index) => objects[index] as KubeObject),
    result.stdout,
  );
  const open = unblamed.filter((_index, position) => !printed[position]);
  for (const [position, index] of unblamed.entries()) if (printed[position]) outcomes[index] = undefined;

  // Every error has found its object, so the others have nothing against them.
  if (messages.length > 0 && unnamed.length === 0) return outcomes;

  const shared = sharedFailure(result, unnamed);
  const concernsAll =
    result.ending !== "exited" || hasCause(shared, "unreachable", "setup", "unauthorized", "unavailable");
  // kubectl reports in the order of its files.
  const isOnePerObject = unnamed.length === open.length && open.length > 1;
  open.forEach((index, position) => {
    if (isOnePerObject) outcomes[index] = failureFrom(unnamed[position] ?? "");
    else if (open.length === 1 || (concernsAll && unnamed.length <= 1)) outcomes[index] = shared;
  });
  return outcomes;
}

function sharedFailure(result: ProgramResult, messages: string[]): ClusterError {
  const ending = `kubectl ended without an answer (${describeEnding(result)}).`;
  if (result.ending === "cancelled") return new ClusterError("cancelled", ending);
  if (result.ending !== "exited") return new ClusterError("hung", ending);
  return messages.length > 0 ? failureFrom(messages.join("\n")) : new ClusterError("other", ending);
}
