import { expect, test } from "vitest";
import { failureFrom } from "../../../provider/kubectl/failure.ts";

const file = (index) => `"/tmp/x/3-objects/0000${index}.json"`;
const patchError = (index, cause) =>
  `Error from server (Invalid): error when applying patch:\n{"data":{"key":"echoed"}}\nto:\nResource: "r"\nName: "a", Namespace: "x"\nfor: ${file(index)}: error when patching ${file(index)}: ${cause}`;
const IMMUTABLE = 'spec.selector: Invalid value: {"matchLabels":{"a":"echoed"}}: field is immutable';

test.for([
  [patchError(0, `Deployment.apps "a" is invalid: ${IMMUTABLE}`), "immutable"],
  [
    patchError(0, `Deployment.apps "a" is invalid: [${IMMUTABLE}, spec.replicas: Invalid value: -1: must be positive]`),
    "invalid",
  ],
  [
    `The Job "a" is invalid: \n* ${IMMUTABLE}\n* spec.template: Invalid value: core.PodTemplateSpec{Name:"echoed"}: field is immutable`,
    "immutable",
  ],
  [
    'The Service "a" is invalid: spec.clusterIPs[0]: Invalid value: []string{"echoed"}: may not change once set',
    "immutable",
  ],
  ['The Secret "a" is invalid: data: Forbidden: field is immutable when `immutable` is set', "immutable"],
  ['The Pod "a" is invalid: metadata.labels: Invalid value: "field is immutable": a valid label must be', "invalid"],
  [
    patchError(
      0,
      ' "" is invalid: patch: Invalid value: "map[a:\\"echoed\\"]": strict decoding error: unknown field "b"',
    ),
    "unknown field",
  ],
  [
    "Error from server: failed to create typed patch object (x/m; apps/v1, Kind=Deployment): .spec.replicas: expected numeric",
    "invalid",
  ],
  [
    'The Service "a" is invalid: spec.ports[0].nodePort: Invalid value: 30000: provided port is already allocated',
    "allocated",
  ],
  [
    'Error from server (InternalError): Internal error occurred: failed calling webhook "a": x509: unknown authority',
    "webhook down",
  ],
  ['Error from server (Forbidden): admission webhook "a" denied the request: connection refused', "denied"],
  [
    'Error from server (Forbidden): secrets "a" is forbidden: unable to create new content in namespace x because it is being terminated',
    "terminating",
  ],
  [
    'Error from server (Forbidden): pods "a" is forbidden: error looking up service account x/default',
    "missing prerequisite",
  ],
  ["error: You must be logged in to the server (Unauthorized)", "unauthorized"],
  ["Error from server (TooManyRequests): slow down", "unavailable"],
  [
    'error: error validating data: failed to download openapi: Get "https://h": dial tcp: connection refused',
    "unreachable",
  ],
  ["Unable to connect to the server: getting credentials: exec: executable aws not found", "login"],
  ['failed to refresh token: oauth2: "invalid_grant" "Token is not active"', "login"],
  ["No valid id-token, and cannot refresh without refresh-token", "login"],
  ['The Widget "a" is invalid: spec.size: Invalid value: 2: failed rule: self == oldSelf', "immutable"],
  ['The Widget "a" is invalid: spec.size: Invalid value: 2: failed rule: self >= oldSelf', "invalid"],
  [
    'The Job "a" is invalid: spec.completions: Invalid value: 3: can only be modified in tandem with spec.parallelism',
    "immutable",
  ],
  ['Error from server (Forbidden): pods "a" is forbidden: exceeded quota: q, requested: pods=1', "denied"],
  [
    'Error from server (Forbidden): pods "a" is forbidden: violates PodSecurity "restricted:latest": privileged',
    "denied",
  ],
  ['Error from server (Forbidden): pods "a" is forbidden: User "u" cannot create resource "pods"', "forbidden"],
  ['Error from server (NotFound): rolebindings.rbac.authorization.k8s.io "a" not found', "missing role"],
  ['error: unable to find api field in struct PodSpec for the json field "resources"', "newer than kubectl"],
  ["something new", "other"],
])("%j is %s", ([message, cause]) => {
  const failure = failureFrom(message);
  expect(failure.cause).toBe(cause);
  expect(failure.detail).not.toMatch(/echoed|\.json/);
});
