import { CHART_STATE_VERSION, type ChartValues, chartBlock } from "../../../schema/chart.ts";
import { refuseNewerFormat } from "../../inventory/private-state.ts";
import { validateArguments } from "../../lifecycle/arguments.ts";
import { lifecycleOf } from "../../lifecycle/resource.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { Source } from "../../lifecycle/source.ts";
import { upgradeValues } from "../../lifecycle/upgrade.ts";
import type { Resource } from "../../plugin/api.ts";
import { importChart, moveChart } from "./adopt.ts";
import { haveSame, validateChartArguments, withDefaults, withoutSecrets } from "./arguments.ts";
import { Attempts } from "./attempt.ts";
import { Charts } from "./charts.ts";
import { storedContent } from "./content.ts";
import { releaseToDelete, uninstall } from "./destroy.ts";
import { announceUnmatched } from "./helm-release.ts";
import { propose } from "./plan.ts";
import { refreshRelease } from "./refresh.ts";
import { ChartRollout } from "./rollout.ts";

export function createChartResource(session: Session): Resource<ChartValues> {
  const attempts = new Attempts(new Charts(session));
  const source: Source<ChartValues> = {
    validate: validateChartArguments,
    contentOf: (stored) => storedContent(stored.values, stored, "sent"),
    redact: (diagnostics, values) => withoutSecrets(diagnostics, values, attempts.recordedSecrets),
    remarks: ({ values, release }, config) =>
      announceUnmatched(release?.movedSettings ?? [], values, config, session.registries()),
    refresh: refreshRelease,
    replacing: (prior, config) =>
      (["name", "namespace"] as const).filter((name) => !haveSame(prior, withDefaults(config), [name])),
    propose: (prior, config) => propose(attempts, prior, config),
    rollout: (prior, planned, config) => new ChartRollout(attempts, prior, planned, config),
    releaseToDelete,
    uninstall: (state, operation, successor) => uninstall(attempts, state, operation, successor),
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
