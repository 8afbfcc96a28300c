import type { ManifestValues } from "../../../schema/manifest.ts";
import { diagnosticsOf, warning } from "../../diagnostics.ts";
import { isImported } from "../../inventory/entry.ts";
import { formatPrivateState, parsePrivateState } from "../../inventory/private-state.ts";
import type { ContentCache, Declared } from "../../manifest/declared.ts";
import { Display, selectableRefOf } from "../../manifest/display.ts";
import { warnOfHelmHooks } from "../../manifest/hook-warning.ts";
import { namesOf } from "../../manifest/warnings.ts";
import type { PlanRequest, Result } from "../../plugin/api.ts";
import { known, type Pending, Unknown } from "../../plugin/values.ts";
import type { Session } from "../session.ts";
import { checkSelectors, displayRulesOf, validateArguments } from "./arguments.ts";
import { documentsIn, identitiesOf, objectsOf, redacted } from "./documents.ts";
import { forecast, forecastDestroy, standingWarnings } from "./forecast.ts";
import { leavesItsCluster, requireOwnCluster } from "./relocate.ts";
import { documentOf, newId, readState, type State } from "./state.ts";
import { hasSameContent, isUnchanged, isWriteOnlyDue } from "./unchanged.ts";

const MOST_NAMES = 20;

type Config = Pending<ManifestValues>;

export async function planManifest(
  session: Session,
  request: PlanRequest<ManifestValues>,
): Promise<Result<Config | null>> {
  const { contents } = session;
  const { config } = request;
  const prior = request.prior ? readState({ values: request.prior, private: request.private }) : undefined;
  // The entries ride along in every plan, because a delete is given the plan's private state and not the stored one.
  const { objects, appNamespace, server } = parsePrivateState(request.private);
  const carried = { objects, appNamespace, server };
  if (config === null) {
    if (prior) await requireOwnCluster(session, prior);
    return {
      values: null,
      private: formatPrivateState(carried),
      diagnostics: prior && (await forecastDestroy(session, prior)),
    };
  }

  validateArguments(config);
  if (prior && config.cluster === prior.values.cluster) await requireOwnCluster(session, prior);
  const tracked = prior?.entries.map(({ ref }) => ref) ?? [];
  if (prior && isUnchanged(prior, config, session)) {
    const diagnostics = [...checkSelectors(config, tracked, []), ...standingWarnings(prior, contents)];
    return { values: prior.values, private: request.private, diagnostics };
  }

  const planned: Config = {
    ...config,
    content_wo: null,
    wait: config.wait ?? true,
    id: prior?.owner ?? new Unknown(),
    manifests: new Unknown(),
    inventory: new Unknown(),
  };
  // Terraform then plans the new resource by itself.
  if (prior && (await leavesItsCluster(session, prior, config.cluster))) {
    return { values: planned, private: formatPrivateState(carried), replace: ["cluster"] };
  }
  const successorCluster = prior ? undefined : known(config.cluster);
  if (prior && config.content === null && !isWriteOnlyDue(prior, config)) {
    return { values: { ...planned, manifests: prior.values.manifests }, private: request.private };
  }
  const declared = documentsIn(config, contents);
  if (declared === undefined) {
    const detail =
      "Any of its objects may be changed or pruned. The deletion rules still hold, and are checked when it is known.";
    const diagnostics = prior?.entries.length
      ? [warning(`The content for ${namesOf(prior.entries, MOST_NAMES)} is unknown until apply`, detail)]
      : [];
    return {
      values: planned,
      private: formatPrivateState({ ...carried, successor: "unknown", successorCluster }),
      diagnostics,
    };
  }

  const refs = objectsOf(declared).map((object) => selectableRefOf(object, known(config.namespace) ?? null));
  if (config.content !== null && isMaskingKnown(config, declared))
    planned.manifests = showAll(declared, config, prior, contents);
  if (prior && !prior.entries.some(isImported) && hasSameContent(prior.values, config, contents)) {
    planned.content = prior.values.content;
  }

  const claimant = prior?.owner ?? newId();
  const diagnostics = warnOfHelmHooks(objectsOf(declared));
  try {
    diagnostics.push(...checkSelectors(config, refs, tracked));
    diagnostics.push(
      ...(await forecast(
        session,
        prior,
        claimant,
        config,
        declared,
        known(planned.manifests) ?? identitiesOf(declared),
      )),
    );
  } catch (error) {
    diagnostics.push(...diagnosticsOf(error));
  }
  return {
    values: planned,
    private: formatPrivateState({ ...carried, claimant, successor: prior ? undefined : refs, successorCluster }),
    diagnostics: redacted(diagnostics, contents, config, prior?.values),
  };
}

function isMaskingKnown(config: Config, declared: Declared): boolean {
  const rules = displayRulesOf(config);
  const { ignoreFields, sensitiveFields, nonsensitiveFields = [] } = rules;
  const fields = [...ignoreFields, ...sensitiveFields, ...nonsensitiveFields];
  const needsNamespace = (): boolean =>
    fields.some(({ selector }) => selector.namespace) || new Display(rules, objectsOf(declared)).dependsOnNamespace();
  const inputs = [config.ignore_fields, config.sensitive_fields, config.nonsensitive_fields, config.sensitive_values];
  return (
    !inputs.some((input) => input instanceof Unknown) && !(config.namespace instanceof Unknown && needsNamespace())
  );
}

function showAll(
  declared: Declared,
  config: Config,
  prior: State | undefined,
  cache: ContentCache,
): Record<string, string> {
  const display = new Display(displayRulesOf(config), objectsOf(declared));
  const nonsensitiveFields = prior && displayRulesOf(prior.values).nonsensitiveFields;
  const entries = new Map(prior?.entries.map((entry) => [entry.key, entry]));
  return Object.fromEntries(
    [...declared].map(([key, { object }]) => {
      const entry = entries.get(key);
      const before = prior &&
        entry && { document: documentOf(prior, entry, cache), shown: entry.shown, nonsensitiveFields };
      return [key, display.show(object, before)];
    }),
  );
}
