import type { PatchRequest } from "../kube/merge/patch-request.ts";
import type { KubeObject, Ref, Typed } from "../kube/object/identity.ts";
import type { JsonObject } from "../kube/object/json.ts";
import type { ApplyMode } from "./mode.ts";

export interface ApiResource extends Typed {
  plural: string;
  isNamespaced: boolean;
}

/** A kind as the server describes it. */
export interface ServedKind extends ApiResource {
  /** Lower-case kind, plural, singular and short names. */
  names: string[];
  verbs: string[];
}

interface Conditional {
  /** If the object has changed since this version, the write is a conflict. */
  resourceVersion?: string;
}

interface Update extends Conditional {
  /** What the server would quietly leave as it is, against the content. With any, the write is refused as immutable. */
  obstacles?: string[];
}

/** `kubectl apply` of an object that is taken to be absent. Fails if it exists. */
export interface CreateWrite {
  verb: "create";
  object: KubeObject;
  mode: ApplyMode;
  /** `kubectl create` instead, which stores exactly the object, with no last-applied annotation. */
  isPlain?: boolean;
}

/** `kubectl apply` of an object that exists. */
export interface ApplyWrite extends Update {
  verb: "apply";
  object: KubeObject;
  mode: ApplyMode;
  /** The read that kubectl is shown, and that a client-side apply merges the document with. */
  live: KubeObject;
}

export type DocumentWrite = CreateWrite | ApplyWrite;

export interface PatchWrite extends Update {
  verb: "patch";
  ref: Ref;
  patch: JsonObject;
  /** Default: a JSON merge patch. */
  type?: PatchRequest["type"];
  fieldManager: string;
  fieldValidation?: ApplyMode["fieldValidation"];
}

/** Sets labels and annotations, and nothing else. Null removes a key. */
export interface MarkWrite {
  verb: "mark";
  ref: Ref;
  labels: Record<string, string | null>;
  annotations: Record<string, string | null>;
}

/** Sets annotations on a workload's pod template, where no apply will remove them. */
interface RestartWrite {
  verb: "restart";
  ref: Ref;
  annotations: Record<string, string>;
}

export type Write = DocumentWrite | PatchWrite | MarkWrite | RestartWrite;

export interface Deletion extends Conditional {
  ref: Ref;
  /** If another object has taken the name, the deletion is a conflict. */
  uid: string;
  cascade: string;
}

/** What the server has said beside its answer to a write or a dry run. */
export interface ServerWarning {
  text: string;
  ref: Ref;
}

export interface LogQuery {
  container: string;
  /** Of the run before the last restart. */
  previous: boolean;
  tailLines: number;
}

/** With "metadata", an object has only its type and metadata. */
export type View = "whole" | "metadata";

export interface GetOptions {
  view?: View;
  /** A refresh takes an object that is some seconds old. A plan takes the one that a refresh has just read whole. */
  purpose?: "refresh" | "plan";
  /** In a refresh, an object that is still at this resource version may come with only its metadata. */
  knownVersion?: string;
  /** An earlier read. The answer may be only as new as that. */
  seen?: KubeObject;
}

/** All that the engine asks of a cluster, short of changing it. A failure is a `ClusterError`. */
export interface Cluster {
  /** The API server's address, and the namespace of the kubeconfig's context. */
  context(): Promise<{ server: string; namespace: string }>;

  /** The kind in that version, or else in another of its group, which serves the same objects. A miss is never remembered. */
  findKind(typed: Typed): Promise<ApiResource | undefined>;
  /** Every kind of some groups, each in its preferred version, and the groups that did not answer. */
  allKinds(isWanted: (group: string) => boolean): Promise<{ found: ServedKind[]; failed: string[] }>;

  /** The object, or undefined if it definitely does not exist. */
  get(ref: Ref, options?: GetOptions): Promise<KubeObject | undefined>;
  /** Every object that matches a query, such as `{ labelSelector }`. An empty namespace means all. */
  list(resource: ApiResource, namespace: string, query: Record<string, string>, view?: View): Promise<KubeObject[]>;
  /** The end of a container's log. */
  readLog(pod: Ref, query: LogQuery): Promise<string>;
  /** An object as it was when it was deleted, if the server still remembers. `seen` is a recent read of it. */
  readFinalState(seen: KubeObject): Promise<KubeObject | undefined>;

  /** The object that a write would leave, whatever its resource version. Throws if the server would refuse. */
  dryRun(write: DocumentWrite | PatchWrite): Promise<KubeObject>;
  /** As `dryRun`, by `kubectl diff`, to decide on drift. Another field manager's conflict does not stop it. */
  diff(write: ApplyWrite | PatchWrite): Promise<KubeObject>;
  /** The warnings about these objects, from any dry run or write so far. Each text is given out once. */
  takeWarnings(refs: readonly Ref[]): ServerWarning[];
}

/** Changes a cluster. Each call settles only when its change can no longer start. */
export interface Writer {
  /** Returns the stored object. */
  write(write: Write, signal: AbortSignal): Promise<KubeObject>;
  /** Starts the deletion, and succeeds if the object is gone already. Returns the object if it lingers. */
  delete(deletion: Deletion, signal: AbortSignal): Promise<KubeObject | undefined>;
}
