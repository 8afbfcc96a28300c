import { blankOf } from "../../../schema/block.ts";
import { CHART_STATE_VERSION, type ChartValues, chartBlock } from "../../../schema/chart.ts";
import { diagnosticsOf } from "../../diagnostics.ts";
import { refuseNewerFormat } from "../../inventory/private-state.ts";
import { parseJson } from "../../kube/object/json.ts";
import type { Resource, Result, Stored } from "../../plugin/api.ts";
import { Unknown } from "../../plugin/values.ts";
import { validateArguments } from "../manifest/arguments.ts";
import { readManifest } from "../manifest/read.ts";
import type { Session } from "../session.ts";
import { adoptRelease, importChart, moveChart } from "./adopt.ts";
import { applyStored } from "./apply.ts";
import { validateChartArguments, withDefaults, withoutSecrets } from "./arguments.ts";
import { asChart, asManifest, priorOf } from "./as-manifest.ts";
import { Charts } from "./charts.ts";
import { destroyChart } from "./destroy.ts";
import { planChart } from "./plan.ts";
import { awaitsRelease, withRecordOf } from "./record.ts";
import { rollOut } from "./rollout.ts";

export function createChartResource(session: Session): Resource<ChartValues> {
  const charts = new Charts(session);
  return {
    validate(config) {
      validateChartArguments(config);
      validateArguments(asManifest(config, "", []));
      session.warmUp(config.cluster);
    },
    upgrade(version, stateJson) {
      refuseNewerFormat(version, CHART_STATE_VERSION);
      // Attributes that were added since are null.
      return { ...blankOf(chartBlock), ...(parseJson(stateJson) as object) };
    },
    read: (stored) => readChart(charts, stored),
    plan: (request) => planChart(charts, request),
    async apply({ prior: values, planned, config: given, private: text }) {
      const prior = values ? priorOf(session, { values, private: text }) : undefined;
      if (!planned || !given) {
        const result = prior && (await destroyChart(charts, prior));
        return {
          values: null,
          ...result,
          diagnostics: withoutSecrets(result?.diagnostics ?? [], values ?? blankOf(chartBlock)),
        };
      }
      const config = withDefaults(given) as ChartValues;
      const change = { prior, planned, config, private: text };
      const record = planned.notes instanceof Unknown ? undefined : prior?.record;
      const work = record ? applyStored(charts, change, record) : rollOut(charts, change);
      const result = await work.catch((error) => ({ values, private: text, diagnostics: diagnosticsOf(error) }));
      return { ...result, diagnostics: withoutSecrets(result.diagnostics ?? [], config) };
    },
    import: async (id) => importChart(charts, id),
    move: moveChart,
  };
}

async function readChart(charts: Charts, given: Stored<ChartValues>): Promise<Result<ChartValues>> {
  const adopted = awaitsRelease(given.private) ? await adoptRelease(charts, given.values) : undefined;
  const stored = adopted ?? given;
  const result = await readManifest(charts.session, {
    values: priorOf(charts.session, stored).manifest,
    private: stored.private,
  });
  return {
    values: asChart(stored.values, result.values),
    private: withRecordOf(stored.private, result.private),
    diagnostics: [...(adopted?.diagnostics ?? []), ...(result.diagnostics ?? [])],
  };
}
