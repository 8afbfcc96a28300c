import { readFileSync } from "node:fs";
import { dump, loadAll } from "js-yaml";

export const STEPS = {
  create: "Create",
  plan: "Empty plan",
  drift: "Plan, all drifted",
  update: "Update all",
  touch: "Change one",
  destroy: "Destroy",
} as const;
export type Step = keyof typeof STEPS;

export interface Manifest {
  kind: string;
  metadata: { name: string; [field: string]: unknown };
  [field: string]: unknown;
}

export interface Workload {
  /** The YAML documents that a step declares. */
  documents(step: Step): string[];
  /** Fields that the cluster must hold once those are applied. */
  expected(step: Step): Manifest[];
}

type Template = (metadata: Manifest["metadata"], revision: number) => Manifest;

const configMap: Template = (metadata, revision) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata,
  data: { revision: `r${revision}`, level: "info" },
});

const deployment: Template = (metadata, revision) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata,
  spec: {
    replicas: 1,
    selector: { matchLabels: { app: metadata.name } },
    template: {
      metadata: { labels: { app: metadata.name } },
      spec: { containers: [{ name: "web", image: `nginx:1.${revision}` }] },
    },
  },
});

const service: Template = (metadata, revision) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata,
  spec: { selector: { app: metadata.name, revision: `r${revision}` }, ports: [{ port: 80, protocol: "TCP" }] },
});

/** Equal numbers of ConfigMaps, Deployments and Services. */
export function mixedObjects(count: number, namespace: string): Workload {
  return generated([configMap, deployment, service], count, namespace);
}

export function configMaps(count: number, namespace: string): Workload {
  return generated([configMap], count, namespace);
}

/** ConfigMaps of 100 kB, each a file of 2,000 lines. */
export function largeConfigMaps(count: number, namespace: string): Workload {
  const lineOf = (name: string, index: number): string => `${name}.setting-${index} = `.padEnd(49, "x");
  const large: Template = (metadata, revision) => {
    const lines = Array.from({ length: 2000 }, (_, index) => `${lineOf(metadata.name, index)}\n`);
    return { ...configMap(metadata, revision), data: { revision: `r${revision}`, file: lines.join("") } };
  };
  return generated([large], count, namespace);
}

function generated(templates: Template[], count: number, namespace: string): Workload {
  const expected = (step: Step): Manifest[] =>
    Array.from({ length: count }, (_, index) => {
      const revision = { create: 1, plan: 1, drift: 0, update: 2, touch: index === 0 ? 3 : 2, destroy: 2 }[step];
      return (templates[index % templates.length] as Template)({ name: `object-${index}`, namespace }, revision);
    });
  return { expected, documents: (step) => expected(step).map((object) => dump(object)) };
}

/** A chart's values. An update changes the number that `valuesFor` puts in one field of one Deployment. */
export function chartValues(name: string, field: string, valuesFor: (count: number) => object): Workload {
  const countAt = (step: Step): number => (step === "create" || step === "plan" ? 1 : 2);
  return {
    documents: (step) => [dump(valuesFor(countAt(step)))],
    expected: (step) => [{ kind: "Deployment", metadata: { name }, spec: { [field]: countAt(step) } }],
  };
}

/** A file as its authors ship it. The server respells some of its values, so only presence is checked. */
export function upstreamFile(path: string): Workload {
  const text = readFileSync(path, "utf8");
  const objects = loadAll(text).filter(Boolean) as Manifest[];
  const identities = objects.map(({ kind, metadata: { name } }) => ({ kind, metadata: { name } }));
  return { documents: () => [text], expected: () => identities };
}
