import type { ManifestValues } from "../../../schema/manifest.ts";
import { announce, announceContestedReplicas, announceDestroy } from "../../changeset/announce.ts";
import { isAutoscaler } from "../../changeset/autoscaling.ts";
import { computeChangeset } from "../../changeset/changeset.ts";
import { type DesiredState, resolveDesired } from "../../changeset/desired.ts";
import { decideRemovals } from "../../changeset/removals.ts";
import { hasCause } from "../../cluster/error.ts";
import { type Diagnostic, warning } from "../../diagnostics.ts";
import { preview } from "../../engine/preview.ts";
import type { ContentCache } from "../../kube/parse/declared.ts";
import { isWhollyKnown, type Pending } from "../../plugin/values.ts";
import type { Session } from "../session.ts";
import { assumedOptionsOf, optionsOf } from "./arguments.ts";
import { serverWarnings } from "./documents.ts";
import { showingFor } from "./shown.ts";
import { appNamespaceFor, priorStateOf, type State, storedOptionsOf } from "./state.ts";

type Documents = Omit<DesiredState, "options">;

/** The warnings of a plan. What the cluster cannot be asked now, it is asked when Terraform plans again in the apply. */
export async function forecast(
  session: Session,
  state: State | undefined,
  owner: string,
  config: Pending<ManifestValues>,
  documents: Documents,
): Promise<Diagnostic[]> {
  const { contents } = session;
  if (!session.isClusterKnown(config.cluster) || !isWhollyKnown(config)) {
    return fromStateAlone(state, owner, config, documents, contents);
  }
  try {
    const context = await session.connect(config.cluster);
    context.configs.add(config);
    const options = optionsOf(config, owner, await appNamespaceFor(context.cluster, state, config));
    const { changeset, warnings } = await preview(
      context,
      { ...documents, options },
      priorStateOf(state, options, contents),
      showingFor(config, state, contents),
    );
    const refs = changeset.writes.map(({ ref }) => ref);
    return [...warnings, ...serverWarnings(context, refs, contents)];
  } catch (error) {
    if (state || !hasCause(error, "no kubeconfig yet")) throw error;
    return [
      warning("The kubeconfig does not exist yet", `${error.detail} The apply fails unless it writes the file first.`),
    ];
  }
}

export async function forecastDestroy(session: Session, state: State): Promise<Diagnostic[]> {
  const { cluster } = state.values;
  const run = session.isClusterKnown(cluster) ? (await session.connect(cluster)).run : undefined;
  const departures = state.entries.map((entry) => ({ entry, leavers: run?.addLeaver(entry.ref, state.owner) }));
  return announceDestroy(decideRemovals(departures, [], storedOptionsOf(state)));
}

/** What is worth saying even in a plan that changes nothing. */
export function standingWarnings(state: State, cache: ContentCache): Diagnostic[] {
  // Most such plans need not parse the content.
  if (!state.entries.some(({ ref }) => isAutoscaler(ref))) return [];
  const options = storedOptionsOf(state);
  const { entries } = priorStateOf(state, options, cache);
  return announceContestedReplicas(
    entries.flatMap(({ ref, document }) => (document ? { ref, object: document } : [])),
    options,
  );
}

/** Asks for no consent, which may be among what is unknown. */
function fromStateAlone(
  state: State | undefined,
  owner: string,
  config: Pending<ManifestValues>,
  documents: Documents,
  cache: ContentCache,
): Diagnostic[] {
  const options = assumedOptionsOf(config, owner, state?.appNamespace);
  const prior = priorStateOf(state, options, cache);
  return announce(computeChangeset(resolveDesired({ ...documents, options }, prior), prior, options), options);
}
