import { type Cause, ClusterError, hasCause } from "../cluster/error.ts";
import { type Diagnostic, diagnosticOf, diagnosticsOf, Problem, Problems } from "../diagnostics.ts";
import type { Ref } from "../kube/object/identity.ts";
import { namesOf } from "../kube/object/warnings.ts";

const MOST_ERRORS = 20;

const HINTS: Partial<Record<Cause, string>> = {
  "field conflict": "Set force_conflicts = true to take these fields, or list them in ignore_fields.",
  unauthorized: "Check the provider's credentials.",
};

interface Failure {
  ref: Ref;
  place?: string;
  error: unknown;
}

/** Errors that start with their objects. Objects that failed in the same way share one. */
export function describeFailures(failures: readonly Failure[], step: string): Diagnostic[] {
  // Objects that were only stopped because another failed add nothing.
  const real = failures.filter(({ error }) => !hasCause(error, "cancelled"));
  const groups = new Map<string, Failure[]>();
  for (const failure of real.length > 0 ? real : failures) {
    const group = groups.get(String(failure.error)) ?? [];
    groups.set(String(failure.error), group);
    group.push(failure);
  }
  const diagnostics = [...groups.values()].flatMap((group): Diagnostic | Diagnostic[] => {
    const { error, place } = group[0] as Failure;
    if (!(error instanceof ClusterError) || hasCause(error, "setup", "no kubeconfig yet")) return diagnosticsOf(error);
    const where = group.length === 1 && place ? `${place}.` : undefined;
    const detail = [error.detail, HINTS[error.cause], where].filter(Boolean).join("\n\n");
    const what = error.cause === "unreachable" ? `${step}: cannot reach the cluster` : step;
    return diagnosticOf(new Problem(`${namesOf(group)}: ${what}`, detail));
  });
  if (diagnostics.length <= MOST_ERRORS) return diagnostics;
  const rest = diagnostics.splice(MOST_ERRORS);
  return [
    ...diagnostics,
    diagnosticOf(new Problem(`${rest.length} more errors`, rest.map(({ summary }) => summary).join("\n"))),
  ];
}

/** Runs an action on all items, and throws their failures together once every one has ended. */
export async function forEachObject<T extends { ref: Ref; place?: string }, R>(
  items: readonly T[],
  step: string | (() => string),
  action: (item: T) => Promise<R>,
): Promise<R[]> {
  const results = await Promise.allSettled(items.map(action));
  const failures = results.flatMap((result, index) =>
    result.status === "rejected" ? { ...(items[index] as T), error: result.reason } : [],
  );
  if (failures.length > 0) throw new Problems(describeFailures(failures, typeof step === "string" ? step : step()));
  return results.map((result) => (result as PromiseFulfilledResult<R>).value);
}
