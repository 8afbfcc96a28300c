import { Problem } from "../../diagnostics.ts";
import { annotationOf, formatRef, groupKindOf, groupOf, type KubeObject, keyOf, type Ref } from "./identity.ts";
import { textAt } from "./json.ts";
import { API_SERVICE, CRD, isBuiltIn, isKind, JOB, kindDefinedBy } from "./kinds.ts";

const DEPENDS_ON = "config.kubernetes.io/depends-on";

const WAVE = { definitions: 0, configuration: 1, workloads: 2, customResources: 3, admission: 4 } as const;

const WORKLOADS = [
  "pod",
  "replicationcontroller",
  "deployment.apps",
  "statefulset.apps",
  "daemonset.apps",
  "replicaset.apps",
  JOB,
  "cronjob.batch",
  "horizontalpodautoscaler.autoscaling",
];

/** The first match decides. What matches none is configuration. */
const WAVES: readonly [wave: number, applies: (item: Orderable) => boolean][] = [
  [WAVE.definitions, ({ ref }) => isKind(ref, CRD) || isKind(ref, "namespace")],
  [WAVE.workloads, ({ ref }) => WORKLOADS.includes(groupKindOf(ref))],
  // The token controller deletes such a Secret if its ServiceAccount is not there yet.
  [WAVE.workloads, ({ ref, object }) => isKind(ref, "secret") && object.type === "kubernetes.io/service-account-token"],
  [WAVE.customResources, ({ ref }) => !isBuiltIn(ref)],
  // These go last, or they would intercept objects before the workload behind them runs.
  [WAVE.admission, ({ ref }) => isKind(ref, API_SERVICE) || groupOf(ref) === "admissionregistration.k8s.io"],
];

/** These split a wave, and go first: the server checks others against them, or a new webhook could block them. */
const SENT_FIRST = [
  "APIService",
  "ResourceQuota",
  "LimitRange",
  "StorageClass",
  "ServiceAccount",
  "ClusterRole",
  "Role",
];

export interface Orderable {
  ref: Ref;
  object: KubeObject;
}

/** The entries of the depends-on annotation. Each `apiVersion` is a group with an empty version. */
export function dependenciesOf(object: KubeObject): Ref[] {
  const entries = (annotationOf(object, DEPENDS_ON) ?? "").split(",").map((entry) => entry.trim());
  return entries.filter(Boolean).map((entry) => {
    const [, group, namespace = "", kind, name] =
      /^([^/]*)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/.exec(entry) ?? [];
    if (kind !== undefined && name !== undefined) return { apiVersion: `${group}/`, kind, namespace, name };
    throw new Problem(
      `${object.kind}/${object.metadata.name}: invalid ${DEPENDS_ON}`,
      `Expected group/namespaces/NAMESPACE/Kind/name or group/Kind/name, not "${entry}". The core group is empty.`,
    );
  });
}

/** Groups objects into waves. Each needs only what earlier waves hold. */
export function inWaves<T extends Orderable>(items: readonly T[], declaredNeeds = dependenciesOf): T[][] {
  const providers = new Map<string, T>();
  for (const item of items) {
    providers.set(keyOf(item.ref), item);
    const definedKind = kindDefinedBy(item.object);
    if (definedKind) providers.set(`kind ${definedKind}`, item);
    if (isKind(item.ref, API_SERVICE) && textAt(item.object, "spec", "service", "name")) {
      providers.set(`group ${textAt(item.object, "spec", "group")}`, item);
    }
  }
  const needsOf = ({ ref, object }: T): T[] =>
    [`namespace/${ref.namespace}`, `kind ${groupKindOf(ref)}`, `group ${groupOf(ref)}`]
      .concat(declaredNeeds(object).map(keyOf))
      .flatMap((name) => providers.get(name) ?? []);

  // Depth first, on a stack of our own: a chain of dependencies can be as long as the content.
  const levels = new Map<T, number>();
  for (const start of items) {
    const trail = levels.has(start) ? [] : [start];
    const onTrail = new Set(trail);
    for (let item = trail.at(-1); item !== undefined; item = trail.at(-1)) {
      const needs = needsOf(item);
      const open = needs.find((need) => !levels.has(need));
      if (open === undefined) {
        levels.set(item, Math.max(waveOf(item), ...needs.map((need) => (levels.get(need) ?? 0) + 1)));
        trail.pop();
      } else if (onTrail.has(open)) {
        const cycle = [...trail.slice(trail.indexOf(open)), open].map(({ ref }) => formatRef(ref));
        throw new Problem(`${cycle[0]}: dependency cycle`, `${DEPENDS_ON} leads in a circle: ${cycle.join(" -> ")}.`);
      } else {
        onTrail.add(open);
        trail.push(open);
      }
    }
  }

  const waves: T[][] = [];
  for (const item of items) {
    const index = 2 * (levels.get(item) ?? 0) + (SENT_FIRST.includes(item.ref.kind) ? 0 : 1);
    waves[index] ??= [];
    waves[index].push(item);
  }
  return waves.filter(Boolean);
}

/** The waves in reverse. An annotation that someone has broken since must not block a destroy. */
export function inDeletionWaves<T extends Orderable>(items: readonly T[]): T[][] {
  try {
    return inWaves(items).reverse();
  } catch {
    return inWaves(items, () => []).reverse();
  }
}

function waveOf(item: Orderable): number {
  return WAVES.find(([, applies]) => applies(item))?.[0] ?? WAVE.configuration;
}
