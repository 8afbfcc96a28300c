import type { KubeObject } from "./identity.ts";
import { isEmpty, type JsonObject, mapObject, objectAt, withAt } from "./json.ts";

/** One annotation for each k8s_patch, by its id. These are no `Marks`: the object's owner neither writes nor removes them. */
export const PATCH_MARK_PREFIX = "patch.terraform-provider-k8s/";

export function isPatchMark(name: string): boolean {
  return name.startsWith(PATCH_MARK_PREFIX);
}

/** An object with these annotations as its only patch marks. */
export function withPatchMarks(object: KubeObject, marks: JsonObject): KubeObject {
  const present = objectAt(object, "metadata", "annotations");
  if (isEmpty(marks) && !Object.keys(present).some(isPatchMark)) return object;
  const annotations = { ...mapObject(present, (value, name) => (isPatchMark(name) ? undefined : value)), ...marks };
  return withAt(object, ["metadata", "annotations"], isEmpty(annotations) ? undefined : annotations) as KubeObject;
}
