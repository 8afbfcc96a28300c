import type { DesiredRelease } from "../changeset/release.ts";
import type { Diagnostic } from "../diagnostics.ts";
import type { Operation } from "../engine/operation.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import type { Successor } from "../inventory/private-state.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import type { Pending } from "../plugin/values.ts";
import type { Connected } from "./connect.ts";
import type { Content } from "./content.ts";
import type { State } from "./state.ts";
import type { SharedValues } from "./values.ts";

/** Where a resource's documents come from. It is all that differs between a k8s_manifest and a k8s_chart. */
export interface Source<V extends SharedValues> {
  /** Throws if the source's own arguments are invalid. */
  validate(config: Pending<V>): void;
  /** What the objects in a state were last given. */
  contentOf(stored: Omit<State<V>, "content">): Content;
  /** Takes what only the source knows to be secret out of diagnostics. */
  redact?(diagnostics: Diagnostic[], values: Pending<V>): Diagnostic[];

  /** Reads what the source keeps in the cluster beside the objects. */
  refresh?(state: State<V>, context: Connected): Promise<{ state: State<V>; warnings: Diagnostic[] }>;
  /** The source's own arguments whose change replaces the resource. */
  replacing?(prior: V, config: Pending<V>): string[];
  /** Warnings for any plan of a resource in state, even an empty one. */
  remarks?(prior: State<V>, config: Pending<V>): Diagnostic[];
  propose(prior: State<V> | undefined, config: Pending<V>): Promise<Proposal<V>>;
  /** The work of a create or an update. Undefined if no object needs any. `config` is only for write-only values. */
  rollout(prior: State<V> | undefined, planned: Pending<V>, config: V): Rollout<V> | undefined;
  /** What a destroy does beside removing the objects, as a plan can tell from the state alone. */
  releaseToDelete?(state: State<V>): DesiredRelease | undefined;
  /** The same, as the destroy finds it. */
  uninstall?(
    state: State<V>,
    operation: Operation,
    successor: Successor | undefined,
  ): Promise<DesiredRelease | undefined>;
}

/** What a resource is to hold. */
export interface Target {
  content: Content;
  release?: DesiredRelease;
  /** Objects of an attempt that no state has recorded. They are this resource's to keep or to prune. */
  inherited?: readonly InventoryEntry[];
}

/** A target as far as it can be told without a cluster. */
export interface Forecast extends Target {
  /** Each generated value is replaced. Otherwise those that exist are expected to stay. */
  regenerates?: boolean;
  /** It was rendered with placeholders for unknown values, so only its list of objects can be planned. */
  isSketch?: boolean;
}

/** A source's part of a plan. */
export type Proposal<V extends SharedValues> =
  { changes: "nothing" } | { changes: "arguments"; values: Pending<V> } | ObjectsProposal<V>;

export interface ObjectsProposal<V extends SharedValues> {
  changes: "objects";
  values: Pending<V>;
  /** From the configuration and the prior state alone. The planned values follow from it. */
  planned: Forecast;
  /** What the apply is expected to send. It may depend on the cluster, and so gives only warnings and errors. */
  expected: Target;
  warnings: Diagnostic[];
  /** Where `planned` may come out differently each time: the values of an earlier plan, and how to keep this one's. */
  memory?: { recalled: Computed | undefined; keep(computed: Computed): Promise<void> };
  /** Even the list of objects in `planned` is a guess. */
  isGuess?: boolean;
}

/** The attributes that a plan computes from a content. */
export type Computed = Pick<Pending<SharedValues>, "changes" | "manifests" | "inventory" | "exported">;

/** A source's part of an apply. */
export interface Rollout<V extends SharedValues> {
  /** What the objects were last given, if the state does not hold all of it. */
  previous?(): Promise<Content | undefined>;
  /** What must be in the cluster before the rest can be known. */
  prerequisites?(): Promise<Target>;
  /** `isOutdated`: the prerequisites have changed the cluster since the plan. */
  target(isOutdated: boolean): Promise<Target>;
  /** The source's part of the new state. After a failure, `sent` is what the objects were last given. */
  stateAfter(operation: Operation, sent?: readonly KubeObject[]): Pick<State<V>, "values" | "release">;
}
