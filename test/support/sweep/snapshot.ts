import { holdersIn, LAST_APPLIED } from "../objects.ts";

/** These hold ids and counts, which differ between any two runs. */
const VARIES =
  /^terraform-provider-k8s\/(hook|last-applied-keys)$|controller-uid$|\.kubernetes\.io\/(revision|id|part-of)$/;
/** These name a resource's id. */
const MARK = /^(holder|patch)\.terraform-provider-k8s\//;

const steady = (map = {}) =>
  Object.fromEntries(
    Object.entries(map).flatMap(([key, value]) =>
      key === LAST_APPLIED || MARK.test(key) ? [] : [[key, VARIES.test(key) ? "" : value]],
    ),
  );

/** What two runs must agree on: the objects by `kind/name`, and the status of each revision of the release. */
export function snapshotOf(lives, namespace) {
  const snapshot = { objects: {}, revisions: {} };
  for (const live of JSON.parse(JSON.stringify(lives).replaceAll(namespace, "NAMESPACE"))) {
    const { kind, type, data, spec, metadata } = live;
    if (type === "helm.sh/release.v1") {
      snapshot.revisions[metadata.labels.version] = metadata.labels.status;
      continue;
    }
    snapshot.objects[`${kind.toLowerCase()}/${metadata.name}`] = {
      ...{ type, data, labels: steady(metadata.labels), annotations: steady(metadata.annotations) },
      isHeld: holdersIn(live).length > 0,
      patches: Object.keys(metadata.annotations ?? {}).filter((key) => key.startsWith("patch.")).length,
      minReadySeconds: spec?.minReadySeconds,
      image: spec?.template?.spec.containers[0].image,
      isRestarted: spec?.template?.metadata?.annotations !== undefined,
    };
  }
  return snapshot;
}
