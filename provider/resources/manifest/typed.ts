import type { ManifestValues } from "../../../schema/manifest.ts";
import { Problem } from "../../diagnostics.ts";
import { contentOfLive } from "../../kube/merge/authored.ts";
import { stubOf } from "../../kube/object/identity.ts";
import { at, isEmpty, type JsonObject, listAt, textAt } from "../../kube/object/json.ts";
import type { Connected } from "../../lifecycle/connect.ts";
import type { Source } from "../../lifecycle/source.ts";
import type { State } from "../../lifecycle/state.ts";
import type { Stored } from "../../plugin/api.ts";
import { textOf } from "../../sources/text/source.ts";
import { importedManifest } from "./import.ts";

// The state of a typed resource of hashicorp/kubernetes holds no manifest. So a move only names the object, and the
// refresh that follows reads it.

/** By type, without "kubernetes_" and a version. Where that provider wrote a beta version, the same objects are here. */
const KINDS: Record<string, [apiVersion: string, kind: string]> = {
  api_service: ["apiregistration.k8s.io/v1", "APIService"],
  cluster_role: ["rbac.authorization.k8s.io/v1", "ClusterRole"],
  cluster_role_binding: ["rbac.authorization.k8s.io/v1", "ClusterRoleBinding"],
  config_map: ["v1", "ConfigMap"],
  cron_job: ["batch/v1", "CronJob"],
  csi_driver: ["storage.k8s.io/v1", "CSIDriver"],
  daemon_set: ["apps/v1", "DaemonSet"],
  daemonset: ["apps/v1", "DaemonSet"],
  default_service_account: ["v1", "ServiceAccount"],
  deployment: ["apps/v1", "Deployment"],
  endpoint_slice: ["discovery.k8s.io/v1", "EndpointSlice"],
  endpoints: ["v1", "Endpoints"],
  horizontal_pod_autoscaler: ["autoscaling/v2", "HorizontalPodAutoscaler"],
  ingress: ["networking.k8s.io/v1", "Ingress"],
  ingress_class: ["networking.k8s.io/v1", "IngressClass"],
  job: ["batch/v1", "Job"],
  limit_range: ["v1", "LimitRange"],
  mutating_webhook_configuration: ["admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"],
  namespace: ["v1", "Namespace"],
  network_policy: ["networking.k8s.io/v1", "NetworkPolicy"],
  persistent_volume: ["v1", "PersistentVolume"],
  persistent_volume_claim: ["v1", "PersistentVolumeClaim"],
  pod: ["v1", "Pod"],
  pod_disruption_budget: ["policy/v1", "PodDisruptionBudget"],
  priority_class: ["scheduling.k8s.io/v1", "PriorityClass"],
  replication_controller: ["v1", "ReplicationController"],
  resource_quota: ["v1", "ResourceQuota"],
  role: ["rbac.authorization.k8s.io/v1", "Role"],
  role_binding: ["rbac.authorization.k8s.io/v1", "RoleBinding"],
  runtime_class: ["node.k8s.io/v1", "RuntimeClass"],
  secret: ["v1", "Secret"],
  service: ["v1", "Service"],
  service_account: ["v1", "ServiceAccount"],
  stateful_set: ["apps/v1", "StatefulSet"],
  storage_class: ["storage.k8s.io/v1", "StorageClass"],
  validating_admission_policy: ["admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"],
  validating_webhook_configuration: ["admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"],
};

const REFUSALS: readonly [types: string[], why: string][] = [
  [
    ["annotations", "config_map_v1_data", "env", "labels", "node_taint", "secret_v1_data"],
    "It owns only part of an object, and a k8s_manifest would own all of it. Write the same fields with a k8s_patch, and forget the old resource with a removed block that has destroy = false.",
  ],
  [
    ["certificate_signing_request", "token_request"],
    "It holds the answer to a request, and no object that stays in the cluster. Keep it as it is.",
  ],
];

/** Undefined for a type that is none of that provider's typed resources. */
export function moveTyped(typeName: string, state: JsonObject): Stored<ManifestValues> | undefined {
  const type = /^kubernetes_(\w+?)(?:_v\d(?:beta\d)?)?$/.exec(typeName)?.[1] ?? "";
  const refusal = REFUSALS.find(([types]) => types.includes(type));
  if (refusal) throw new Problem(`Cannot move a ${typeName} to k8s_manifest`, refusal[1]);
  const [apiVersion, kind] = (Object.hasOwn(KINDS, type) && KINDS[type]) || [];
  const metadata = listAt(state, "metadata")[0] ?? at(state, "metadata");
  const name = textAt(metadata, "name");
  if (!apiVersion || !kind || !name) return undefined;
  const stub = stubOf({ apiVersion, kind, name, namespace: textAt(metadata, "namespace") ?? "" });
  // What was written with data_wo must stay out of state.
  const isWriteOnly =
    kind === "Secret" &&
    Boolean(state.data_wo_revision || state.binary_data_wo_revision || [state.data, state.binary_data].every(isEmpty));
  return importedManifest([stub], {}, () => ({ type: "imported", isUnread: !isWriteOnly || undefined }));
}

/** The state with the content of the object that a move has only named. */
export async function readMoved(
  state: State<ManifestValues>,
  { cluster, stopping }: Connected,
  contentOf: Source<ManifestValues>["contentOf"],
): Promise<State<ManifestValues>> {
  const [entry] = state.entries;
  if (entry?.origin.type !== "imported" || !entry.origin.isUnread) return state;
  const live = await stopping.race(cluster.get(entry.ref));
  if (live === undefined) return state;
  const read = {
    ...state,
    values: { ...state.values, content: textOf([contentOfLive(live)]) },
    entries: [{ ...entry, origin: { ...entry.origin, isUnread: undefined } }],
  };
  return { ...read, content: contentOf(read) };
}
