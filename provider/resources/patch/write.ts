import type { PatchWrite } from "../../cluster/cluster.ts";
import type { PatchRequest } from "../../kube/merge/patch-request.ts";
import { type KubeObject, refOf, resourceVersionOf } from "../../kube/object/identity.ts";

/** Not kubectl's own, so that `revert_managers` does not take a patch for an edit by hand. */
const FIELD_MANAGER = "terraform-provider-k8s-patch";

/** It fails as a conflict unless the object is still `live`, so the caller knows both ends. */
export function writeFor(live: KubeObject, { type, body }: PatchRequest): PatchWrite {
  const resourceVersion = resourceVersionOf(live);
  return { verb: "patch", ref: refOf(live), patch: body, type, resourceVersion, fieldManager: FIELD_MANAGER };
}
