import { groupKindOf, type KubeObject, withIdentityOf } from "../object/identity.ts";
import { at, type Json, type JsonObject, listAt, objectAt, textAt } from "../object/json.ts";
import { API_SERVICE, CRD } from "../object/kinds.ts";
import { takeField } from "./fields.ts";
import { coversWhole, parsePath, type Step, valuesAt } from "./path.ts";

interface FilledField {
  kind: string;
  path: string;
  /** Given the declared object and its values at the path. */
  when: (object: KubeObject, values: Json[]) => boolean;
}

const isPlaceholder = (value: Json): boolean => !Buffer.from(String(value ?? ""), "base64").includes("-----BEGIN");
const isInjected = (object: KubeObject, bundles: Json[]): boolean =>
  bundles.every(isPlaceholder) ||
  Object.keys(objectAt(object, "metadata", "annotations")).some((name) => /\/inject-(?:ca|apiserver-ca)/.test(name));
const isBlank = (_object: KubeObject, values: Json[]): boolean => values.length > 0 && values.every((value) => !value);

/** Fields that install files declare and a controller then fills in. */
const FILLED_BY_CONTROLLERS: readonly FilledField[] = [
  // The aggregation controller owns the rules.
  {
    kind: "clusterrole.rbac.authorization.k8s.io",
    path: "rules",
    when: (role) => Boolean(at(role, "aggregationRule")),
  },
  // A certificate injector replaces the placeholder.
  { kind: API_SERVICE, path: "spec.caBundle", when: isInjected },
  { kind: CRD, path: "spec.conversion.webhook.clientConfig.caBundle", when: isInjected },
  ...["mutating", "validating"].map((type) => ({
    kind: `${type}webhookconfiguration.admissionregistration.k8s.io`,
    path: "webhooks[*].clientConfig.caBundle",
    when: isInjected,
  })),
  // istiod turns Ignore into Fail once it serves the webhook.
  {
    kind: "validatingwebhookconfiguration.admissionregistration.k8s.io",
    path: "webhooks[*].failurePolicy",
    when: (object) => listAt(object, "webhooks").some((hook) => textAt(hook, "name")?.endsWith("validation.istio.io")),
  },
  // The binder and the scheduler fill these in, and the server lets nobody empty them again.
  { kind: "persistentvolumeclaim", path: "spec.volumeName", when: isBlank },
  { kind: "persistentvolumeclaim", path: "spec.storageClassName", when: (_claim, values) => values.includes(null) },
  { kind: "persistentvolume", path: "spec.claimRef", when: isBlank },
  { kind: "pod", path: "spec.nodeName", when: isBlank },
  // The type demands these keys, so files leave them empty for a controller that issues the certificate.
  ...["tls.crt", "tls.key", "ca.crt"].map((key) => ({ kind: "secret", path: `data["${key}"]`, when: isBlank })),
];

export function filledPathsOf(object: KubeObject): Step[][] {
  const kind = groupKindOf(object);
  return FILLED_BY_CONTROLLERS.filter((rule) => rule.kind === kind).flatMap(({ path, when }) => {
    const steps = parsePath(path) ?? [];
    return when(object, valuesAt(object, steps)) ? [steps] : [];
  });
}

export function ignoresEverything(paths: readonly Step[][]): boolean {
  return coversWhole(paths);
}

export function withoutFields(object: KubeObject, paths: readonly Step[][]): KubeObject {
  return withLiveFields(object, paths, undefined, undefined);
}

/** The object with the live values at some paths. Its identity always stays. */
export function withLiveFields(
  object: KubeObject,
  paths: readonly Step[][],
  live: KubeObject | undefined,
  previous: Json | undefined,
): KubeObject {
  if (paths.length === 0) return object;
  let result: JsonObject = object;
  for (const path of paths) result = objectAt(takeField(result, path, live, previous));
  return withIdentityOf(object, result);
}
