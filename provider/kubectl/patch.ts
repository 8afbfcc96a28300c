import { type KubeObject, refOf } from "../manifest/identity.ts";
import { textAt } from "../manifest/json.ts";
import type { PatchRequest } from "../manifest/patch-request.ts";
import type { KubectlCluster } from "./cluster.ts";
import { objectPath } from "./discovery.ts";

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
  { commands }: KubectlCluster,
  live: KubeObject,
  { type, body }: PatchRequest,
  signal: AbortSignal,
): Promise<KubeObject> {
  const resourceVersion = textAt(live.metadata, "resourceVersion");
  const write = { ref: refOf(live), patch: body, resourceVersion, fieldManager: FIELD_MANAGER };
  return (await commands.patch(write, type, signal)) as KubeObject;
}
