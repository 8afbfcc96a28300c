/** A failure that is the user's to read: a summary that names the object, and the cause. */
export class Problem extends Error {
  constructor(
    readonly summary: string,
    readonly detail: string = "",
  ) {
    super(detail ? `${summary}: ${detail}` : summary);
  }
}

/** Runs `read`. A Problem that it throws is thrown again with `source`, such as a file's name, before its summary. */
export function namingSource<T>(source: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof Problem ? new Problem(`${source}: ${error.summary}`, error.detail) : error;
  }
}

export interface Diagnostic {
  severity: "error" | "warning";
  summary: string;
  detail: string;
}

export function warning(summary: string, detail: string): Diagnostic {
  return { severity: "warning", summary, detail };
}

export function diagnosticOf(error: unknown): Diagnostic {
  if (error instanceof Problem) return { severity: "error", summary: error.summary, detail: error.detail };
  const detail = error instanceof Error ? error.message : String(error);
  return { severity: "error", summary: "The k8s provider failed unexpectedly", detail };
}

/** "a, b, c and 4 more" */
export function listSome(names: readonly string[], most = 3): string {
  const rest = names.length - most;
  return rest > 0 ? `${names.slice(0, most).join(", ")} and ${rest} more` : names.join(", ");
}

/** Several errors, thrown together. Where only one can be shown, it is the first. */
export class Problems extends Problem {
  constructor(readonly diagnostics: Diagnostic[]) {
    super(diagnostics[0]?.summary ?? "", diagnostics[0]?.detail);
  }
}

export function diagnosticsOf(error: unknown): Diagnostic[] {
  return error instanceof Problems ? error.diagnostics : [diagnosticOf(error)];
}
