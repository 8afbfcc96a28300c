import { announce, announceContestedReplicas, announceDestroy } from "../changeset/announce.ts";
import { isAutoscaler } from "../changeset/autoscaling.ts";
import { computeChangeset, computeDestroy } from "../changeset/changeset.ts";
import { type DesiredState, type PriorState, resolveDesired } from "../changeset/desired.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import type { DesiredRelease } from "../changeset/release.ts";
import { hasCause } from "../cluster/error.ts";
import { type Diagnostic, warning } from "../diagnostics.ts";
import type { ClusterContext } from "../engine/context.ts";
import { preview, withLeavers } from "../engine/preview.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { formatRef, type Ref } from "../kube/object/identity.ts";
import { namesOf } from "../kube/object/warnings.ts";
import { known, type Pending } from "../plugin/values.ts";
import { areArgumentsKnown, assumedOptionsOf, checkSelectors, optionsOf } from "./arguments.ts";
import { redacted } from "./content.ts";
import { boundBy, desiredStateOf } from "./desired.ts";
import { checkExports } from "./exported.ts";
import type { ClusterName, Session } from "./session.ts";
import { showingFor } from "./shown.ts";
import type { Computed, Target } from "./source.ts";
import { appNamespaceFor, priorStateOf, type State, storedOptionsOf } from "./state.ts";
import type { SharedValues } from "./values.ts";

const MOST_NAMES = 20;

/** The warnings of a create or an update. What the cluster cannot be asked now, it is asked when Terraform plans again. */
export async function warningsOfChange(
  session: Session,
  state: State | undefined,
  owner: string,
  target: Target,
  planned: Computed,
): Promise<Diagnostic[]> {
  const { content } = target;
  const { args } = content;
  const tracked = state?.entries ?? [];
  if (content.declared() === undefined) return warningsOfUnknown(tracked, target);
  content.checkCustomisation();
  checkExports(content);
  const ofSelectors = checkSelectors(
    args,
    content.refs(),
    tracked.map(({ ref }) => ref),
  );
  const said = Object.values(known(planned.changes) ?? {}).join("\n");
  const stateWith = (options: ApplyOptions): [DesiredState, PriorState] => [
    desiredStateOf(target, state, options),
    boundBy(planned, priorStateOf(state, options), target),
  ];
  if (!session.isClusterKnown(args.cluster) || !areArgumentsKnown(args)) {
    // It asks for no consent, which may be among what is unknown.
    const [desired, prior] = stateWith(assumedOptionsOf(args, owner, state?.appNamespace));
    return [
      ...ofSelectors,
      ...announce(computeChangeset(resolveDesired(desired, prior), prior, desired), undefined, said),
    ];
  }
  try {
    const context = await session.connect(args.cluster as ClusterName);
    context.run.masks.add(content);
    const options = optionsOf(args, owner, await appNamespaceFor(context.cluster, state, args));
    const { changeset, warnings } = await preview(context, ...stateWith(options));
    const ofServer = serverWarnings(
      context,
      changeset.writes.map(({ ref }) => ref),
    );
    return [...ofSelectors, ...announce(changeset, showingFor(content, state), said), ...warnings, ...ofServer];
  } catch (error) {
    if (state || !hasCause(error, "no kubeconfig yet")) throw error;
    const detail = `${error.detail} The apply fails unless it writes the file first.`;
    return [...ofSelectors, warning("The kubeconfig does not exist yet", detail)];
  }
}

export async function warningsOfDestroy(
  session: Session,
  state: State,
  release: DesiredRelease | undefined,
): Promise<Diagnostic[]> {
  const { cluster } = state.values;
  const changeset = computeDestroy(state.entries, { options: storedOptionsOf(state), release });
  if (!session.isClusterKnown(cluster)) return announceDestroy(changeset);
  return announceDestroy({
    ...changeset,
    removals: withLeavers(await session.connect(cluster), changeset, "destroy")(),
  });
}

/** What is worth saying even in a plan that changes nothing. */
export function warningsOfNoChange(state: State, config: Pending<SharedValues>): Diagnostic[] {
  const refs = state.entries.map(({ ref }) => ref);
  const ofSelectors = checkSelectors(config, refs, []);
  // Most such plans need not parse the content.
  if (!refs.some(isAutoscaler)) return ofSelectors;
  const options = storedOptionsOf(state);
  const objects = priorStateOf(state, options).entries.flatMap(({ ref, document }) =>
    document ? { ref, object: document } : [],
  );
  return [...ofSelectors, ...announceContestedReplicas(objects, options)];
}

/** What the server has warned of in the dry runs and writes of some objects. */
export function serverWarnings({ cluster, run }: ClusterContext, refs: readonly Ref[]): Diagnostic[] {
  const diagnostics = cluster
    .takeWarnings(refs)
    .map(({ text, ref }) => warning(`The API server warns about ${formatRef(ref)}`, text));
  return redacted(diagnostics, ...run.masks);
}

function warningsOfUnknown(tracked: readonly InventoryEntry[], { content, release }: Target): Diagnostic[] {
  const goal = { options: assumedOptionsOf(content.args, "", undefined), release };
  const ofHooks = announce(computeChangeset([], priorStateOf(undefined, goal.options), goal));
  if (tracked.length === 0) return ofHooks;
  const detail =
    "Deletions cannot be named yet: any of its objects may be changed or pruned. The deletion rules still hold, and are checked when it is known. To keep a plan readable, pass unknown values through overrides.";
  return [warning(`The content for ${namesOf(tracked, MOST_NAMES)} is unknown until apply`, detail), ...ofHooks];
}
