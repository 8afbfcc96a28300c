import { Problem } from "../diagnostics.ts";
import type { FieldError } from "../kube/merge/transition-rules.ts";

/** What went wrong, as far as it decides what happens next. */
export type Cause =
  | "no kubeconfig yet"
  | "setup"
  | "login"
  | "unreachable"
  | "hung"
  | "unavailable"
  | "webhook down"
  | "unauthorized"
  | "forbidden"
  | "denied"
  | "conflict"
  | "field conflict"
  | "terminating"
  | "kind not served"
  | "missing prerequisite"
  | "missing role"
  | "not found"
  | "exists"
  | "allocated"
  | "unknown field"
  | "newer than kubectl"
  | "immutable"
  | "invalid"
  | "cancelled"
  | "other";

export class ClusterError extends Problem {
  constructor(
    override readonly cause: Cause,
    detail: string,
    summary = "The cluster request failed",
    /** Of an object that is refused as invalid, each reason. */
    readonly fieldErrors: readonly FieldError[] = [],
  ) {
    super(summary, detail);
  }
}

/** The cluster has not answered once. An outage may pass, but nothing says that this cluster exists. */
export class NeverReached extends ClusterError {
  constructor({ detail, summary }: ClusterError) {
    super("unreachable", detail, summary);
  }
}

export function hasCause<C extends Cause>(error: unknown, ...causes: C[]): error is ClusterError & { cause: C } {
  return error instanceof ClusterError && causes.includes(error.cause as C);
}

/** Throws an error again, unless it says that the object does not exist. */
export function unlessGone(error: unknown): undefined {
  // For a Namespace or a Role, "not found" reads like another object's missing prerequisite.
  if (!hasCause(error, "not found", "missing prerequisite", "missing role")) throw error;
}
