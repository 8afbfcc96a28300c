import { Problem } from "../diagnostics.ts";
import { at, type Json, type JsonObject, stringify } from "../kube/object/json.ts";
import { parseDocuments } from "../kube/parse/documents.ts";
import type { Setting } from "./set.ts";

/**
 * `type = "literal"` is Helm's --set-literal here. helm_release reads the value as YAML, and the name as one key.
 * Throws if the values that a release was made from show that reading, and this provider's would be another.
 */
export function refuseChangedLiterals(settings: readonly Setting[], recorded: JsonObject): void {
  for (const { argument, name, value, type } of settings) {
    const found = type === "literal" ? at(recorded, name) : undefined;
    const isPath = /[.[\\]/.test(name);
    if (found === undefined || (found === value && !isPath)) continue;
    if (stringify(found) !== stringify(asYaml(value ?? ""))) continue;
    const cause = isPath
      ? "took the whole name for one key, which a chart seldom reads. Here it is a path. Remove the entry, or remove its type to let it take effect."
      : 'read the value as YAML. Here it is text, and in a template even "false" is true. Remove the type, or move the entry into values.';
    throw new Problem(
      `${argument}: "${name}" would change its meaning`,
      `With type = "literal", helm_release ${cause}`,
    );
  }
}

function asYaml(text: string): Json {
  try {
    return at(parseDocuments(`key: ${text}`)[0]?.value, "key") ?? null;
  } catch {
    return text;
  }
}
