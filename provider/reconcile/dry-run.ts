import type { Cluster } from "../kubectl/cluster.ts";
import { hasCause } from "../kubectl/failure.ts";
import { keepsEveryField } from "../manifest/compare.ts";
import type { KubeObject } from "../manifest/identity.ts";
import { withoutNulls } from "../manifest/json.ts";
import { isBuiltIn } from "../manifest/kinds.ts";
import { lastAppliedOf } from "../manifest/marks.ts";
import { declaredPartOf } from "../manifest/server-fields.ts";
import type { Request } from "./request.ts";

/** Terraform plans again just before it applies, in the same process and from the same parsed content. */
const accepted = new WeakMap<KubeObject, { at: number; asNew: boolean }>();
/** No longer than a read may be old by the time that its batch is sent. */
const FRESH_MS = 250;

/** Throws if the server would refuse a document. */
export async function dryRun(
  cluster: Cluster,
  document: KubeObject,
  request: Request,
  live: KubeObject | undefined,
): Promise<void> {
  if (live === undefined) await cluster.dryRunCreate(asCreated(request));
  else if (!(await passesAsPatch(cluster, request, live))) {
    await cluster.commands.dryRunApply(request.object, request.mode, cluster.stopped);
  }
  accepted.set(document, { at: performance.now(), asNew: live === undefined });
}

/** Client-side apply drops nulls before it creates, so the server never checks their names. */
function asCreated({ object, mode }: Request): KubeObject {
  return mode.serverSide ? object : (withoutNulls(object) as KubeObject);
}

/** Whether a dry run has shown, this very moment, that the object does not exist. */
export function wasJustAbsent(document: KubeObject): boolean {
  const verdict = accepted.get(document);
  return verdict?.asNew === true && performance.now() - verdict.at < FRESH_MS;
}

/** Checking field names costs kubectl more than its whole start. A built-in kind's need checking only once. */
export function validationFlagsFor(document: KubeObject): string[] {
  return accepted.has(document) && isBuiltIn(document) ? ["--validate=false"] : [];
}

/**
 * If no field leaves, kubectl's patch has the effect of the document itself, which the server can try without a
 * kubectl start. Only a yes counts: on any refusal, kubectl has the last word.
 */
async function passesAsPatch(cluster: Cluster, { object, mode }: Request, live: KubeObject): Promise<boolean> {
  const previous = lastAppliedOf(live);
  if (mode.serverSide || !previous || !keepsEveryField(declaredPartOf(previous), object)) return false;
  return cluster.dryRunPatch(object).then(
    () => true,
    (error) => (hasCause(error, "unreachable", "forbidden") ? Promise.reject(error) : false),
  );
}
