import { CHART_STATE_VERSION } from "../../schema/chart.ts";
import type { catalogue } from "../../schema/index.ts";
import { MANIFEST_STATE_VERSION } from "../../schema/manifest.ts";
import { PATCH_STATE_VERSION } from "../../schema/patch.ts";
import { Session } from "../lifecycle/session.ts";
import type { Implementation } from "../plugin/api.ts";

type Provider = Implementation<typeof catalogue>;

export function createProvider(): Provider {
  const stopping = new AbortController();
  const session = new Session(stopping.signal);
  const object = async (isEphemeral: boolean): ReturnType<Provider["dataSources"]["k8s_object"]> =>
    (await import("./object.ts")).createObjectSource(session, isEphemeral);
  let manifest: ReturnType<Provider["resources"]["k8s_manifest"]> | undefined;
  let chart: ReturnType<Provider["resources"]["k8s_chart"]> | undefined;
  let patch: ReturnType<Provider["resources"]["k8s_patch"]> | undefined;
  return {
    stateVersions: {
      k8s_manifest: MANIFEST_STATE_VERSION,
      k8s_chart: CHART_STATE_VERSION,
      k8s_patch: PATCH_STATE_VERSION,
    },
    configure: (config) => session.configure(config),
    stop: () => stopping.abort(),
    resources: {
      k8s_manifest() {
        manifest ??= import("./manifest/resource.ts").then(({ createManifestResource }) =>
          createManifestResource(session),
        );
        return manifest;
      },
      k8s_chart() {
        chart ??= import("./chart/resource.ts").then(({ createChartResource }) => createChartResource(session));
        return chart;
      },
      k8s_patch() {
        patch ??= import("./patch/resource.ts").then(({ createPatchResource }) => createPatchResource(session));
        return patch;
      },
    },
    dataSources: {
      k8s_object: () => object(false),
      k8s_objects: async () => (await import("./objects.ts")).createObjectsSource(session),
      k8s_cluster: async () => (await import("./cluster.ts")).createClusterSource(session),
      k8s_render: async () => (await import("./render.ts")).createRenderSource(session),
    },
    ephemeralResources: { k8s_object: () => object(true) },
    functions: async () => (await import("./functions.ts")).functions,
  };
}
