import type { DocumentWrite } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import { keepsEveryField } from "../manifest/compare.ts";
import { type KubeObject, refOf } from "../manifest/identity.ts";
import { withoutNulls } from "../manifest/json.ts";
import { isBuiltIn } from "../manifest/kinds.ts";
import { lastAppliedOf } from "../manifest/marks.ts";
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

  async run(write: DocumentWrite, live: KubeObject | undefined): Promise<void> {
    const { verb, object, mode } = write;
    if (verb === "create") {
      const path = collectionPath(await this.discovery.require(object), refOf(object).namespace);
      // Client-side apply drops nulls before it creates, so the server never checks their names.
      await this.api.dryRunCreate(path, mode.serverSide ? object : (withoutNulls(object) as KubeObject));
    } else if (!live || !(await this.passesAsPatch(write, live))) {
      await this.commands.dryRunApply(object, mode, this.stopped);
    }
  }

  /** If no field leaves, kubectl's patch has the effect of the document itself. On a refusal, kubectl has the last word. */
  private async passesAsPatch({ object, mode }: DocumentWrite, live: KubeObject): Promise<boolean> {
    const previous = lastAppliedOf(live);
    if (mode.serverSide || !previous || !keepsEveryField(declaredPartOf(previous), object)) return false;
    const path = objectPath(await this.discovery.require(object), refOf(object));
    return this.api.dryRunPatch(path, object, isBuiltIn(object) ? "strategic-merge" : "merge").then(
      () => true,
      (error) => (hasCause(error, "unreachable", "forbidden") ? Promise.reject(error) : false),
    );
  }
}
