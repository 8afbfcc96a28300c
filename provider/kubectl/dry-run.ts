import type { DocumentWrite, DryRunOptions, PatchWrite } from "../cluster/cluster.ts";
import { type ClusterError, hasCause } from "../cluster/error.ts";
import { keepsEveryField } from "../manifest/compare.ts";
import { type KubeObject, refOf } from "../manifest/identity.ts";
import { isBuiltIn } from "../manifest/kinds.ts";
import { lastAppliedOf } from "../manifest/last-applied.ts";
import { declaredPartOf } from "../manifest/server-fields.ts";
import type { Api } from "./api.ts";
import type { Commands } from "./commands.ts";
import { collectionPath, type Discovery, objectPath } from "./discovery.ts";

/** Tries writes on the server: through the proxy where that gives kubectl's answer, because it saves a start. */
export class DryRunner {
  constructor(
    private readonly api: Api,
    private readonly discovery: Discovery,
    private readonly commands: Commands,
    private readonly stopped: AbortSignal,
  ) {}

  async run(
    write: DocumentWrite | PatchWrite,
    { live, isAlone = false }: DryRunOptions = {},
  ): Promise<KubeObject | undefined> {
    const ref = write.verb === "patch" ? write.ref : refOf(write.object);
    const resource = await this.discovery.require(ref);
    if (write.verb === "patch") return this.api.dryRunPatch(objectPath(resource, ref), write.patch, "merge");
    const { verb, object } = write;
    if (verb === "create") return this.api.dryRunCreate(collectionPath(resource, ref.namespace), object);

    let refusal: ClusterError | undefined;
    try {
      const type = isBuiltIn(object) ? "strategic-merge" : "merge";
      if (live && isLikeItsPatch(write, live))
        return await this.api.dryRunPatch(objectPath(resource, ref), object, type);
    } catch (error) {
      if (hasCause(error, "unreachable", "forbidden")) throw error;
      if (hasCause(error, "invalid", "immutable")) refusal = error;
    }
    // kubectl has the last word on whether it is refused, and the server's Status on why.
    await this.commands.dryRunApply(write, isAlone, this.stopped).catch((error) => {
      throw hasCause(error, "invalid", "immutable") && refusal?.cause === "immutable" ? refusal : error;
    });
    return undefined;
  }
}

/** If no field leaves, kubectl's patch has the effect of the document itself. */
function isLikeItsPatch({ object, mode }: DocumentWrite, live: KubeObject): boolean {
  const previous = lastAppliedOf(live);
  return !mode.serverSide && previous !== undefined && keepsEveryField(declaredPartOf(previous), object);
}
