import type { ManifestValues } from "../../../schema/manifest.ts";
import { type Diagnostic, warning } from "../../diagnostics.ts";
import { hasCause } from "../../kubectl/failure.ts";
import { type Declared, readContent } from "../../manifest/declared.ts";
import { Display, selectableRefOf } from "../../manifest/display.ts";
import type { Ref } from "../../manifest/identity.ts";
import { inWaves } from "../../manifest/order.ts";
import type { PlanRequest, Result } from "../../plugin/api.ts";
import { isWhollyKnown, known, type Pending, Unknown } from "../../plugin/values.ts";
import { announceFates, decideFates } from "../../reconcile/fate.ts";
import { UNBORN } from "../../reconcile/policy.ts";
import { preview } from "../../reconcile/preview.ts";
import { findingsOf, Notices, namesOf } from "../../reconcile/report.ts";
import { clusterOf, isClusterKnown, type Session } from "../session.ts";
import { checkSelectors, displayRulesOf, policyOf, validateArguments } from "./arguments.ts";
import { appNamespaceFor, changeOf, identitiesOf, objectsOf, redacted } from "./change.ts";
import { formatNotes, parseNotes } from "./notes.ts";
import { documentOf, readState, type State } from "./state.ts";
import { hasSameContent, isUnchanged, isWriteOnlyDue } from "./unchanged.ts";

type Config = Pending<ManifestValues>;

export async function planManifest(
  session: Session,
  request: PlanRequest<ManifestValues>,
): Promise<Result<Config | null>> {
  const { config } = request;
  const prior = request.prior ? readState({ values: request.prior, private: request.private }) : undefined;
  // The notes ride along in every plan, because a delete is given the plan's private data and not the state's.
  const notes = { ...parseNotes(request.private), successor: undefined };
  if (config === null)
    return { values: null, private: formatNotes(notes), diagnostics: prior && announceDestroy(prior) };

  validateArguments(config);
  const tracked = prior?.records.map(({ ref }) => ref) ?? [];
  if (prior && isUnchanged(prior, config, session.refreshed.has(prior.owner))) {
    return { values: prior.values, private: request.private, diagnostics: checkSelectors(config, tracked, []) };
  }

  const planned: Config = {
    ...config,
    content_wo: null,
    wait: config.wait ?? true,
    id: prior?.owner ?? new Unknown(),
    manifests: new Unknown(),
    inventory: new Unknown(),
  };
  if (prior && config.content === null && !isWriteOnlyDue(prior, config)) {
    return { values: { ...planned, manifests: prior.values.manifests }, private: request.private };
  }
  const text = config.content ?? config.content_wo;
  if (typeof text !== "string") {
    const detail =
      "Any of its objects may be changed or pruned. The deletion rules still hold, and are checked when it is known.";
    const diagnostics = prior?.records.length
      ? [warning(`The content for ${namesOf(prior.records)} is unknown until apply`, detail)]
      : [];
    return { values: planned, private: formatNotes({ ...notes, successor: "unknown" }), diagnostics };
  }

  const declared = readContent(text);
  const refs = objectsOf(declared).map((object) => selectableRefOf(object, known(config.namespace) ?? null));
  if (config.content !== null && isMaskingKnown(config)) planned.manifests = showAll(declared, config, prior);
  const isImported = prior?.records.some(({ imported }) => imported);
  if (prior && !isImported && hasSameContent(prior.values, config)) planned.content = prior.values.content;

  const findings: Diagnostic[] = [];
  try {
    findings.push(...checkSelectors(config, refs, tracked));
    findings.push(...(await askCluster(session, prior, config, declared, refs, known(planned.manifests))));
  } catch (error) {
    findings.push(...findingsOf(error));
  }
  return {
    values: planned,
    private: formatNotes({ ...notes, successor: prior ? undefined : refs }),
    diagnostics: redacted(findings, config, prior?.values),
  };
}

function isMaskingKnown(config: Config): boolean {
  const { ignoreFields, sensitiveFields } = displayRulesOf(config);
  const needsNamespace = [...ignoreFields, ...sensitiveFields].some(({ selector }) => selector.namespace);
  const inputs = [
    config.ignore_fields,
    config.sensitive_fields,
    config.sensitive_values,
    needsNamespace && config.namespace,
  ];
  return !inputs.some((input) => input instanceof Unknown);
}

function showAll(declared: Declared, config: Config, prior: State | undefined): Record<string, string> {
  const display = new Display(displayRulesOf(config), objectsOf(declared));
  const records = new Map(prior?.records.map((record) => [record.key, record]));
  return Object.fromEntries(
    [...declared].map(([key, { object }]) => {
      const record = records.get(key);
      return [
        key,
        display.show(object, prior && record && { document: documentOf(prior.values, record), shown: record.shown }),
      ];
    }),
  );
}

/** What cannot be asked now is asked when Terraform plans again, just before it applies. */
async function askCluster(
  session: Session,
  prior: State | undefined,
  config: Config,
  declared: Declared,
  refs: Ref[],
  shown: Record<string, string> | null | undefined,
): Promise<Diagnostic[]> {
  if (!isClusterKnown(session) || !isWhollyKnown(config)) {
    inWaves(objectsOf(declared).map((object, index) => ({ object, ref: refs[index] as Ref })));
    return [];
  }
  try {
    const cluster = await clusterOf(session);
    const appNamespace = await appNamespaceFor(cluster, prior, config);
    const policy = policyOf(config, prior?.owner ?? UNBORN, appNamespace);
    return await preview(cluster, policy, changeOf(prior, config, shown ?? identitiesOf(declared), appNamespace));
  } catch (error) {
    if (prior || !hasCause(error, "no kubeconfig yet")) throw error;
    return [
      warning("The kubeconfig does not exist yet", `${error.detail} The apply fails unless it writes the file first.`),
    ];
  }
}

function announceDestroy({ values, owner, records, appNamespace }: State): Diagnostic[] {
  const notices = new Notices();
  announceFates(decideFates(records, [], policyOf(values, owner, appNamespace)), notices);
  return notices.findings();
}
