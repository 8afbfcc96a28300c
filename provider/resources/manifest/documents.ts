import type { ManifestValues } from "../../../schema/manifest.ts";
import { type Diagnostic, Problem, warning } from "../../diagnostics.ts";
import { customise, customiseSome } from "../../kube/fields/overrides.ts";
import { Display, showIdentity } from "../../kube/mask/display.ts";
import { formatRef, type KubeObject, type Ref, refOf } from "../../kube/object/identity.ts";
import { type ContentCache, type Declared, readContent } from "../../kube/parse/declared.ts";
import type { Pending } from "../../plugin/values.ts";
import type { ClusterSession } from "../cluster-session.ts";
import { displayRulesOf } from "./arguments.ts";
import { customisationOf } from "./customisation.ts";

/** The documents of a configuration or a state, with its overrides. Undefined if they are unknown or were write-only. */
export function documentsIn(values: Pending<ManifestValues>, cache: ContentCache): Declared | undefined {
  const cached = cache.byValues.get(values);
  if (cached) return cached;
  const [written, customisation] = [writtenDocumentsIn(values, cache), customisationOf(values)];
  if (!written || !customisation) return undefined;
  const isPlain = customisation.overrides.length + customisation.exclude.length === 0;
  const declared = isPlain ? written : customiseSome(written, customisation).declared;
  cache.byValues.set(values, declared);
  return declared;
}

/** The documents as the content has them. */
export function writtenDocumentsIn(values: Pending<ManifestValues>, cache: ContentCache): Declared | undefined {
  const text = values.content ?? values.content_wo;
  return typeof text === "string" ? readContent(text, cache) : undefined;
}

/** The documents both with and without overrides. A secret is one in either. */
export function allObjectsIn(values: Pending<ManifestValues>, cache: ContentCache): KubeObject[] {
  return [...new Set([...objectsOf(writtenDocumentsIn(values, cache)), ...objectsOf(documentsIn(values, cache))])];
}

/** Throws unless each entry of `overrides` and `exclude` selects something. */
export function checkCustomisation(values: Pending<ManifestValues>, cache: ContentCache): void {
  const [written, customisation] = [writtenDocumentsIn(values, cache), customisationOf(values)];
  if (written && customisation) customise(written, customisation);
}

export function requireDocuments(values: ManifestValues, cache: ContentCache): Declared {
  const declared = documentsIn(values, cache);
  if (declared === undefined) throw new Problem("No content", "Set content or content_wo.");
  return declared;
}

export function objectsOf(declared: Declared | undefined): KubeObject[] {
  return [...(declared?.values() ?? [])].map(({ object }) => object);
}

/** A `manifests` that shows no fields. */
export function identitiesOf(declared: Declared): Record<string, string> {
  return Object.fromEntries([...declared].map(([key, { object }]) => [key, showIdentity(refOf(object))]));
}

/** Takes the masked values of these configurations or states out of the diagnostics. */
export function redacted(
  diagnostics: Diagnostic[],
  cache: ContentCache,
  ...sources: (Pending<ManifestValues> | undefined)[]
): Diagnostic[] {
  if (diagnostics.length === 0) return diagnostics;
  const summaries = diagnostics.map(({ summary }) => summary);
  const redactors = sources.flatMap((values) =>
    values ? new Display(displayRulesOf(values), readableObjectsOf(values, cache)).redactor(summaries) : [],
  );
  return diagnostics.map((diagnostic) => ({
    ...diagnostic,
    detail: redactors.reduce((text, redact) => redact(text), diagnostic.detail),
  }));
}

function readableObjectsOf(values: Pending<ManifestValues>, cache: ContentCache): KubeObject[] {
  try {
    return allObjectsIn(values, cache);
  } catch {
    // The diagnostic is that it cannot be read, and quotes nothing.
    return [];
  }
}

/** What the server has warned of in the dry runs and writes of some objects. */
export function serverWarnings(context: ClusterSession, refs: readonly Ref[], cache: ContentCache): Diagnostic[] {
  const diagnostics = context.cluster
    .takeWarnings(refs)
    .map(({ text, ref }) => warning(`The API server warns about ${formatRef(ref)}`, text));
  return redacted(diagnostics, cache, ...context.configs);
}
