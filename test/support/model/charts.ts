import { isHook } from "../../../provider/helm/hooks.ts";
import { withOwnership } from "../../../provider/helm/objects.ts";
import { namespaceOf, valuesOf } from "../../../provider/sources/chart/arguments.ts";

/** A chart that renders the `documents` of its values. */
export const CHART_FILES = {
  "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
  "templates/all.yaml": "{{ range .Values.documents }}\n---\n{{ toYaml . }}\n{{ end }}\n",
};

/** While a cluster has this API, the chart renders the `optional` documents of its values too. */
export const OPTIONAL_API = "optional.example.com/v1";

const files = new Map(Object.entries(CHART_FILES).map(([path, text]) => [path, Buffer.from(text)]));

/** The arguments of a release of that chart. The provider takes a chart to ask the cluster if its values do. */
export function chartArguments({ documents, crds = [], optional }) {
  const asking = optional && { optional, condition: "{{ .Capabilities }}" };
  const values = [JSON.stringify({ documents, crds, ...asking })];
  return { chart: "shop", repository: "https://charts.invalid", version: "1.0.0", values };
}

/** Stands in for `Charts`, and so for Helm. */
export class ModelCharts {
  hasHelm = true;
  helm = { supportedVersion: async () => "4.0.0" };
  load = async () => ({ name: "shop", version: "1.0.0", appVersion: "", files });

  constructor(session) {
    this.session = session;
  }

  access = async () => (await this.session.connect(null)).cluster;

  renderer(config, chart, revision, isUpgrade) {
    const release = {
      name: config.name,
      namespace: namespaceOf(config),
      revision,
      isUpgrade,
      values: valuesOf(config),
    };
    const render = async ({ apiVersions }) => {
      const { documents, crds, optional = [] } = JSON.parse(config.values[0]);
      const all = [...documents, ...(apiVersions.includes(OPTIONAL_API) ? optional : [])];
      return {
        crds,
        objects: all.filter((one) => !isHook(one)).map((one) => withOwnership(one, release)),
        hooks: all.filter(isHook),
        sources: new Map(),
        notes: "",
        capabilities: { kubeVersion: "v1.33.0", apiVersions: [...apiVersions] },
      };
    };
    return { chart, release, offline: render, against: render, crds: async (access) => (await render(access)).crds };
  }
}
