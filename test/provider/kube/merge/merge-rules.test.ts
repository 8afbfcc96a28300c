import { expect, test } from "vitest";
import { displacedAt, isSharedMap, keyedListAt } from "../../../../provider/kube/merge/merge-rules.ts";

const [pod, service] = ["Pod", "Service"].map((kind) => ({ apiVersion: "v1", kind }));
const widget = { apiVersion: "example.com/v1", kind: "Widget" };
const admission = (kind) => ({ apiVersion: "admissionregistration.k8s.io/v1", kind });
const CONTAINER = ".spec.containers[]";

test.for([
  [".spec.containers", "name", pod],
  [".spec.jobTemplate.spec.template.spec.initContainers[].env", "name", { apiVersion: "batch/v1", kind: "CronJob" }],
  [".spec.imagePullSecrets", "name", pod],
  [".spec.hostAliases", "ip", pod],
  [".spec.topologySpreadConstraints", "topologyKey", pod],
  [`${CONTAINER}.ports`, "containerPort", pod],
  [`${CONTAINER}.volumeMounts`, "mountPath", pod],
  [`${CONTAINER}.volumeDevices`, "devicePath", pod],
  [".spec.ports", "port", service],
  [".secrets", "name", { apiVersion: "v1", kind: "ServiceAccount" }],
  [".webhooks", "name", admission("MutatingWebhookConfiguration")],
  [".spec.variables", "name", admission("ValidatingAdmissionPolicy")],
  [".metadata.ownerReferences", "uid", widget],
])("%s merges by %s", ([place, key, typed]) => {
  const { idOf } = keyedListAt(typed, place);
  expect(idOf({ [key]: 1, other: 1 })).toBe(idOf({ [key]: 1, other: 2 }));
  expect(idOf({ [key]: 1 })).not.toBe(idOf({ [key]: 2 }));
});

test.for([
  [".spec.tolerations", pod],
  [`${CONTAINER}.args`, pod],
  [`${CONTAINER}.envFrom`, pod],
  [".spec.containers", widget],
])("%s is replaced whole", ([place, typed]) => {
  expect(keyedListAt(typed, place)).toBeUndefined();
});

test("a port's protocol is part of its id, and TCP by default", () => {
  const [bare, tcp, udp] = [undefined, "TCP", "UDP"].map((protocol) =>
    keyedListAt(service, ".spec.ports").idOf({ port: 53, protocol }),
  );
  expect([bare === tcp, bare === udp]).toEqual([true, false]);
});

test.for([
  ["web", "web", true, true],
  ["web", "metrics", false, false],
  [undefined, "", true, false],
])("ports named %j and %j clash in a Service: %s, in a container: %s", ([a, b, ...expected]) => {
  const lists = [keyedListAt(service, ".spec.ports"), keyedListAt(pod, `${CONTAINER}.ports`)];
  expect(lists.map(({ clash }) => clash({ name: a }, { name: b }))).toEqual(expected);
});

test.for([
  [".metadata.labels", true],
  [".spec.template.metadata.annotations", true],
  [".spec.nodeSelector", true],
  [".spec.podLabels", true],
  [".data", true],
  [".binaryData", true],
  [".spec.selector.matchLabels", false],
  [".spec.data", false],
  [".spec.securityContext", false],
])("%s is shared key by key: %s", ([place, expected]) => {
  expect(isSharedMap(place)).toBe(expected);
});

test.for([
  [`${CONTAINER}.env[]`, { valueFrom: {} }, ["value"]],
  [`${CONTAINER}.env[]`, { value: "1" }, ["valueFrom"]],
  [`${CONTAINER}.env[]`, { value: "" }, ["valueFrom"]],
  [`${CONTAINER}.env[]`, { name: "A" }, [], ["value"]],
  [`${CONTAINER}.env[].valueFrom`, { secretKeyRef: {} }, ["configMapKeyRef"]],
  [`${CONTAINER}.lifecycle.preStop`, { sleep: {} }, ["exec"]],
  [`${CONTAINER}.livenessProbe`, { httpGet: {} }, ["exec", "tcpSocket", "grpc"], ["periodSeconds"]],
  [`${CONTAINER}.livenessProbe`, { periodSeconds: 1 }, [], ["exec"]],
  [".spec.volumes[]", { name: "a", secret: {} }, ["emptyDir"]],
  [".spec.volumes[]", { name: "a" }, [], ["emptyDir"]],
  [".spec.resourceClaims[]", { name: "a", resourceClaimName: "a" }, ["resourceClaimTemplateName"]],
  [".spec.strategy", { type: "Recreate" }, ["rollingUpdate"]],
  [".spec.updateStrategy", { type: "OnDelete" }, ["rollingUpdate"]],
  [".spec.updateStrategy", { type: "RollingUpdate" }, [], ["rollingUpdate"]],
  [".spec.securityContext.seccompProfile", { type: "RuntimeDefault" }, ["localhostProfile"]],
  [".spec.defaultBackend", { service: {} }, ["resource"]],
  [".spec.defaultBackend.service.port", { name: "web" }, ["number"]],
  [".webhooks[].clientConfig", { url: "https://example.com" }, ["service"], ["caBundle"]],
  [".spec.paramRef", { selector: {} }, ["name"]],
  [".spec", { minAvailable: 1 }, ["maxUnavailable"]],
  [".spec", { maxUnavailable: 0 }, ["minAvailable"]],
])("at %s, %j displaces %j", ([place, declared, displaced, kept = []]) => {
  const others = [...displaced, ...kept];
  const merged = { ...Object.fromEntries(others.map((key) => [key, "live"])), ...declared };
  const keys = displacedAt(place, declared, {}, merged);
  expect(others.filter((key) => keys.includes(key))).toEqual(displaced);
});

test.for([
  [{ serviceAccountName: "a" }, {}, { serviceAccount: "a" }, ["serviceAccount"]],
  [{ serviceAccount: "a" }, {}, { serviceAccountName: "a" }, ["serviceAccountName"]],
  [{ serviceAccount: "a" }, { serviceAccount: "b" }, { serviceAccountName: "a" }, ["serviceAccountName"]],
  [{ serviceAccount: "a" }, { serviceAccount: "a" }, { serviceAccountName: "a" }, []],
  [{ serviceAccountName: "a" }, { serviceAccountName: "b" }, { serviceAccount: "a" }, []],
  [{}, {}, { serviceAccountName: "default", serviceAccount: "default" }, []],
])("from %j to %j, of the live %j goes %j", ([previous, declared, live, displaced]) => {
  expect(displacedAt(".spec.template.spec", declared, previous, { ...live, ...declared })).toEqual(displaced);
});
