import type { ManifestValues } from "../../../schema/manifest.ts";
import { diagnosticsOf, warning } from "../../diagnostics.ts";
import { isImported } from "../../inventory/entry.ts";
import { formatPrivateState, parsePrivateState } from "../../inventory/private-state.ts";
import { selectableRefsOf } from "../../kube/object/namespace.ts";
import { namesOf } from "../../kube/object/warnings.ts";
import { warnOfHelmHooks } from "../../kube/parse/hook-warning.ts";
import type { PlanRequest, Result } from "../../plugin/api.ts";
import { known, type Pending, Unknown } from "../../plugin/values.ts";
import type { Session } from "../session.ts";
import { checkSelectors, validateArguments } from "./arguments.ts";
import { planComputed } from "./computed.ts";
import { checkCustomisation, documentsIn, objectsOf, redacted } from "./documents.ts";
import { checkExports, planExported } from "./exported.ts";
import { forecast, forecastDestroy, standingWarnings } from "./forecast.ts";
import { leavesItsCluster, requireOwnCluster } from "./relocate.ts";
import { newId, readState } from "./state.ts";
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
    const diagnostics = prior && (await forecastDestroy(session, prior));
    return { values: null, private: formatPrivateState(carried), diagnostics };
  }

  validateArguments(config);
  if (prior && config.cluster === prior.values.cluster) await requireOwnCluster(session, prior);
  const tracked = prior?.entries.map(({ ref }) => ref) ?? [];
  if (prior && isUnchanged(prior, config, session)) {
    if (config.content !== prior.values.content) checkCustomisation(config, contents);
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
    exported: planExported(config, undefined, undefined),
  };
  // Terraform then plans the new resource by itself.
  if (prior && (await leavesItsCluster(session, prior, config.cluster))) {
    return { values: planned, private: formatPrivateState(carried), replace: ["cluster"] };
  }
  if (prior && config.content === null && !isWriteOnlyDue(prior, config)) {
    const { manifests, inventory } = prior.values;
    return { values: { ...planned, manifests, inventory }, private: request.private };
  }
  const successorCluster = prior ? undefined : known(config.cluster);
  const declared = documentsIn(config, contents);
  if (declared === undefined) {
    const summary = `The content for ${namesOf(prior?.entries ?? [], MOST_NAMES)} is unknown until apply`;
    const detail =
      "Any of its objects may be changed or pruned. The deletion rules still hold, and are checked when it is known. To keep a plan readable, pass unknown values through overrides.";
    return {
      values: planned,
      private: formatPrivateState({ ...carried, successor: "unknown", successorCluster }),
      diagnostics: tracked.length > 0 ? [warning(summary, detail)] : [],
    };
  }
  if (prior && !prior.entries.some(isImported) && hasSameContent(prior.values, config, contents)) {
    planned.content = prior.values.content;
  }

  const documents = objectsOf(declared);
  const refs = selectableRefsOf(documents, known(config.namespace) ?? null);
  const claimant = prior?.owner ?? newId();
  const diagnostics = warnOfHelmHooks(documents);
  try {
    const { shown, ...computed } = planComputed(declared, config, prior, contents);
    Object.assign(planned, computed);
    checkCustomisation(config, contents);
    checkExports(config, documents, contents);
    diagnostics.push(...checkSelectors(config, refs, tracked));
    diagnostics.push(...(await forecast(session, prior, claimant, config, { declared, shown })));
  } catch (error) {
    diagnostics.push(...diagnosticsOf(error));
  }
  return {
    values: planned,
    private: formatPrivateState({ ...carried, claimant, successor: prior ? undefined : refs, successorCluster }),
    diagnostics: redacted(diagnostics, contents, config, prior?.values),
  };
}
