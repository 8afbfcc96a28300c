import { readFileSync } from "node:fs";
import { ClusterError } from "../cluster/error.ts";
import { diagnosticOf } from "../diagnostics.ts";
import { mapObject, objectAt, stringify } from "../kube/object/json.ts";
import { inHome } from "../system/home.ts";

const POLICY = /credentialPlugin/;

/**
 * The user's kuberc with nothing but its policy for credential plugins, or undefined if it has none. Its aliases and
 * default flags would change what the provider's commands do.
 */
export async function pluginPolicy(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  if (env.KUBERC === "off" || env.KUBECTL_KUBERC?.toLowerCase() === "false") return undefined;
  const path = env.KUBERC || inHome(".kube", "kuberc");
  if (path === undefined) return undefined;
  const text = textOf(path);
  if (!POLICY.test(text)) return undefined;
  const { parseDocuments } = await import("../kube/parse/documents.ts");
  try {
    // All documents stay, because kubectl takes the first whose version it knows.
    const documents = parseDocuments(text).map(({ value }) =>
      mapObject(objectAt(value), (field, key) =>
        key === "apiVersion" || key === "kind" || POLICY.test(key) ? field : undefined,
      ),
    );
    const hasPolicy = documents.flatMap(Object.keys).some((key) => POLICY.test(key));
    return hasPolicy ? documents.map((document) => `---\n${stringify(document)}\n`).join("") : undefined;
  } catch (error) {
    const { summary, detail } = diagnosticOf(error);
    throw new ClusterError("setup", `${summary}. ${detail}`, `Cannot read the credential plugin policy in ${path}`);
  }
}

/** Not in the background: parsing a content could then come between this and the start of kubectl. */
function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
