import type { catalogue } from "../../schema/index.ts";
import { MANIFEST_STATE_VERSION } from "../../schema/manifest.ts";
import type { Implementation } from "../plugin/api.ts";

const missing = (): Promise<never> => Promise.reject(new Error("not implemented"));

export function createProvider(): Implementation<typeof catalogue> {
  const stopping = new AbortController();
  return {
    stateVersions: { k8s_manifest: MANIFEST_STATE_VERSION },
    configure: async () => {},
    stop: () => stopping.abort(),
    resources: { k8s_manifest: missing },
    dataSources: { k8s_object: missing, k8s_render: missing },
    ephemeralResources: { k8s_object: missing },
    functions: missing,
  };
}
