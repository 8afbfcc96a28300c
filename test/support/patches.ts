import fc from "fast-check";
import { documents } from "./kubectl.ts";
import { configMap, object } from "./objects.ts";

export const pod = (container, more = {}) =>
  object("v1", "Pod", "a", { spec: { containers: [{ name: "main", ...container }], ...more } });
export const env = (...pairs) =>
  pod({
    env: pairs.map((pair) => ({ name: pair[0], ...(pair[1] === "-" ? { $patch: "delete" } : { value: pair[1] }) })),
  });
export const data = (values) => configMap("a", values);

const name = fc.constantFrom("a", "b", "c", "d");
export const text = fc.constantFrom("1", "2");
export const mapOf = (value) => fc.dictionary(name, value, { minKeys: 1, noNullPrototype: true });
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const named = (fields) =>
  fc.uniqueArray(
    fc.tuple(name, fields).map(([key, rest]) => ({ name: key, ...rest })),
    { selector: (item) => item.name, minLength: 1 },
  );
const podOf = (value, orElse) =>
  fc
    .tuple(
      some({ labels: mapOf(value) }),
      some({
        nodeSelector: mapOf(value),
        containers: named(orElse(some({ image: value, args: fc.array(text), env: named(orElse(some({ value }))) }))),
      }),
    )
    .map(([metadata, fields]) => object("v1", "Pod", "a", { spec: { nodeName: "n", ...fields } }, metadata));
export const pods = podOf(text, (item) => item);
export const patches = podOf(fc.option(text), (item) =>
  fc.oneof({ arbitrary: item, weight: 4 }, fc.constant({ $patch: "delete" })),
);

/** Makes these the only patches. Each is a list of documents, which may end with more arguments. */
export async function declarePatches({ write, configure }, patches, more = "") {
  const resources = Object.entries(patches).map(async ([name, parts]) => {
    await write(`${name}.yaml`, documents(...parts.filter((part) => typeof part !== "string")));
    const args = parts.filter((part) => typeof part === "string").join("\n");
    return `resource "k8s_patch" "${name}" {\ncontent = file("${name}.yaml")\n${args}\n}\n`;
  });
  await configure((await Promise.all(resources)).join("") + more);
}

export const containerPatch = (name, container) =>
  object("apps/v1", "Deployment", name, {
    spec: { template: { spec: { containers: [{ name: "main", ...container }] } } },
  });
export const containerOf = (workload) => workload.spec.template.spec.containers[0];
export const variables = (values) =>
  Object.entries(values).map(([name, value]) => (value === null ? { name, $patch: "delete" } : { name, value }));

/** An object without what any write, patch or rollout changes. */
export async function contentOf(kubectl, name) {
  const { status, metadata, ...fields } = await kubectl.get(name);
  const { resourceVersion, generation, ...rest } = metadata;
  const isContent = ([key]) => !/^(?:deployment\.kubernetes\.io\/revision|patch\.terraform-provider-k8s\/)/.test(key);
  const annotations = Object.fromEntries(Object.entries(rest.annotations ?? {}).filter(isContent));
  return { ...fields, metadata: { ...rest, annotations } };
}
