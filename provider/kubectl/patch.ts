import { rm, writeFile } from "node:fs/promises";
import { ClusterError } from "../cluster/error.ts";
import { type KubeObject, refOf, stubOf } from "../manifest/identity.ts";
import { at, parseJson, stringify, withAt } from "../manifest/json.ts";
import type { PatchRequest } from "../manifest/patch-request.ts";
import { scratchPath } from "../system/janitor.ts";
import { attributeOutcomes } from "./attribute.ts";
import type { KubectlCluster } from "./cluster.ts";
import { objectPath } from "./discovery.ts";
import { runOnFiles } from "./files.ts";

/** Not kubectl's own, so that `revert_managers` does not take a patch for an edit by hand. */
const FIELD_MANAGER = "terraform-provider-k8s-patch";

/** Throws if the server would refuse a patch. `kubectl patch` itself only warns of a misspelt field. */
export async function dryRunPatch(
  cluster: KubectlCluster,
  live: KubeObject,
  { type, body }: PatchRequest,
): Promise<void> {
  const path = objectPath(await cluster.requireKind(live), refOf(live));
  await cluster.api.dryRunPatch(path, body, type === "strategic" ? "strategic-merge" : "merge");
}

/** Returns the stored object. It fails as a conflict unless the object is still `live`, so the caller knows both ends. */
export async function sendPatch(
  { connection }: KubectlCluster,
  live: KubeObject,
  { type, body }: PatchRequest,
  signal: AbortSignal,
): Promise<KubeObject> {
  const file = scratchPath("patch.json");
  const guarded = withAt(body, ["metadata", "resourceVersion"], at(live.metadata, "resourceVersion"));
  await writeFile(file, stringify(guarded), { mode: 0o600 });
  try {
    const args = [
      "patch",
      `--type=${type}`,
      `--patch-file=${file}`,
      `--field-manager=${FIELD_MANAGER}`,
      "--output=json",
    ];
    const stub = stubOf(refOf(live));
    const result = await runOnFiles(connection, args, [stub], () => ({ signal }));
    const [outcome] = attributeOutcomes([stub], result);
    if (outcome) throw outcome === "unclear" ? new ClusterError("other", result.stderr.trim()) : outcome;
    return parseJson(result.stdout) as KubeObject;
  } finally {
    await rm(file, { force: true });
  }
}
