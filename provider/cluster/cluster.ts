import type { KubeObject, Ref, Typed } from "../manifest/identity.ts";
import type { JsonObject } from "../manifest/json.ts";
import type { Marks } from "../manifest/marks.ts";

export interface ApiResource extends Typed {
  plural: string;
  /** Lower-case kind, plural, singular and short names. */
  names: string[];
  isNamespaced: boolean;
  verbs: string[];
}

export interface ApplyMode {
  serverSide: boolean;
  forceConflicts: boolean;
  fieldManager: string | null;
}

/** A whole document. `create` fails if the object exists. */
export interface DocumentWrite {
  verb: "create" | "apply";
  object: KubeObject;
  mode: ApplyMode;
  /** The server has just accepted its field names in a dry run. */
  isValidated?: boolean;
}

/** A JSON merge patch. */
export interface PatchWrite {
  verb: "patch";
  ref: Ref;
  patch: JsonObject;
  /** Of the object from which it was computed. If that has changed since, the write is a conflict. */
  resourceVersion: string | undefined;
  fieldManager: string;
  isValidated?: boolean;
}

export type Write =
  | DocumentWrite
  | PatchWrite
  | { verb: "set-last-applied"; object: KubeObject }
  /** Changes this provider's marks on an object, and nothing else. */
  | { verb: "mark"; ref: Ref; from: Marks; to: Marks }
  /** Sets annotations on a workload's pod template, where no apply will remove them. */
  | { verb: "restart"; ref: Ref; annotations: Record<string, string> }
  /** Starts the deletion, and succeeds if the object is gone already. For kinds that hold data, `uid` is a precondition. */
  | { verb: "delete"; ref: Ref; uid?: string; cascade: string };

export interface DryRunOptions {
  /** The object as it was just read. */
  live?: KubeObject;
  /** Share no process with other objects, so that a refusal can be nobody else's. */
  isAlone?: boolean;
}

/** What the server has said beside its answer to a write or a dry run of one of `refs`. */
export interface ServerWarning {
  text: string;
  refs: readonly Ref[];
}

/** `merged` is what an apply would leave. A Secret's values are masked in it. */
export type Verdict = { differs: false } | { differs: true; merged: KubeObject };

export interface LogQuery {
  container: string;
  /** Of the run before the last restart. */
  previous: boolean;
  tailLines: number;
}

/** All that the engine asks of a cluster. A failure is a `ClusterError`. Concurrent calls may be joined into batches. */
export interface Cluster {
  /** The API server's address. */
  server(): Promise<string>;
  /** The namespace of the kubeconfig's context. */
  defaultNamespace(): Promise<string>;

  /** The kind in that version, or else in another of its group, which serves the same objects. */
  findKind(typed: Typed): Promise<ApiResource | undefined>;
  /** The kind in exactly that version. */
  requireKind(typed: Typed): Promise<ApiResource>;
  /** Every kind of some groups, each in its preferred version, and the groups that did not answer. */
  allKinds(isWanted: (group: string) => boolean): Promise<{ found: ApiResource[]; failed: string[] }>;
  /** Call when kinds may have come or gone. */
  forgetKinds(): void;

  /** The object, or undefined if it definitely does not exist. */
  read(ref: Ref): Promise<KubeObject | undefined>;
  /** As `read`, but the object may be some seconds old. For refresh, which many resources do one after another. */
  readRecent(ref: Ref): Promise<KubeObject | undefined>;
  /** As `read`, but the object has only its type and metadata. */
  readMetadata(ref: Ref): Promise<KubeObject | undefined>;
  /** Every object that matches a query, such as `{ labelSelector }`. An empty namespace means all. */
  list(resource: ApiResource, namespace: string, query: Record<string, string>): Promise<KubeObject[]>;
  /** The end of a container's log. */
  readLog(pod: Ref, query: LogQuery): Promise<string>;
  /** An object as it was when it was deleted, if the server still remembers. `seen` is a recent read of it. */
  readFinalState(seen: KubeObject): Promise<KubeObject | undefined>;

  /** Throws if the server would refuse a write. For a patch, returns the object that it would leave. */
  dryRun(write: DocumentWrite | PatchWrite, options?: DryRunOptions): Promise<KubeObject | undefined>;
  /** What applying each object would do, by key. Those that cannot be judged, for any reason, are left out. */
  diff(objects: KubeObject[], mode: ApplyMode): Promise<Map<string, Verdict>>;

  /** Starts what a write needs, and throws if there can be none. */
  prepareToWrite(): Promise<void>;
  /** Returns the stored object, if the answer held it. Settles only when the write can no longer start. */
  write(write: Write, signal: AbortSignal): Promise<KubeObject | undefined>;
  /** The warnings that may be about these objects. Each text is given out once. */
  takeWarnings(refs: readonly Ref[]): ServerWarning[];
}
