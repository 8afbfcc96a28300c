import type { ChartValues } from "../../../schema/chart.ts";
import type { ManifestValues } from "../../../schema/manifest.ts";
import { createNamespace } from "../../engine/hooks.ts";
import type { Operation } from "../../engine/operation.ts";
import { parsePrivateState } from "../../inventory/private-state.ts";
import type { Result } from "../../plugin/api.ts";
import { applyManifest, type Planned, type Stages } from "../manifest/apply.ts";
import { readState } from "../manifest/state.ts";
import { type Config, namespaceOf } from "./arguments.ts";
import { asChart, asManifest, type Prior } from "./as-manifest.ts";
import { type Charts, localDigestOf } from "./charts.ts";
import { type ChartRecord, withRecord } from "./record.ts";

export interface ChartChange {
  prior: Prior | undefined;
  planned: Config;
  config: ChartValues;
  private: string;
}

/** A repair of drift, or a change of arguments that Helm does not see. It runs no helm and no hooks. */
export async function applyStored(
  charts: Charts,
  change: ChartChange,
  record: ChartRecord,
): Promise<Result<ChartValues | null>> {
  const { planned, config } = change;
  const { crds, intended = record.content } = record;
  const files = localDigestOf(config);
  const request = { planned: asManifest(planned, intended, crds), config: asManifest(config, intended, crds) };
  const result = await applyAsManifest(charts, change, request, {
    before: (operation) => ensureNamespace(operation, config).then(() => request),
    after: async () => {},
  });
  if (result.values === null) return { ...result, values: null };
  const sent = { content: result.values.content ?? "", intended: hasFailed(result) ? intended : undefined };
  const next = { ...record, ...sent, files, origin: undefined, hasRunPreDelete: undefined };
  return {
    ...result,
    values: asChart(planned as ChartValues, result.values),
    private: withRecord(result.private, next),
  };
}

export function applyAsManifest(
  { session }: Charts,
  { prior, private: text }: ChartChange,
  request: Planned,
  stages: Stages,
): Promise<Result<ManifestValues | null>> {
  const state = prior && readState({ values: prior.manifest, private: text });
  return applyManifest(session, state, { ...request, claimant: parsePrivateState(text).claimant }, stages);
}

/** Returns whether it has made the namespace. */
export async function ensureNamespace(operation: Operation, config: ChartValues): Promise<boolean> {
  return Boolean(config.create_namespace) && createNamespace(operation, namespaceOf(config));
}

export function hasFailed({ diagnostics = [] }: Result<unknown>): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}
