import type { PatchValues } from "../../../schema/patch.ts";
import type { Diagnostic } from "../../diagnostics.ts";
import { parseField } from "../../kube/fields/fields.ts";
import { Display } from "../../kube/mask/display.ts";
import { type KubeObject, withIdentityOf } from "../../kube/object/identity.ts";
import { type Json, parseJson, stringify } from "../../kube/object/json.ts";
import { spelledAs } from "../../kube/parse/declared.ts";
import { patchOf } from "../../kube/patch/documents.ts";
import type { PatchedField } from "../../kube/patch/fields.ts";
import { formatPath, valueAt, withValueAt } from "../../kube/patch/path.ts";
import { known, type Pending } from "../../plugin/values.ts";
import type { Target, Wanted } from "./state.ts";

type Arguments = Pending<PatchValues>;

const LONGEST_VALUE = 2000;

export function displayOf(values: Arguments, objects: readonly KubeObject[]): Display {
  const rules = {
    namespace: known(values.namespace) || null,
    ignoreFields: [],
    sensitiveFields: (known(values.sensitive_fields) ?? []).map((text) => parseField(text ?? "", "sensitive_fields")),
    sensitiveValues: (known(values.sensitive_values) ?? []).filter(Boolean),
  };
  return new Display(rules, objects);
}

/** A document's entry in `manifests`, with the live values of some fields. They are masked as the document's are. */
export function showLive(values: Arguments, wanted: Wanted, live: KubeObject, fields: readonly PatchedField[]): string {
  const { document } = wanted;
  const drifted = spelledAs(document, withLiveValues(patchOf(document), live, fields));
  return displayOf(values, [document, live]).showDrift(drifted, wanted);
}

/** One line for each field, with its live value. */
export function listLive(
  values: Arguments,
  { document }: Wanted,
  live: KubeObject,
  fields: readonly PatchedField[],
): string {
  const patch = patchOf(document);
  const display = displayOf(values, [document, live]);
  const masked = parseJson(
    display.showDrift(withLiveValues(patch, live, fields), { document: patch, shown: display.show(patch) }),
  );
  const lines = fields.map(({ path }) => {
    const value = valueAt(masked, path) ?? "(sensitive)";
    const text =
      typeof value === "string" && value.trimEnd().includes("\n") ? `\n${value.trimEnd()}` : ` ${stringify(value)}`;
    const plain = text.replace(/\(sensitive, [^)]*\)/g, "(sensitive)");
    const cut = plain.length > LONGEST_VALUE ? `${plain.slice(0, LONGEST_VALUE)}…` : plain;
    return `  ${formatPath(path)}:${cut.replaceAll("\n", "\n    ")}`;
  });
  return lines.join("\n");
}

/** Takes new, old and live masked values out of diagnostics. */
export function redacted(
  diagnostics: Diagnostic[],
  values: Arguments,
  targets: readonly Target[],
  more: readonly KubeObject[],
): Diagnostic[] {
  if (diagnostics.length === 0) return diagnostics;
  const recorded = targets.flatMap(({ document, change }) => [document, withIdentityOf(document, change.before)]);
  const redact = displayOf(values, [...recorded, ...more]).redactor(diagnostics.map(({ summary }) => summary));
  return diagnostics.map((diagnostic) => ({ ...diagnostic, detail: redact(diagnostic.detail) }));
}

function withLiveValues(patch: KubeObject, live: KubeObject, fields: readonly PatchedField[]): KubeObject {
  return fields.reduce<Json | undefined>(
    (all, { path }) => withValueAt(all, path, valueAt(live, path)),
    patch,
  ) as KubeObject;
}
