import type { ManifestValues } from "../../../schema/manifest.ts";
import type { Diagnostic } from "../../diagnostics.ts";
import { keyOf } from "../../manifest/identity.ts";
import type { Result } from "../../plugin/api.ts";
import { known, type Pending } from "../../plugin/values.ts";
import { settleParent } from "../../reconcile/app.ts";
import { appIdOf } from "../../reconcile/app-parent.ts";
import { converge } from "../../reconcile/apply.ts";
import { findingsOf, Notices } from "../../reconcile/report.ts";
import { Run } from "../../reconcile/run.ts";
import type { Tracked } from "../../reconcile/tracked.ts";
import { clusterOf, type Session } from "../session.ts";
import { policyOf, timeoutOf } from "./arguments.ts";
import { appNamespaceFor, changeOf, declaredIn, identitiesOf, redacted } from "./change.ts";
import { takeOver } from "./handover.ts";
import { asContent, newId, type State, UNFINISHED, writeState } from "./state.ts";

/** No configuration has this version, so write-only content is due again. */
const RETRY_VERSION = "(unfinished)";

/** Creates or updates. What it returns says what exists, also after a failure. */
export async function applyManifest(
  session: Session,
  stored: State | undefined,
  planned: Pending<ManifestValues>,
  config: ManifestValues,
): Promise<Result<ManifestValues | null>> {
  const manifests = known(planned.manifests);
  // Write-only content that is not due: only other arguments change.
  if (stored && config.content === null && manifests)
    return writeState({ ...stored, values: planned as ManifestValues });

  const declared = declaredIn(config);
  const cluster = await clusterOf(session);
  const notices = new Notices();
  const prior = stored ?? takeOver(declared, config.namespace, notices);
  const owner = prior?.owner ?? newId();
  const appNamespace = await appNamespaceFor(cluster, prior, config);
  const change = changeOf(prior, config, manifests ?? identitiesOf(declared), appNamespace);
  const policy = policyOf(config, owner, appNamespace);
  const run = new Run(cluster, policy, change.prior, timeoutOf(config, stored ? "update" : "create"));
  const values = { ...(planned as ManifestValues), id: owner };

  let errors: Diagnostic[] = [];
  try {
    await converge(run, change);
    if (policy.app)
      await settleParent(
        run,
        policy.app,
        run.records.map(({ ref }) => ref),
      );
    const formerApp = prior && policyOf(prior.values, owner, prior.appNamespace).app;
    if (formerApp && appIdOf(formerApp) !== (policy.app && appIdOf(policy.app)))
      await settleParent(run, formerApp, undefined);
  } catch (error) {
    errors = redacted(findingsOf(error), config, prior?.values);
  } finally {
    run.close();
  }

  const order = new Map([...declared.keys()].map((key, index) => [key, index]));
  const position = ({ key }: Tracked): number => order.get(key) ?? order.size;
  const records = run.records.sort((a, b) => position(a) - position(b) || keyOf(a.ref).localeCompare(keyOf(b.ref)));
  const diagnostics = [...notices.findings(), ...errors];
  if (errors.length === 0) return { ...writeState({ values, records, appNamespace }), diagnostics };
  if (!stored && records.every(({ absent }) => absent) && !policy.app) return { values: null, diagnostics };

  const partial = asContent(records);
  const unfinished: ManifestValues = {
    ...values,
    id: stored ? owner : owner + UNFINISHED,
    content: config.content === null ? null : partial.content,
    content_wo_version: config.content === null ? RETRY_VERSION : null,
  };
  return { ...writeState({ values: unfinished, records: partial.records, appNamespace }), diagnostics };
}
