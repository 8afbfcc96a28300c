import { type Diagnostic, diagnosticOf, listSome, Problem, warning } from "../diagnostics.ts";
import { type Cause, ClusterError, hasCause } from "../kubectl/failure.ts";
import { formatRef, type Ref } from "../manifest/identity.ts";

const MOST_ERRORS = 20;

const HINTS: Partial<Record<Cause, string>> = {
  "field conflict": "Set force_conflicts = true to take these fields, or list them in ignore_fields.",
  unauthorized: "Check the provider's credentials.",
};

export interface Failure {
  ref: Ref;
  place?: string;
  error: unknown;
}

/** Several errors, thrown together. Where only one can be shown, it is the first. */
export class Findings extends Problem {
  constructor(readonly findings: Diagnostic[]) {
    super(findings[0]?.summary ?? "", findings[0]?.detail);
  }
}

export function findingsOf(error: unknown): Diagnostic[] {
  return error instanceof Findings ? error.findings : [diagnosticOf(error)];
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
  const findings = [...groups.values()].map((group): Diagnostic => {
    const { error, place } = group[0] as Failure;
    if (!(error instanceof ClusterError) || hasCause(error, "setup", "no kubeconfig yet")) return diagnosticOf(error);
    const where = group.length === 1 && place ? `${place}.` : undefined;
    const detail = [error.detail, HINTS[error.cause], where].filter(Boolean).join("\n\n");
    const what = error.cause === "unreachable" ? `${step}: cannot reach the cluster` : step;
    return diagnosticOf(new Problem(`${namesOf(group)}: ${what}`, detail));
  });
  if (findings.length <= MOST_ERRORS) return findings;
  const rest = findings.splice(MOST_ERRORS);
  return [
    ...findings,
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
  const nested = failures.find(({ error }) => error instanceof Findings);
  if (nested) throw nested.error;
  if (failures.length > 0) throw new Findings(describeFailures(failures, typeof step === "string" ? step : step()));
  return results.map((result) => (result as PromiseFulfilledResult<R>).value);
}

/** Gathers objects under shared warnings. Terraform folds equal summaries into one, so each names its objects. */
export class Notices {
  private readonly groups = new Map<string, { detail: string; items: { ref: Ref; note?: string }[] }>();

  add(ref: Ref, what: string, detail: string, note?: string): void {
    const group = this.groups.get(what) ?? { detail, items: [] };
    this.groups.set(what, group);
    group.items.push({ ref, note });
  }

  findings(): Diagnostic[] {
    return [...this.groups].map(([what, { detail, items }]) => {
      const lines = items.map(({ ref, note }) => `  ${formatRef(ref)}${note ? `: ${note}` : ""}`);
      const isListed = items.length > 3 || items.some(({ note }) => note);
      return warning(`${namesOf(items)} ${what}`, isListed ? `${detail}\n\n${lines.join("\n")}` : detail);
    });
  }
}

export function namesOf(items: readonly { ref: Ref }[]): string {
  return listSome(items.map(({ ref }) => formatRef(ref)));
}
