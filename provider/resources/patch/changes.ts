import type { PatchValues } from "../../../schema/patch.ts";
import type { Wanted } from "../../engine/patch.ts";
import { describeChanges, type ObjectChange } from "../../kube/changes/describe.ts";
import { differencesOf } from "../../kube/changes/differences.ts";
import { keyOf } from "../../kube/object/identity.ts";
import { equal, parseJson } from "../../kube/object/json.ts";
import { readState } from "./state.ts";

/** The text of `changes`: how each document differs from the one that was applied, and from the live values. */
export function changesOf(
  prior: PatchValues | null,
  wanted: readonly Wanted[],
  { restores, isMoving }: { restores: boolean; isMoving: boolean },
): Record<string, string> {
  const { targets, isUnfinished } = readState(prior);
  const fate = restores ? "gets its earlier value back" : "stays as it is";
  // After a change of `namespace`, a document that names none stands for another object.
  const isSame = (a: Wanted, b: Wanted): boolean =>
    a.key === b.key &&
    !(isMoving && !a.document.metadata.namespace && b.ref.namespace && a.ref.namespace !== b.ref.namespace);
  const patched = wanted.map((one): ObjectChange => {
    const { key, document } = one;
    const [target, after] = [targets.find((other) => isSame(one, other)), parseJson(one.shown)];
    if (!target) return { key, after, action: "patch" };
    const [isChanged, live] = [!equal(target.document, document), prior?.manifests?.[key]];
    // A new mask is no new value.
    const before = isChanged ? parseJson(target.shown) : after;
    const losesFields = differencesOf(before, after).some((difference) => difference.after === undefined);
    return {
      ...{ key, before, after },
      live: live === undefined ? null : live === target.shown ? undefined : parseJson(live),
      action: losesFields ? `patch. A field that is removed from the patch ${fate}` : live ? undefined : "patch",
      fallback: isUnfinished ? "patch: the last apply did not finish" : isChanged ? "patch" : undefined,
    };
  });
  const leaving = targets
    .filter((target) => !wanted.some((one) => isSame(one, target)))
    .map(({ key, ref }) => ({
      key: wanted.some((one) => one.key === key) ? keyOf(ref) : key,
      action: `stop patching. Each field ${fate}`,
    }));
  return describeChanges([...patched, ...leaving], { keepsGenerated: true });
}
