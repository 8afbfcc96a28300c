import { CHART_STATE_VERSION, type ChartValues, chartBlock } from "../../../schema/chart.ts";
import { refuseNewerFormat } from "../../inventory/private-state.ts";
import { validateArguments } from "../../lifecycle/arguments.ts";
import { lifecycleOf } from "../../lifecycle/resource.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { Source } from "../../lifecycle/source.ts";
import { upgradeValues } from "../../lifecycle/upgrade.ts";
import type { Resource } from "../../plugin/api.ts";
import { validateChartArguments } from "../../sources/chart/arguments.ts";
import { createChartSource } from "../../sources/chart/source.ts";
import { importChart, moveChart } from "./adopt.ts";
import { announceUnmatched } from "./helm-release.ts";

export function createChartResource(session: Session): Resource<ChartValues> {
  const source: Source<ChartValues> = {
    ...createChartSource(session),
    remarks: ({ values, release }, config) =>
      announceUnmatched(release?.movedSettings ?? [], values, config, session.registries()),
  };
  return {
    ...lifecycleOf(session, source),
    validate(config) {
      validateChartArguments(config);
      validateArguments(config);
      session.warmUp(config.cluster);
    },
    upgrade(version, stateJson) {
      refuseNewerFormat(version, CHART_STATE_VERSION);
      return upgradeValues(chartBlock, stateJson, source.contentOf);
    },
    import: async (id) => importChart(session, id),
    move: moveChart,
  };
}
