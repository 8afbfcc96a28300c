import type { PatchValues } from "../../../schema/patch.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { type Diagnostic, warning } from "../../diagnostics.ts";
import type { Target, Wanted } from "../../engine/patch.ts";
import type { PatchPreviewOptions } from "../../engine/patch-preview.ts";
import { parseField } from "../../kube/fields/fields.ts";
import { Display } from "../../kube/mask/display.ts";
import { formatRef, type KubeObject, withIdentityOf } from "../../kube/object/identity.ts";
import { equal, type Json, parseJson, stringify } from "../../kube/object/json.ts";
import { spelledAs } from "../../kube/parse/declared.ts";
import { patchOf } from "../../kube/patch/documents.ts";
import { formatPath, type Path, valueAt, withValueAt } from "../../kube/patch/path.ts";
import { known, type Pending } from "../../plugin/values.ts";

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
export function showLive(values: Arguments, wanted: Wanted, live: KubeObject, paths: readonly Path[]): string {
  const { document } = wanted;
  const drifted = spelledAs(document, withValuesOf(live, patchOf(document), paths));
  return displayOf(values, [document, live]).showDrift(drifted, wanted);
}

/** The resource's masks, as the engine asks about them. `documents` are all of its content. */
export function masksOf(
  values: Arguments,
  documents: readonly KubeObject[],
): Pick<PatchPreviewOptions, "shownIn" | "listValues"> {
  function mask(object: KubeObject, document: KubeObject, paths: readonly Path[]): Json {
    const patch = patchOf(document);
    const display = displayOf(values, [...documents, document, object]);
    return parseJson(
      display.showDrift(withValuesOf(object, patch, paths), { document: patch, shown: display.show(patch) }),
    );
  }
  return {
    shownIn(object, document, paths) {
      const masked = mask(object, document, paths);
      return (path) => equal(valueAt(masked, path), valueAt(object, path));
    },
    listValues(object, document, paths) {
      const masked = mask(object, document, paths);
      return paths
        .map((path) => `  ${formatPath(path)}:${formatValue(valueAt(masked, path) ?? "(sensitive)")}`)
        .join("\n");
    },
  };
}

/** Takes new, old and live masked values out of a text. */
export function redactorOf(
  values: Arguments,
  targets: readonly Target[],
  more: readonly KubeObject[],
  summaries?: string[],
): (text: string) => string {
  const recorded = targets.flatMap(({ document, change }) => [
    document,
    withIdentityOf(document, change?.before ?? {}),
  ]);
  return displayOf(values, [...recorded, ...more]).redactor(summaries);
}

/** Adds what the server has warned of, and redacts all. */
export function reported(
  cluster: Cluster,
  diagnostics: readonly Diagnostic[],
  objects: readonly Wanted[],
  redactor: (summaries: string[]) => (text: string) => string,
): Diagnostic[] {
  const warnings = cluster.takeWarnings(objects.map(({ ref }) => ref));
  const all = [
    ...diagnostics,
    ...warnings.map(({ text, ref }) => warning(`The API server warns about ${formatRef(ref)}`, text)),
  ];
  if (all.length === 0) return all;
  const redact = redactor(all.map(({ summary }) => summary));
  return all.map((diagnostic) => ({ ...diagnostic, detail: redact(diagnostic.detail) }));
}

function formatValue(value: Json): string {
  const text =
    typeof value === "string" && value.trimEnd().includes("\n") ? `\n${value.trimEnd()}` : ` ${stringify(value)}`;
  const plain = text.replace(/\(sensitive, [^)]*\)/g, "(sensitive)");
  return (plain.length > LONGEST_VALUE ? `${plain.slice(0, LONGEST_VALUE)}…` : plain).replaceAll("\n", "\n    ");
}

function withValuesOf(object: KubeObject, patch: KubeObject, paths: readonly Path[]): KubeObject {
  return paths.reduce((all, path) => withValueAt(all, path, valueAt(object, path)) as KubeObject, patch);
}
