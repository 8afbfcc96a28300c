import type { ChartValues } from "../../../schema/chart.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { Source } from "../../lifecycle/source.ts";
import { haveSame, validateChartArguments, withDefaults, withoutSecrets } from "./arguments.ts";
import { Attempts } from "./attempt.ts";
import { Charts } from "./charts.ts";
import { storedContent } from "./content.ts";
import { releaseToDelete, uninstall } from "./destroy.ts";
import { propose } from "./plan.ts";
import { refreshRelease } from "./refresh.ts";
import { ChartRollout } from "./rollout.ts";

/** The documents of a k8s_chart: what Helm renders, with the hooks, CRDs and release that go with it. */
export function createChartSource(session: Session): Source<ChartValues> {
  const attempts = new Attempts(new Charts(session));
  return {
    validate: validateChartArguments,
    contentOf: (stored) => storedContent(stored.values, stored, "sent"),
    redact: (diagnostics, values) => withoutSecrets(diagnostics, values, attempts.recordedSecrets),
    refresh: refreshRelease,
    replacing: (prior, config) =>
      (["name", "namespace"] as const).filter((name) => !haveSame(prior, withDefaults(config), [name])),
    propose: (prior, config) => propose(attempts, prior, config),
    rollout: (prior, planned, config) => new ChartRollout(attempts, prior, planned, config),
    releaseToDelete,
    uninstall: (state, operation, successor) => uninstall(attempts, state, operation, successor),
  };
}
