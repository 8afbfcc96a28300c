import type { PatchValues } from "../../../schema/patch.ts";
import { ClusterError, hasCause } from "../../cluster/error.ts";
import { requireKind } from "../../cluster/locate.ts";
import { type Diagnostic, diagnosticsOf, listSome, warning } from "../../diagnostics.ts";
import { forEachObject } from "../../engine/failures.ts";
import { formatRef, type KubeObject, keyOf } from "../../kube/object/identity.ts";
import { isBuiltIn } from "../../kube/object/kinds.ts";
import { lastAppliedOf } from "../../kube/object/last-applied.ts";
import { holdersOf } from "../../kube/object/marks.ts";
import { storedFormOf } from "../../kube/parse/declared.ts";
import { patchOf } from "../../kube/patch/documents.ts";
import { fieldsOf } from "../../kube/patch/fields.ts";
import { formatPath, isWithin, valueAt } from "../../kube/patch/path.ts";
import { type Applied, holds, revise } from "../../kube/patch/revise.ts";
import type { KubectlCluster } from "../../kubectl/cluster.ts";
import type { Pending } from "../../plugin/values.ts";
import { listLive, redacted } from "./display.ts";
import { appliedTo, type Target, type Wanted } from "./state.ts";
import { writeFor } from "./write.ts";

/** The same apply may yet add the container or the volume that the server misses. */
const MISSES_A_PART = /Required value|Not found/;

/** What the cluster says about a plan, as warnings and errors. */
export async function previewPatch(
  cluster: KubectlCluster,
  planned: Pending<PatchValues>,
  wanted: Wanted[],
  targets: Target[],
): Promise<Diagnostic[]> {
  const seen = wanted.map(({ document }) => document);
  const diagnostics: Diagnostic[] = [];
  const previewed = forEachObject(wanted, "the patch is refused", async (one) => {
    const name = formatRef(one.ref);
    try {
      await requireKind(cluster, one.ref);
      const live = await cluster.get(one.ref);
      if (live === undefined) {
        diagnostics.push(
          warning(`${name} does not exist yet`, "A patch never creates it. The apply waits for it, until the timeout."),
        );
        return;
      }
      seen.push(live);
      const applied = appliedTo(
        live,
        targets.find(({ ref }) => keyOf(ref) === keyOf(one.ref)),
      );
      diagnostics.push(...warningsAbout(live, one, applied, planned));
      const { request } = revise(live, applied, patchOf(one.document), planned.restore === true);
      if (request) await cluster.dryRun(writeFor(live, request));
    } catch (error) {
      if (!(error instanceof ClusterError) || isFinal(error, one)) throw error;
      diagnostics.push(warning(`${name}: the patch may be refused`, error.detail));
    }
  });
  await previewed.catch((error) => diagnostics.push(...diagnosticsOf(error)));
  return redacted(diagnostics, planned, targets, seen);
}

/** Whether a refusal fails the plan. Others only warn: the same apply may yet change a CRD, or grant the rights. */
function isFinal(error: ClusterError, { ref }: Wanted): boolean {
  return (
    hasCause(error, "kind not served", "unknown field", "immutable", "invalid") &&
    isBuiltIn(ref) &&
    !MISSES_A_PART.test(error.detail)
  );
}

function warningsAbout(
  live: KubeObject,
  wanted: Wanted,
  applied: Applied | undefined,
  planned: Pending<PatchValues>,
): Diagnostic[] {
  const name = formatRef(wanted.ref);
  const taken = applied ? fieldsOf(applied.patch).filter(({ asks }) => asks !== "exist") : [];
  const fields = fieldsOf(patchOf(wanted.document)).filter(
    (field) => !taken.some(({ path }) => isWithin(field.path, path)),
  );
  const replaced = fields.filter((field) => valueAt(live, field.path) !== undefined && !holds(live, field));
  const lastApplied = holdersOf(live).length === 0 ? undefined : lastAppliedOf(live);
  const declared = lastApplied && storedFormOf(lastApplied, "");
  const contested = replaced
    .filter(({ path }) => valueAt(declared, path) !== undefined)
    .map(({ path }) => formatPath(path));

  const fate = planned.restore === false ? "With restore = false, they do not come back." : "Destroy puts them back.";
  const conflict = `The resource that owns it declares ${listSome(contested, 20)} too, so each will overwrite the other. Change it there, or list it in ignore_fields.`;
  return [
    replaced.length > 0 &&
      warning(`${name}: live values will be replaced`, `${fate}\n\n${listLive(planned, wanted, live, replaced)}`),
    contested.length > 0 && warning(`${name} is patched in a field that its owner declares`, conflict),
  ].filter((one) => one !== false);
}
