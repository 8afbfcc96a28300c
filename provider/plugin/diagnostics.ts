import * as wire from "../../schema/wire/generated/tfplugin6.ts";

export interface Diagnostic {
  severity: "error" | "warning";
  summary: string;
  detail: string;
}

export function encodeDiagnostics(diagnostics: Diagnostic[] = []): wire.Diagnostic[] {
  return diagnostics.map(({ severity, summary, detail }) => ({
    severity: severity === "error" ? wire.Diagnostic_Severity.ERROR : wire.Diagnostic_Severity.WARNING,
    summary,
    detail,
  }));
}

/** Errors with a `summary` and a `detail` are meant for users. Any other is a fault of the provider. */
export function diagnosticOf(error: unknown): Diagnostic {
  if (error instanceof Error && "summary" in error && "detail" in error) {
    return { severity: "error", summary: String(error.summary), detail: String(error.detail) };
  }
  return {
    severity: "error",
    summary: "The k8s provider failed unexpectedly",
    detail: error instanceof Error ? error.message : String(error),
  };
}
