export const holderMark = (id) => `holder.terraform-provider-k8s/${id}`;
/** The ids of the resources whose mark an object bears. */
export const holdersIn = ({ metadata }) =>
  Object.keys(metadata.annotations ?? {}).flatMap((name) => name.split(holderMark(""))[1] ?? []);
export const ADOPTED = "terraform-provider-k8s/adopted";
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export const object = (apiVersion, kind, name, fields = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...fields,
});

export const configMap = (name, data = { key: "value" }, metadata = {}) =>
  object("v1", "ConfigMap", name, { data }, metadata);

export const secret = (name, stringData, metadata = {}) => object("v1", "Secret", name, { stringData }, metadata);

export const namespaceObject = (name, metadata = {}) => object("v1", "Namespace", name, {}, metadata);

export const service = (name, spec = {}) => object("v1", "Service", name, { spec: { ports: [{ port: 80 }], ...spec } });

export const claim = (name, spec = {}) =>
  object("v1", "PersistentVolumeClaim", name, {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
  });

export const role = (name, rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }]) =>
  object("rbac.authorization.k8s.io/v1", "Role", name, { rules });

export function deployment(name, container = {}, spec = {}, metadata = {}) {
  const labels = spec.selector?.matchLabels ?? { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "web:1", ...container }] } };
  return object(
    "apps/v1",
    "Deployment",
    name,
    { spec: { selector: { matchLabels: labels }, template, ...spec } },
    metadata,
  );
}

/** A workload of another kind, with the pod and the selector of `deployment`. */
export const workload = (kind, ...args) => ({ ...deployment(...args), kind });

/** A workload with more fields in its pods' spec. */
export function withPodSpec(owner, fields) {
  const copy = structuredClone(owner);
  Object.assign(copy.spec.template.spec, fields);
  return copy;
}

export function job(name, image = "migrate:1", spec = {}) {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "main", image }] } };
  return object("batch/v1", "Job", name, { spec: { template, ...spec } });
}

/** The CRD of `Widget` in a group. Tests use their namespace's name in the group, to keep it to themselves. */
export function widgetDefinition(group, properties = { size: { type: "integer" } }, scope = "Namespaced") {
  const status = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const openAPIV3Schema = { type: "object", properties: { spec: { type: "object", properties }, status } };
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `widgets.${group}`, {
    spec: {
      group,
      scope,
      names: { kind: "Widget", plural: "widgets" },
      versions: [
        { name: "v1", served: true, storage: true, subresources: { status: {} }, schema: { openAPIV3Schema } },
      ],
    },
  });
}

export const widget = (group, name, spec = { size: 1 }, metadata = {}) =>
  object(`${group}/v1`, "Widget", name, { spec }, metadata);

export const imageOf = (workload) => workload.spec.template.spec.containers[0].image;

const now = () => new Date().toISOString().replace(/\.\d+/, "");
const conditions = (...types) =>
  types.map((type) => ({ type, status: "True", reason: "Tested", lastTransitionTime: now() }));

/** Statuses for tests without a cluster. In one, the controllers write them. */
export const rolledOut = (generation = 1, replicas = 1) => ({
  observedGeneration: generation,
  replicas,
  updatedReplicas: replicas,
  readyReplicas: replicas,
  availableReplicas: replicas,
});
export const jobComplete = () => ({
  startTime: now(),
  completionTime: now(),
  succeeded: 1,
  conditions: conditions("SuccessCriteriaMet", "Complete"),
});
export const jobFailed = () => ({ startTime: now(), failed: 1, conditions: conditions("FailureTarget", "Failed") });
