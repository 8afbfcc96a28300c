import type { PatchRequest } from "../kube/merge/patch-request.ts";
import type { KubeObject, Ref, Typed } from "../kube/object/identity.ts";
import type { JsonObject } from "../kube/object/json.ts";
import type { Marks } from "../kube/object/marks.ts";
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

/** Fails if the object exists. */
export interface CreateWrite {
  verb: "create";
  object: KubeObject;
  mode: ApplyMode;
}

/** Only a client-side apply is conditional. */
export interface ApplyWrite extends Conditional {
  verb: "apply";
  object: KubeObject;
  mode: ApplyMode;
  /** What a client-side apply merges the document with. */
  live: KubeObject;
}

export type DocumentWrite = CreateWrite | ApplyWrite;

export interface PatchWrite extends Conditional {
  verb: "patch";
  ref: Ref;
  patch: JsonObject;
  /** Default: a JSON merge patch. */
  type?: PatchRequest["type"];
  fieldManager: string;
}

/** Starts the deletion, and succeeds if the object is gone already. */
export interface DeleteWrite extends Conditional {
  verb: "delete";
  ref: Ref;
  /** If another object has taken the name, the write is a conflict. */
  uid?: string;
  cascade: string;
}

export type Write =
  | DocumentWrite
  | PatchWrite
  | DeleteWrite
  /** Changes this provider's marks on an object, and nothing else. */
  | { verb: "mark"; ref: Ref; from: Marks; to: Marks }
  /** Sets annotations on a workload's pod template, where no apply will remove them. */
  | { verb: "restart"; ref: Ref; annotations: Record<string, string> };

export interface DryRunOptions {
  /** The object that comes back matters, and not only whether the write is refused. */
  isExact?: boolean;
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

/** All that the engine asks of a cluster. A failure is a `ClusterError`. */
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
  allKinds(isWanted: (group: string) => boolean): Promise<{ found: ServedKind[]; failed: string[] }>;
  /** Call when kinds may have come or gone. */
  forgetKinds(): void;

  /** The object, or undefined if it definitely does not exist. With `seen`, an earlier read, it may only be as new as that. */
  read(ref: Ref, seen?: KubeObject): Promise<KubeObject | undefined>;
  /** For refresh. The object may be some seconds old, and may have only its metadata if it is still at `knownVersion`. */
  readRecent(ref: Ref, knownVersion?: string): Promise<KubeObject | undefined>;
  /** For a plan: as `read`, unless refresh has just read the whole object. */
  reread(ref: Ref): Promise<KubeObject | undefined>;
  /** As `read`, but the object has only its type and metadata. */
  readMetadata(ref: Ref): Promise<KubeObject | undefined>;
  /** Every object that matches a query, such as `{ labelSelector }`. An empty namespace means all. */
  list(resource: ApiResource, namespace: string, query: Record<string, string>): Promise<KubeObject[]>;
  /** The end of a container's log. */
  readLog(pod: Ref, query: LogQuery): Promise<string>;
  /** An object as it was when it was deleted, if the server still remembers. `seen` is a recent read of it. */
  readFinalState(seen: KubeObject): Promise<KubeObject | undefined>;

  /** The object that a write would leave, whatever its resource version. Throws if the server would refuse. */
  dryRun(write: DocumentWrite | PatchWrite, options?: DryRunOptions): Promise<KubeObject>;

  /** Starts what a write needs, and throws if there can be none. */
  prepareToWrite(): Promise<void>;
  /** Returns the stored object, unless it is gone or nothing was sent. Settles only when the write can no longer start. */
  write(write: Write, signal: AbortSignal): Promise<KubeObject | undefined>;
  /** The warnings about these objects. Each text is given out once. */
  takeWarnings(refs: readonly Ref[]): ServerWarning[];
}
