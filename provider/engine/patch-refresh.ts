import { needsCatchingUp } from "../changeset/patch-record.ts";
import { hasCause } from "../cluster/error.ts";
import type { Diagnostic } from "../diagnostics.ts";
import { showIdentity } from "../kube/mask/display.ts";
import { isTerminating, type KubeObject, keyOf, type Ref, stubOf, uidOf } from "../kube/object/identity.ts";
import { isKind } from "../kube/object/kinds.ts";
import { ObjectWarnings } from "../kube/object/warnings.ts";
import { type PatchMark, patchMarksOf } from "../kube/patch/mark.ts";
import type { ClusterContext } from "./context.ts";
import { forEachObject } from "./failures.ts";
import type { Target } from "./patch.ts";

export interface RefreshedPatch {
  /** With those that a run has patched before it died. */
  targets: Target[];
  /** By key. An object that is gone has no entry, and one that may not be read is undefined. */
  live: Map<string, KubeObject | undefined>;
  /** A run has died after a write. Even if the content is as before, the next apply must sort that out. */
  isBehind: boolean;
  diagnostics: Diagnostic[];
}

export async function refreshPatch(
  { cluster, stopping }: ClusterContext,
  owner: string,
  known: readonly Target[],
): Promise<RefreshedPatch> {
  const read = (ref: Ref): Promise<KubeObject | undefined> => stopping.race(cluster.get(ref, { purpose: "refresh" }));
  const markOn = (object: KubeObject | undefined): PatchMark | undefined => object && patchMarksOf(object).get(owner);
  const warnings = new ObjectWarnings();
  const live = new Map<string, KubeObject | undefined>();
  await forEachObject(known, "refresh failed", async ({ key, ref }) => {
    try {
      const object = await read(ref);
      if (object && !isTerminating(object)) live.set(key, object);
    } catch (error) {
      if (!hasCause(error, "forbidden") || !isKind(ref, "secret")) throw error;
      warnings.add(ref, "may not be read", "Its state is kept as it was, so drift in it goes unseen.");
      live.set(key, undefined);
    }
  });

  const added = new Map(
    [...live.values()].flatMap((object) => markOn(object)?.added ?? []).map((ref) => [keyOf(ref), { ref }]),
  );
  for (const { ref } of known) added.delete(keyOf(ref));
  const found = await forEachObject([...added.values()], "refresh failed", async ({ ref }): Promise<Target[]> => {
    const object = await read(ref).catch((error) => (hasCause(error, "forbidden") ? undefined : Promise.reject(error)));
    if (!object || !markOn(object)) return [];
    live.set(keyOf(ref), object);
    return [{ key: keyOf(ref), ref, document: stubOf(ref), shown: showIdentity(ref), uid: uidOf(object) }];
  });
  const targets = [...known, ...found.flat()];
  const isBehind = targets.some((target) => {
    const object = live.get(target.key);
    return object && needsCatchingUp(object, target, owner);
  });
  return { targets, live, isBehind, diagnostics: warnings.diagnostics() };
}
