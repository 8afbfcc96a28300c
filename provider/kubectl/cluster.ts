import { setMaxListeners } from "node:events";
import type { ApiResource, ApplyWrite, Cluster, PatchWrite, Write, Writer } from "../cluster/cluster.ts";
import { ClusterError, hasCause, unlessGone } from "../cluster/error.ts";
import { requireKind } from "../cluster/locate.ts";
import { breaksOnlyImmutability } from "../kube/merge/transition-rules.ts";
import { groupOf, isTerminating, type KubeObject, resourceVersionOf } from "../kube/object/identity.ts";
import { digestOf } from "../kube/object/json.ts";
import { isBuiltIn } from "../kube/object/kinds.ts";
import { Api } from "./api.ts";
import { type Command, deleteCommand, dryRunCommand, writeCommand } from "./command.ts";
import { Connection } from "./connection.ts";
import { Discovery } from "./discovery.ts";
import { Gateway, type Pass } from "./gateway.ts";
import { History } from "./history.ts";
import { listAll } from "./listing.ts";
import { Reader } from "./reader.ts";
import { Runner } from "./runner.ts";
import type { ConnectionSettings } from "./settings.ts";
import { Transport } from "./transport.ts";
import { ServerWarnings } from "./warnings.ts";

/** One cluster, as kubectl reaches it. Nothing starts until it is needed. */
export class KubectlCluster implements Cluster {
  readonly connection: Connection;
  readonly api: Api;
  private readonly warnings = new ServerWarnings();
  private readonly gateway = new Gateway();
  private readonly discovery: Discovery;
  private readonly reader: Reader;
  private readonly history: History;
  private readonly runner: Runner;
  /** What each diff has found, until the plan that follows a refresh asks for the same dry run. */
  private readonly diffs = new Map<string, KubeObject>();
  private readOnlyPass: Promise<Pass> | undefined;

  constructor(
    settings: ConnectionSettings,
    private readonly stopped: AbortSignal,
  ) {
    setMaxListeners(0, stopped);
    this.connection = new Connection(settings);
    this.api = new Api(new Transport(this.connection), stopped);
    this.discovery = new Discovery(this.api);
    this.reader = new Reader(this.api, this.discovery);
    this.history = new History(this.api, this.discovery);
    this.runner = new Runner(this.connection.kubectl, this.gateway, { api: this.api, warnings: this.warnings });
  }

  context: Cluster["context"] = async () => ({
    server: await this.connection.server(),
    namespace: await this.connection.defaultNamespace(),
  });

  findKind: Cluster["findKind"] = (typed) => this.discovery.findKind(typed);
  allKinds: Cluster["allKinds"] = (isWanted) => this.discovery.all(isWanted);

  get: Cluster["get"] = (ref, options) => this.reader.find(ref, options);
  list: Cluster["list"] = (resource, namespace, query, view = "whole") =>
    listAll(this.api, { resource, namespace, view }, query);
  readLog: Cluster["readLog"] = (pod, query) => this.history.readLog(pod, query);
  readFinalState: Cluster["readFinalState"] = (seen) => this.history.readFinalState(seen);

  dryRun: Cluster["dryRun"] = async (write) => {
    const known = this.diffs.size > 0 && write.verb !== "create" && this.diffs.get(digestOfUpdate(write));
    if (known) return known;
    const sending = this.send(write, dryRunCommand(write), this.stopped);
    // Every plan that writes has a dry run, so no write waits for this check.
    await Promise.all([this.connection.kubectl.requireSupportedVersion(), sending.catch(() => {})]);
    return sending;
  };
  diff: Cluster["diff"] = async (write) => {
    const forced = write.verb === "patch" ? write : { ...write, mode: { ...write.mode, forceConflicts: true } };
    const tried = { ...forced, obstacles: [] };
    const merged = await this.dryRun(tried);
    this.diffs.set(digestOfUpdate(tried), merged);
    return merged;
  };
  takeWarnings: Cluster["takeWarnings"] = (refs) => this.warnings.take(refs);

  readonly writer: Writer = {
    write: (write, signal) => {
      this.reader.forgetRecent();
      return this.send(write, writeCommand(write), signal);
    },
    delete: async (deletion, signal) => {
      this.reader.forgetRecent();
      const resource = await this.findKind(deletion.ref);
      if (resource === undefined) return undefined;
      const ref = { ...deletion.ref, apiVersion: resource.apiVersion };
      const answer = await this.run(deleteCommand({ ...deletion, ref }), resource, signal).catch(unlessGone);
      return answer && isTerminating(answer) ? answer : undefined;
    },
  };

  /** The environment in which another program, such as Helm, reads this cluster as the same user. */
  async readOnlyAccess(): Promise<Pass["env"]> {
    this.readOnlyPass ??= this.gateway.admit((request) => this.api.forward(request));
    return (await this.readOnlyPass).env;
  }

  private async send(write: Write, command: Command, signal: AbortSignal): Promise<KubeObject> {
    const obstacles = "obstacles" in write ? (write.obstacles ?? []) : [];
    if (obstacles.length > 0) {
      throw new ClusterError("immutable", `The server cannot make this change in place: ${obstacles.join(", ")}.`);
    }
    const resource = await requireKind(this, command.object);
    return this.run(command, resource, signal).catch(async (error) => {
      const mayBeRule = hasCause(error, "invalid") && !isBuiltIn(resource) && write.verb !== "create";
      throw mayBeRule && (await this.isImmutableByRule(error, resource))
        ? new ClusterError("immutable", error.detail)
        : error;
    });
  }

  private run(command: Command, resource: ApiResource, signal: AbortSignal): Promise<KubeObject> {
    return this.runner.run(command, resource, signal).catch((error) => {
      // Its CRD may have gone since discovery, and the next attempt should know.
      if (hasCause(error, "kind not served")) this.discovery.forget(resource);
      throw this.api.isFromRestart(error) ? new ClusterError("unavailable", error.detail) : error;
    });
  }

  /** A CRD's rules have messages of their own, so the text alone does not tell. */
  private async isImmutableByRule({ fieldErrors }: ClusterError, resource: ApiResource): Promise<boolean> {
    const name = `${resource.plural}.${groupOf(resource)}`;
    const ref = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", namespace: "", name };
    const definition = await this.get(ref).catch(() => undefined);
    const version = resource.apiVersion.slice(groupOf(resource).length + 1);
    return definition !== undefined && breaksOnlyImmutability(fieldErrors, definition, version);
  }
}

/** Equal for two dry runs that ask the same of the same version of an object. */
function digestOfUpdate(write: ApplyWrite | PatchWrite): string {
  const { args, patch = null, object, fieldValidation = null } = dryRunCommand(write);
  const version = write.verb === "apply" ? resourceVersionOf(write.live) : write.resourceVersion;
  return digestOf([args, patch, object, fieldValidation, version ?? null, write.obstacles ?? []]);
}
