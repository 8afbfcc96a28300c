/** A failure that is the user's to read: a summary that names the object, and the cause. */
export class Problem extends Error {
  constructor(
    readonly summary: string,
    readonly detail: string = "",
  ) {
    super(detail ? `${summary}: ${detail}` : summary);
  }
}

export interface Finding {
  severity: "error" | "warning";
  summary: string;
  detail: string;
}

export function warning(summary: string, detail: string): Finding {
  return { severity: "warning", summary, detail };
}

export function findingOf(error: unknown): Finding {
  if (error instanceof Problem) return { severity: "error", summary: error.summary, detail: error.detail };
  return { severity: "error", summary: "The k8s provider failed unexpectedly", detail: String(error) };
}

/** "a, b, c and 4 more" */
export function listSome(names: readonly string[], most = 3): string {
  const rest = names.length - most;
  return rest > 0 ? `${names.slice(0, most).join(", ")} and ${rest} more` : names.join(", ");
}
