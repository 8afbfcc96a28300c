import type { ApplyWrite, Deletion, DocumentWrite, MarkWrite, PatchWrite, Write } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import { managerOf } from "../cluster/mode.ts";
import { keepsEveryField } from "../kube/fields/compare.ts";
import type { PatchRequest } from "../kube/merge/patch-request.ts";
import { isTerminating, type KubeObject, refOf } from "../kube/object/identity.ts";
import { type JsonObject, stringify, withAt } from "../kube/object/json.ts";
import { isBuiltIn } from "../kube/object/kinds.ts";
import { lastAppliedOf } from "../kube/object/last-applied.ts";
import { declaredPartOf } from "../kube/object/server-fields.ts";
import type { Api, Change } from "./api.ts";
import type { Applier } from "./apply.ts";
import { ClientSidePatches } from "./client-side.ts";
import { collectionPath, type Discovery, objectPath } from "./discovery.ts";
import { applyAndMigrate, needsMigration, serverSideApply } from "./server-side.ts";

const RESTART_MANAGER = "terraform-provider-k8s-restart";
const PATCH_TYPES = { strategic: "application/strategic-merge-patch+json", merge: "application/merge-patch+json" };
/** The owner goes last: while it is there, an interrupted release is tried again. */
const MARK_MANAGERS = [
  ["labels", "kubectl-label"],
  ["annotations", "kubectl-annotate"],
] as const;

/** Turns each write into the request that kubectl would send. */
export class Writer {
  private readonly patches: ClientSidePatches;

  constructor(
    private readonly api: Api,
    private readonly discovery: Discovery,
    private readonly applier: Applier,
  ) {
    this.patches = new ClientSidePatches(applier);
  }

  async write(write: Write, signal: AbortSignal): Promise<KubeObject | undefined> {
    const { api, applier } = this;
    if (write.verb === "mark") return this.changeMarks(write, signal);
    if (write.verb === "restart") {
      // kubectl rollout restart refuses a paused Deployment, and a second restart within a second.
      const patch = { spec: { template: { metadata: { annotations: write.annotations } } } };
      return this.write({ verb: "patch", ref: write.ref, patch, fieldManager: RESTART_MANAGER }, signal);
    }
    if (write.verb === "apply" && write.mode.serverSide && needsMigration(write)) {
      return applyAndMigrate({ api, applier }, write, await this.discovery.require(write.object), signal);
    }
    return api.change(await this.changeFor(write, "toSend"), signal);
  }

  async dryRun(write: DocumentWrite | PatchWrite, isExact = false): Promise<KubeObject> {
    // The document itself can often stand in for kubectl's patch, which saves a start.
    if (write.verb === "apply" && !isExact && isLikeItsPatch(write)) {
      try {
        return await this.api.dryRun(await this.changeFor(patchWrite(write, likePatch(write)), "toTry"));
      } catch (error) {
        // On any other refusal, kubectl's own patch has the last word.
        if (hasCause(error, "unreachable", "forbidden")) throw error;
      }
    }
    const unconditional = write.verb === "create" ? write : { ...write, resourceVersion: undefined };
    return this.api.dryRun(await this.changeFor(unconditional, "toTry"));
  }

  private async changeFor(write: DocumentWrite | PatchWrite, purpose: "toTry" | "toSend"): Promise<Change> {
    const ref = write.verb === "patch" ? write.ref : refOf(write.object);
    const resource = await this.discovery.require(ref);
    if (write.verb === "patch") {
      const { patch, type = "merge", resourceVersion, fieldManager } = write;
      const body = stringify(withAt(patch, ["metadata", "resourceVersion"], resourceVersion));
      const path = objectPath(resource, ref);
      return { method: "PATCH", path, ref, query: { fieldManager }, contentType: PATCH_TYPES[type], body };
    }
    if (write.mode.serverSide && !(write.verb === "create" && write.isPlain)) return serverSideApply(write, resource);
    if (write.verb === "apply") {
      const patch = await this.patches[purpose](write, resource);
      return this.changeFor({ ...patchWrite(write, patch), resourceVersion: write.resourceVersion }, purpose);
    }
    const [path, query] = [collectionPath(resource, ref.namespace), { fieldManager: managerOf(write.mode) }];
    return { method: "POST", path, ref, query, body: stringify(write.object) };
  }

  async delete(write: Deletion, signal: AbortSignal): Promise<KubeObject | undefined> {
    const { ref, uid, resourceVersion, cascade } = write;
    const resource = await this.discovery.findInAnyVersion(ref);
    if (resource === undefined) return undefined;
    const propagationPolicy = cascade.replace(/^./, (initial) => initial.toUpperCase());
    const body = JSON.stringify({ preconditions: { uid, resourceVersion }, propagationPolicy });
    const change: Change = { method: "DELETE", path: objectPath(resource, ref), ref, query: {}, body };
    const answer = await this.api.change(change, signal).catch((error) => {
      // Its CRD may have gone since discovery, and the next attempt should know.
      if (hasCause(error, "kind not served")) this.discovery.doubt();
      throw error;
    });
    return isTerminating(answer) ? answer : undefined;
  }

  private async changeMarks(changes: MarkWrite, signal: AbortSignal): Promise<KubeObject | undefined> {
    const { ref } = changes;
    let answer: KubeObject | undefined;
    for (const [section, fieldManager] of MARK_MANAGERS) {
      const entries = Object.entries(changes[section]);
      const patch: JsonObject = { metadata: { [section]: Object.fromEntries(entries) } };
      if (entries.length > 0) answer = await this.write({ verb: "patch", ref, patch, fieldManager }, signal);
    }
    return answer;
  }
}

function patchWrite({ object, mode }: ApplyWrite, { type, body }: PatchRequest): PatchWrite {
  return { verb: "patch", ref: refOf(object), patch: body, type, fieldManager: managerOf(mode) };
}

function likePatch({ object }: ApplyWrite): PatchRequest {
  return { type: isBuiltIn(object) ? "strategic" : "merge", body: object };
}

/** If no field leaves, kubectl's patch has the effect of the document itself. */
function isLikeItsPatch({ object, mode, live }: ApplyWrite): boolean {
  const previous = mode.serverSide ? undefined : lastAppliedOf(live);
  return previous !== undefined && keepsEveryField(declaredPartOf(previous), object);
}
