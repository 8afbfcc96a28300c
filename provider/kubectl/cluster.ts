import type { Cluster } from "../cluster/cluster.ts";
import { Api } from "./api.ts";
import { Commands } from "./commands.ts";
import { Connection } from "./connection.ts";
import { Differ } from "./diff.ts";
import { Discovery } from "./discovery.ts";
import { DryRunner } from "./dry-run.ts";
import { History } from "./history.ts";
import { Reader } from "./reader.ts";
import type { ConnectionSettings } from "./settings.ts";

/** One cluster, as kubectl reaches it. Nothing starts until it is needed. */
export class KubectlCluster implements Cluster {
  readonly connection: Connection;
  readonly api: Api;
  private readonly discovery: Discovery;
  private readonly reader: Reader;
  private readonly history: History;
  private readonly commands: Commands;
  private readonly dryRunner: DryRunner;
  private readonly differ: Differ;

  constructor(settings: ConnectionSettings, stopped: AbortSignal) {
    this.connection = new Connection(settings);
    this.api = new Api(this.connection, stopped);
    this.discovery = new Discovery(this.api);
    this.reader = new Reader(this.api, this.discovery);
    this.history = new History(this.api, this.discovery);
    this.commands = new Commands(this.connection);
    this.dryRunner = new DryRunner(this.api, this.discovery, this.commands, stopped);
    this.differ = new Differ(this.connection, stopped);
  }

  server: Cluster["server"] = () => this.connection.server();
  defaultNamespace: Cluster["defaultNamespace"] = () => this.connection.defaultNamespace();

  findKind: Cluster["findKind"] = (typed) => this.discovery.findInAnyVersion(typed);
  requireKind: Cluster["requireKind"] = (typed) => this.discovery.require(typed);
  allKinds: Cluster["allKinds"] = (isWanted) => this.discovery.all(isWanted);
  forgetKinds: Cluster["forgetKinds"] = () => this.discovery.forget();

  read: Cluster["read"] = (ref) => this.reader.read(ref);
  readRecent: Cluster["readRecent"] = (ref) => this.reader.readRecent(ref);
  readMetadata: Cluster["readMetadata"] = (ref) => this.reader.readMetadata(ref);
  list: Cluster["list"] = (resource, namespace, query) => this.reader.list(resource, namespace, query);
  readLog: Cluster["readLog"] = (pod, query) => this.history.readLog(pod, query);
  readFinalState: Cluster["readFinalState"] = (seen) => this.history.readFinalState(seen);

  dryRun: Cluster["dryRun"] = (write, live) => this.dryRunner.run(write, live);
  diff: Cluster["diff"] = (objects, mode) => this.differ.diff(objects, mode);

  write: Cluster["write"] = (write, signal) => this.commands.run(write, signal);

  async prepareToWrite(): Promise<void> {
    await Promise.all([this.api.open(), this.connection.requireSupportedVersion()]);
  }
}
