import { groupKindOf, type Typed } from "../object/identity.ts";
import { isBuiltIn } from "../object/kinds.ts";

/** The merge key of a list of plain values, which are their own keys. */
export const ITSELF = "";

/** The lists that a strategic merge patch merges, matched against `kind:field.field`. It replaces all others. */
const MERGE_KEYS: readonly [RegExp, string][] = [
  [/[:.]metadata\.finalizers$|^node:spec\.podCIDRs$/, ITSELF],
  [/[:.]metadata\.ownerReferences$/, "uid"],
  [/spec\.(?:containers|initContainers|ephemeralContainers|volumes)$|ontainers\.env$/, "name"],
  [/spec\.(?:imagePullSecrets|resourceClaims|schedulingGates)$/, "name"],
  [/^serviceaccount:secrets$|^csinode\..*:spec\.drivers$/, "name"],
  [/:webhooks$|\.matchConditions$|^validatingadmissionpolicy\..*:spec\.variables$/, "name"],
  [/ontainers\.ports$/, "containerPort"],
  [/ontainers\.volumeMounts$/, "mountPath"],
  [/ontainers\.volumeDevices$/, "devicePath"],
  [/spec\.hostAliases$/, "ip"],
  [/spec\.topologySpreadConstraints$/, "topologyKey"],
  [/^service:spec\.ports$/, "port"],
];

/** `fields` leads to a list, as in `spec.containers.env`. Undefined if that is replaced whole, as a custom resource's is. */
export function mergeKeyAt(typed: Typed, fields: string): string | undefined {
  const place = `${groupKindOf(typed)}:${fields}`;
  return isBuiltIn(typed) ? MERGE_KEYS.find(([pattern]) => pattern.test(place))?.[1] : undefined;
}
