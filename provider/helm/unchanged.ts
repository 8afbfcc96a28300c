import { type KubeObject, keyOf, refOf } from "../kube/object/identity.ts";
import { withAt } from "../kube/object/json.ts";
import { subchartsIn } from "./contents.ts";
import { unforeseenPaths } from "./generated.ts";
import { renderTwice } from "./offline.ts";
import type { Access, Renderer } from "./render.ts";

/** Whether a rendering depends on something of which `isOriginOf` can know nothing. */
export function hasUnrecordedInputs({ chart, release }: Renderer): boolean {
  return subchartsIn(chart.files).length > 0 || release.postRenderer !== undefined;
}

/**
 * Whether the chart still renders to the objects that a record holds, generated values aside. The renderer must have
 * the record's revision. `customise` applies what the recorded objects have had applied since they were rendered.
 */
export async function rendersAsRecorded(
  renderer: Renderer,
  access: Access,
  recorded: readonly KubeObject[],
  customise: (objects: KubeObject[]) => KubeObject[] = (objects) => objects,
): Promise<boolean> {
  let count = 0;
  const { objects } = await renderTwice(renderer, async (timeZone) => {
    const rendering = await renderer.against(access, timeZone);
    const objects = customise(rendering.objects);
    count = objects.length;
    return { ...rendering, objects };
  });
  const placed = (object: KubeObject): KubeObject =>
    withAt(object, ["metadata", "namespace"], refOf(object).namespace || renderer.release.namespace) as KubeObject;
  const byKey = new Map(recorded.map(placed).map((object) => [keyOf(refOf(object)), object]));
  // An object with a generated name is only counted.
  return (
    count === recorded.length &&
    objects.map(placed).every((object) => unforeseenPaths(object, byKey.get(keyOf(refOf(object)))).length === 0)
  );
}
