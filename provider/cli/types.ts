import { join } from "node:path";
import { parseArgs } from "node:util";
import { generateTypes } from "../../schema/types/generate.ts";
import { isKind } from "../../schema/types/model.ts";
import { Problem } from "../diagnostics.ts";
import { fetchDefinitions } from "./types/cluster.ts";
import { readDefinitions } from "./types/files.ts";
import { writeOutput } from "./types/output.ts";

export const TYPES_USAGE = `Usage: terraform-provider-k8s types [FILE...] --out DIR [--cluster]

Writes TypeScript types and JSON Schemas for Kubernetes kinds.

  FILE               CRDs and Crossplane XRDs: a file, a directory, or - for standard input
  --out DIR          Where to write
  --cluster          Also every kind that a cluster serves
  --kubeconfig FILE  With --cluster: the kubeconfig. Default: kubectl's
  --context NAME     With --cluster: the context. Default: the current one
`;

const OPTIONS = {
  out: { type: "string" },
  cluster: { type: "boolean" },
  kubeconfig: { type: "string" },
  context: { type: "string" },
} as const;

export async function runTypes(args: string[]): Promise<void> {
  const { values, positionals: paths } = parse(args);
  const { out, cluster, kubeconfig, context } = values;
  if (!out) throw new Problem("types needs --out", "Name the directory to write to.");
  if (!cluster && paths.length === 0) throw new Problem("types has nothing to read", "Name files, or pass --cluster.");
  if (!cluster && (kubeconfig ?? context) !== undefined) {
    throw new Problem("--kubeconfig and --context need --cluster", "Without it, no cluster is read.");
  }

  const fromFiles = await readDefinitions(paths);
  const definitions = [...(cluster ? await fetchDefinitions({ kubeconfig, context }) : []), ...fromFiles];
  await writeOutput(out, await generateTypes(definitions));
  const kinds = new Set(definitions.filter(isKind).map(({ resource }) => `${resource.apiVersion}/${resource.kind}`));
  const written = `${join(out, "index.ts")} and ${join(out, "schemas/index.json")}`;
  process.stdout.write(`Wrote ${kinds.size} ${kinds.size === 1 ? "kind" : "kinds"}: see ${written}\n`);
}

function parse(args: string[]): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new Problem((error as Error).message.replace(/\.\s.*/s, ""), "See `terraform-provider-k8s types --help`.");
  }
}
