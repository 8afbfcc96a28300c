// The generator spells "k8s" as "K8S". Both spellings are exported.
export * from "./generated/providers/k8s/chart/index";

export * from "./generated/providers/k8s/data-k8s-cluster/index";
export {
  DataK8SCluster as DataK8sCluster,
  type DataK8SClusterConfig as DataK8sClusterConfig,
} from "./generated/providers/k8s/data-k8s-cluster/index";
export * from "./generated/providers/k8s/data-k8s-object/index";
export {
  DataK8SObject as DataK8sObject,
  type DataK8SObjectConfig as DataK8sObjectConfig,
} from "./generated/providers/k8s/data-k8s-object/index";
export * from "./generated/providers/k8s/data-k8s-objects/index";
export {
  DataK8SObjects as DataK8sObjects,
  type DataK8SObjectsConfig as DataK8sObjectsConfig,
} from "./generated/providers/k8s/data-k8s-objects/index";
export * from "./generated/providers/k8s/data-k8s-render/index";
export {
  DataK8SRender as DataK8sRender,
  type DataK8SRenderConfig as DataK8sRenderConfig,
} from "./generated/providers/k8s/data-k8s-render/index";
export * from "./generated/providers/k8s/manifest/index";
export * from "./generated/providers/k8s/patch/index";
export type {
  K8SProviderClusters,
  K8SProviderClustersExec,
  K8SProviderConfig,
  K8SProviderConfig as K8sProviderConfig,
  K8SProviderExec,
} from "./generated/providers/k8s/provider/index";
export { K8sProvider, K8sProvider as K8SProvider } from "./provider";
export { toContent } from "./to-content";
