import {
  at,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  put,
  textAt,
  withAt,
} from "../kube/object/json.ts";
import type { Files } from "./archive.ts";
import { dependenciesIn, metadataIn, subchartsIn } from "./contents.ts";
import { mergedValues, mergeValues, readValues } from "./values.ts";

interface Node {
  /** The alias, if it has one. */
  name: string;
  /** Its entry in its parent's Chart.yaml. A chart that merely lies in charts/ has none. */
  entry: JsonObject | undefined;
  defaults: JsonObject;
  children: Node[];
}

/**
 * A record holds no subcharts. It lists those that are enabled, and has their defaults among the chart's own, which
 * `helm get values --all` and `helm upgrade --reuse-values` read.
 */
export function recordedDefaults(files: Files, values: JsonObject): { defaults: JsonObject; dependencies: Json[] } {
  const whole = treeOf(files, "", undefined);
  const all = coalesced(whole, values);
  const enabled = withoutDisabled(whole, all, objectAt(all, "tags"));
  const dependencies = enabled.children.flatMap(({ name, entry }) =>
    entry ? { repository: "", ...entry, name, enabled: true } : [],
  );
  return { defaults: withImports(enabled).defaults, dependencies };
}

function treeOf(files: Files, name: string, entry: JsonObject | undefined): Node {
  const entries = dependenciesIn(files);
  const subcharts = new Map(subchartsIn(files).map((one) => [textAt(metadataIn(one), "name") ?? "", one]));
  const listed = entries.flatMap((one) => {
    const subchart = subcharts.get(textAt(one, "name") ?? "");
    return subchart ? treeOf(subchart, textAt(one, "alias") ?? textAt(one, "name") ?? "", one) : [];
  });
  const unlisted = [...subcharts].filter(([own]) => !entries.some((one) => one.name === own));
  const children = [...unlisted.map(([own, subchart]) => treeOf(subchart, own, undefined)), ...listed];
  const defaults = mergedValues(readValues([String(files.get("values.yaml") ?? "")], []));
  return { name, entry, defaults, children };
}

/** `values` over the defaults of a chart and its subcharts, each of which also gets its parent's globals. */
function coalesced({ defaults, children }: Node, values: JsonObject): JsonObject {
  const all = mergeValues(defaults, values);
  for (const child of children) {
    const global = mergeValues(objectAt(all, child.name, "global"), objectAt(all, "global"));
    put(all, child.name, coalesced(child, { ...objectAt(all, child.name), global }));
  }
  return all;
}

function withoutDisabled(node: Node, values: JsonObject, tags: JsonObject): Node {
  const isEnabled = ({ entry }: Node): boolean => {
    const paths = textAt(entry, "condition")?.trim().split(",") ?? [];
    const condition = paths.map((path) => at(values, ...path.split("."))).find((value) => typeof value === "boolean");
    const tagged = listAt(entry, "tags").map((tag) => at(tags, String(tag)));
    return condition ?? (tagged.includes(true) || !tagged.includes(false));
  };
  const children = node.children.filter(isEnabled);
  return { ...node, children: children.map((child) => withoutDisabled(child, objectAt(values, child.name), tags)) };
}

/** Carries out `import-values`, from the leaves up. */
function withImports(node: Node): Node {
  const children = node.children.map(withImports);
  if (!children.some(({ entry }) => entry)) return { ...node, children };
  const all = coalesced({ ...node, children }, {});
  const imports = children.flatMap(({ name, entry }) =>
    listAt(entry, "import-values").map((item) => {
      const [child, parent] = isObject(item) ? [item.child, item.parent] : [`exports.${item}`, "."];
      const table = objectAt(all, name, ...String(child).split("."));
      return parent === "." ? table : withAt({}, String(parent).split("."), table);
    }),
  );
  return { ...node, children, defaults: [all, ...imports].reduceRight(mergeValues) };
}
