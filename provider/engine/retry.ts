import { type Cause, ClusterError, hasCause, NeverReached } from "../cluster/error.ts";

const UNTIL_TIMEOUT = Number.POSITIVE_INFINITY;

/** What time cures, and how long it gets. Anything else fails at once. */
const PATIENCE_MS: Partial<Record<Cause, number>> = {
  "kind not served": UNTIL_TIMEOUT,
  "webhook down": UNTIL_TIMEOUT,
  terminating: UNTIL_TIMEOUT,
  conflict: UNTIL_TIMEOUT,
  exists: UNTIL_TIMEOUT,
  unavailable: UNTIL_TIMEOUT,
  unreachable: UNTIL_TIMEOUT,
  hung: UNTIL_TIMEOUT,
  // A controller, or a resource that Terraform applies beside this one, may be a moment behind.
  "missing prerequisite": 5000,
  allocated: 5000,
  // Only someone without the right to bind any role needs it to exist first.
  "missing role": 60_000,
  // An API server that has just started knows no one's rights yet, and a new binding takes a moment too.
  forbidden: 2000,
  // A credential plugin gets the chance to renew its token.
  unauthorized: 1000,
};

/**
 * Repeats an action until it succeeds, fails for good, or `signal` aborts. Then it throws the last real error.
 * `onNewReason` hears of each error that is retried and differs from the one before.
 */
export async function retrying<T>(
  signal: AbortSignal,
  action: () => Promise<T>,
  onNewReason?: (error: ClusterError) => void,
): Promise<T> {
  const since = new Map<Cause, number>();
  let last: ClusterError | undefined;
  for (let attempt = 0; ; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (hasCause(error, "cancelled")) throw last ?? error;
      if (!(error instanceof ClusterError) || error instanceof NeverReached) throw error;
      const start = since.get(error.cause) ?? Date.now();
      since.set(error.cause, start);
      if (Date.now() - start >= (PATIENCE_MS[error.cause] ?? 0)) throw error;
      if (error.detail !== last?.detail) onNewReason?.(error);
      last = error;
      if (!(await pause(attempt + 2, signal))) throw error;
    }
  }
}

/**
 * Sleeps longer with each round, up to a tick that all sleepers share, so that their next requests form a batch.
 * Returns false if `signal` aborted.
 */
export async function pause(round: number, signal: AbortSignal): Promise<boolean> {
  const tickMs = round > 30 ? 2000 : Math.min(62.5 * 2 ** round, 1000);
  if (signal.aborted) return false;
  await new Promise<void>((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, tickMs - (Date.now() % tickMs));
    signal.addEventListener("abort", wake);
  });
  return !signal.aborted;
}
