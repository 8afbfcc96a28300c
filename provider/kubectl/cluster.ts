import { type KubeObject, type Ref, refOf } from "../manifest/identity.ts";
import { isBuiltIn } from "../manifest/kinds.ts";
import { Api } from "./api.ts";
import { type ApplyMode, Commands } from "./commands.ts";
import { Connection } from "./connection.ts";
import { diffObjects, type Verdict } from "./diff.ts";
import { collectionPath, Discovery, objectPath } from "./discovery.ts";
import { Reader } from "./reader.ts";
import type { ConnectionSettings } from "./settings.ts";

/** One cluster, as kubectl reaches it. Nothing starts until it is needed. */
export class Cluster {
  readonly connection: Connection;
  readonly api: Api;
  readonly discovery: Discovery;
  readonly reader: Reader;
  readonly commands: Commands;

  constructor(
    settings: ConnectionSettings,
    readonly stopped: AbortSignal,
  ) {
    this.connection = new Connection(settings);
    this.api = new Api(this.connection, stopped);
    this.discovery = new Discovery(this.api);
    this.reader = new Reader(this.api, this.discovery);
    this.commands = new Commands(this.connection);
  }

  /** Starts side by side what a write would start in turn. A failure shows when the write needs that part. */
  prepareToWrite(): void {
    void Promise.allSettled([this.api.open(), this.connection.requireSupportedVersion()]);
  }

  /** The ref with no namespace if its kind has none, and else with the context's in place of an empty one. */
  async locate(ref: Ref): Promise<Ref> {
    const resource = await this.discovery.findInAnyVersion(ref);
    if (resource === undefined) return ref;
    return {
      ...ref,
      namespace: resource.isNamespaced ? ref.namespace || (await this.connection.defaultNamespace()) : "",
    };
  }

  async dryRunCreate(object: KubeObject): Promise<void> {
    const resource = await this.discovery.require(object);
    await this.api.dryRunCreate(collectionPath(resource, refOf(object).namespace), object);
  }

  async dryRunPatch(object: KubeObject): Promise<void> {
    const path = objectPath(await this.discovery.require(object), refOf(object));
    await this.api.dryRunPatch(path, object, isBuiltIn(object) ? "strategic-merge" : "merge");
  }

  diff(objects: KubeObject[], mode: ApplyMode): Promise<Map<string, Verdict>> {
    return diffObjects(this.connection, objects, mode, this.stopped);
  }
}
