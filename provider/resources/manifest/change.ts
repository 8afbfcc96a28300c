import type { ManifestValues } from "../../../schema/manifest.ts";
import { type Diagnostic, Problem } from "../../diagnostics.ts";
import type { Cluster } from "../../kubectl/cluster.ts";
import { type Declared, readContent } from "../../manifest/declared.ts";
import { Display, showIdentity } from "../../manifest/display.ts";
import { type KubeObject, refOf } from "../../manifest/identity.ts";
import type { Pending } from "../../plugin/values.ts";
import type { Change } from "../../reconcile/targets.ts";
import { displayRulesOf, waitExpressionFor } from "./arguments.ts";
import { type State, withDocuments } from "./state.ts";

/** A change to one of these reaches every object. */
export const REWRITING_ARGUMENTS = ["app", "server_side", "field_manager"] as const;

export function declaredIn({ content, content_wo }: ManifestValues): Declared {
  const text = content ?? content_wo;
  if (text === null) throw new Problem("No content", "Set content or content_wo.");
  return readContent(text);
}

export function objectsOf(declared: Declared): KubeObject[] {
  return [...declared.values()].map(({ object }) => object);
}

export function identitiesOf(declared: Declared): Record<string, string> {
  return Object.fromEntries([...declared].map(([key, { object }]) => [key, showIdentity(refOf(object))]));
}

export function changeOf(
  prior: State | undefined,
  config: ManifestValues,
  shown: Record<string, string>,
  appNamespace: string | undefined,
): Change {
  const before = prior?.values ?? config;
  const [waitedBefore, waitedNow] = [waitExpressionFor(before), waitExpressionFor(config)];
  return {
    declared: declaredIn(config),
    shown,
    prior: prior ? withDocuments(prior) : [],
    staysInPlace: !before.namespace,
    rewritesAll:
      REWRITING_ARGUMENTS.some((name) => (before[name] || null) !== (config[name] || null)) ||
      (config.app !== null && prior?.appNamespace !== appNamespace),
    hasNewWaitRule: (ref) => waitedBefore(ref) !== waitedNow(ref),
  };
}

/** Like an object, an application's parent stays where the context first put it. */
export async function appNamespaceFor(
  cluster: Cluster,
  prior: State | undefined,
  config: ManifestValues,
): Promise<string | undefined> {
  if (config.app === null) return undefined;
  const staysInPlace =
    prior?.values.app === config.app && (!prior.values.namespace || prior.records.some(({ imported }) => imported));
  const appNamespace = config.namespace || (staysInPlace ? prior.appNamespace : undefined);
  return appNamespace ?? cluster.connection.defaultNamespace();
}

/** Takes the masked values of these configurations or states out of the findings. */
export function redacted(
  findings: Diagnostic[],
  ...sources: (Pending<ManifestValues> | undefined | null)[]
): Diagnostic[] {
  if (findings.length === 0) return findings;
  const redactors = sources.flatMap((values) =>
    values ? new Display(displayRulesOf(values), readableObjectsOf(values)).redactor() : [],
  );
  return findings.map((finding) => ({
    ...finding,
    detail: redactors.reduce((text, redact) => redact(text), finding.detail),
  }));
}

function readableObjectsOf({ content, content_wo }: Pending<ManifestValues>): KubeObject[] {
  const text = content ?? content_wo;
  try {
    return typeof text === "string" ? objectsOf(readContent(text)) : [];
  } catch {
    // The finding is that it cannot be read, and quotes nothing.
    return [];
  }
}
