import { decidePatch } from "../changeset/patch.ts";
import type { PatchOptions } from "../changeset/patch-marks.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { ClusterError, hasCause } from "../cluster/error.ts";
import { requireKind } from "../cluster/locate.ts";
import { type Diagnostic, diagnosticsOf, listSome, warning } from "../diagnostics.ts";
import { formatRef, type KubeObject, keyOf, type Ref } from "../kube/object/identity.ts";
import { isBuiltIn } from "../kube/object/kinds.ts";
import { lastAppliedOf } from "../kube/object/last-applied.ts";
import { holdersOf } from "../kube/object/marks.ts";
import { storedFormOf } from "../kube/parse/declared.ts";
import { formatPath, type Path, valueAt } from "../kube/patch/path.ts";
import { forEachObject } from "./failures.ts";
import type { Target, Wanted } from "./patch.ts";

/** The same apply may yet add the container or the volume that the server misses. */
const MISSES_A_PART = /Required value|Not found/;

export interface PatchPreviewOptions extends PatchOptions {
  /** One line for each field, with its masked value. */
  listValues(object: KubeObject, document: KubeObject, paths: readonly Path[]): string;
}

/** What the cluster says about a plan, as warnings and errors. They may quote the objects in `seen`. */
export async function previewPatch(
  cluster: Cluster,
  wanted: readonly Wanted[],
  targets: readonly Target[],
  options: PatchPreviewOptions,
): Promise<{ diagnostics: Diagnostic[]; seen: KubeObject[] }> {
  const seen: KubeObject[] = [];
  const diagnostics: Diagnostic[] = [];
  const warn = (ref: Ref, predicate: string, detail: string): void =>
    void diagnostics.push(warning(formatRef(ref) + predicate, detail));

  async function preview({ ref, document }: Wanted): Promise<void> {
    await requireKind(cluster, ref);
    const live = await cluster.get(ref);
    if (!live)
      return warn(ref, " does not exist yet", "A patch never creates it. The apply waits for it, until the timeout.");
    seen.push(live);
    const target = targets.find((one) => keyOf(one.ref) === keyOf(ref));
    const { write, reason, replaced } = decidePatch(live, target, document, options);
    if (replaced.length > 0) {
      const fate = options.restores ? "Destroy puts them back." : "With restore = false, they do not come back.";
      warn(ref, ": live values will be replaced", `${fate}\n\n${options.listValues(live, document, replaced)}`);
    }
    const contested = replaced.filter((path) => valueAt(declaredByOwner(live), path) !== undefined).map(formatPath);
    if (contested.length > 0) {
      const detail = `The resource that owns it declares ${listSome(contested, 20)} too, so each will overwrite the other. Change it there, or list it in ignore_fields.`;
      warn(ref, " is patched in a field that its owner declares", detail);
    }
    if (write && reason !== "the mark") await cluster.dryRun(write);
  }

  await forEachObject(wanted, "the patch is refused", (one) =>
    preview(one).catch((error) => {
      if (!(error instanceof ClusterError) || isFinal(error, one.ref)) throw error;
      warn(one.ref, ": the patch may be refused", error.detail);
    }),
  ).catch((error) => diagnostics.push(...diagnosticsOf(error)));
  return { diagnostics, seen };
}

/** Whether a refusal fails the plan. Others only warn: the same apply may yet change a CRD, or grant the rights. */
function isFinal(error: ClusterError, ref: Ref): boolean {
  return (
    hasCause(error, "kind not served", "unknown field", "immutable", "invalid") &&
    isBuiltIn(ref) &&
    !MISSES_A_PART.test(error.detail)
  );
}

function declaredByOwner(live: KubeObject): KubeObject | undefined {
  const lastApplied = holdersOf(live).length > 0 ? lastAppliedOf(live) : undefined;
  return lastApplied && storedFormOf(lastApplied, "");
}
