import type { Cluster, Write, Writer } from "../cluster/cluster.ts";
import { ClusterError, hasCause, unlessGone } from "../cluster/error.ts";
import { breaksOnlyImmutability } from "../kube/merge/transition-rules.ts";
import { groupOf } from "../kube/object/identity.ts";
import { isBuiltIn } from "../kube/object/kinds.ts";
import { Api } from "./api.ts";
import { Applier } from "./apply.ts";
import { Connection } from "./connection.ts";
import { Discovery } from "./discovery.ts";
import { History } from "./history.ts";
import { listAll } from "./listing.ts";
import { Reader } from "./reader.ts";
import { type Pass, Relay } from "./relay.ts";
import type { ConnectionSettings } from "./settings.ts";
import { ServerWarnings } from "./warnings.ts";
import { Writer as Requests } from "./writer.ts";

/** One cluster, as kubectl reaches it. Nothing starts until it is needed. */
export class KubectlCluster implements Cluster {
  readonly connection: Connection;
  readonly api: Api;
  private readonly warnings = new ServerWarnings();
  private readonly discovery: Discovery;
  private readonly reader: Reader;
  private readonly history: History;
  private readonly requests: Requests;
  private readonly relay = new Relay();
  private readOnlyPass: Promise<Pass> | undefined;

  constructor(settings: ConnectionSettings, stopped: AbortSignal) {
    this.connection = new Connection(settings);
    this.api = new Api(this.connection, this.warnings, stopped);
    this.discovery = new Discovery(this.api);
    this.reader = new Reader(this.api, this.discovery);
    this.history = new History(this.api, this.discovery);
    const applier = new Applier(this.connection, this.relay, (request) => this.api.forward(request), stopped);
    this.requests = new Requests(this.api, this.discovery, applier);
  }

  context: Cluster["context"] = async () => ({
    server: await this.connection.server(),
    namespace: await this.connection.defaultNamespace(),
  });

  findKind: Cluster["findKind"] = (typed) => this.discovery.findInAnyVersion(typed);
  allKinds: Cluster["allKinds"] = (isWanted) => this.discovery.all(isWanted);

  get: Cluster["get"] = (ref, options) => this.reader.find(ref, options);
  list: Cluster["list"] = (resource, namespace, query, view = "whole") =>
    listAll(this.api, { resource, namespace, view }, query);
  readLog: Cluster["readLog"] = (pod, query) => this.history.readLog(pod, query);
  readFinalState: Cluster["readFinalState"] = (seen) => this.history.readFinalState(seen);

  dryRun: Cluster["dryRun"] = async (write) => {
    await this.connection.kubectl.requireSupportedVersion();
    return this.requests.dryRun(write).catch((error) => this.rethrow(error, write));
  };
  diff: Cluster["diff"] = (write) =>
    this.requests.dryRun(
      write.verb === "patch" ? write : { ...write, mode: { ...write.mode, forceConflicts: true } },
      true,
    );
  takeWarnings: Cluster["takeWarnings"] = (refs) => this.warnings.take(refs);

  readonly writer: Writer = {
    write: (write, signal) => {
      this.reader.forgetRecent();
      return this.requests.write(write, signal).catch((error) => this.rethrow(error, write));
    },
    delete: (deletion, signal) => {
      this.reader.forgetRecent();
      return this.requests.delete(deletion, signal).catch(unlessGone);
    },
  };

  /** The environment in which another program, such as Helm, reads this cluster as the same user. */
  async readOnlyAccess(): Promise<Pass["env"]> {
    this.readOnlyPass ??= this.relay.admit((request) => this.api.forward(request));
    return (await this.readOnlyPass).env;
  }

  /** Throws an error again, with the cause that its text alone does not give. */
  private async rethrow(error: unknown, write: Write): Promise<never> {
    if (this.api.isFromRestart(error)) throw new ClusterError("unavailable", (error as ClusterError).detail);
    const typed = "object" in write ? write.object : write.ref;
    if (!hasCause(error, "invalid") || isBuiltIn(typed) || write.verb === "create") throw error;
    const name = `${(await this.discovery.require(typed)).plural}.${groupOf(typed)}`;
    const ref = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", namespace: "", name };
    const definition = await this.get(ref).catch(() => undefined);
    const version = typed.apiVersion.slice(groupOf(typed).length + 1);
    if (!definition || !breaksOnlyImmutability(error.fieldErrors, definition, version)) throw error;
    throw new ClusterError("immutable", error.detail);
  }
}
