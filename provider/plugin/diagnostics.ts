import * as wire from "../../schema/wire/generated/tfplugin6.ts";
import type { Diagnostic } from "../diagnostics.ts";

export function encodeDiagnostics(diagnostics: Diagnostic[] = []): wire.Diagnostic[] {
  return diagnostics.map(({ severity, summary, detail }) => ({
    severity: severity === "error" ? wire.Diagnostic_Severity.ERROR : wire.Diagnostic_Severity.WARNING,
    summary,
    detail,
  }));
}
