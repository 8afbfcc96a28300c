import type { DesiredState, PriorState } from "../changeset/desired.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { Problem } from "../diagnostics.ts";
import { Inventory } from "../inventory/entry.ts";
import { showIdentity } from "../kube/mask/display.ts";
import { refOf } from "../kube/object/identity.ts";
import { known } from "../plugin/values.ts";
import { identitiesIn } from "./planned-inventory.ts";
import { showAll } from "./shown.ts";
import type { Computed, Target } from "./source.ts";
import type { State } from "./state.ts";

/** What the changeset needs of a target. `options` name the resource. */
export function desiredStateOf(
  { content, release }: Target,
  state: State | undefined,
  options: ApplyOptions,
): DesiredState {
  const declared = content.declared();
  if (declared === undefined) throw new Problem("No content", "Set content or content_wo.");
  const shown = showAll(content, state);
  const texts = [...declared].map(([key, { object }]) => [key, shown?.get(key) ?? showIdentity(refOf(object))]);
  return {
    declared,
    crds: content.documents()?.crds,
    shown: Object.fromEntries(texts),
    options: { ...options, takesUnmarkedCrds: state?.release?.isImported },
    release,
  };
}

/** The prior state as a plan binds its apply. */
export function boundBy(planned: Computed, prior: PriorState, { inherited = [] }: Target): PriorState {
  const tracked = new Inventory(prior.entries);
  const entries = [...prior.entries, ...inherited.filter(({ ref }) => !tracked.get(ref))];
  const manifests = known(planned.manifests);
  const shownKeys = manifests ? new Set(Object.keys(manifests)) : undefined;
  return { ...prior, entries, shownAsStaying: identitiesIn(planned.inventory), shownKeys };
}
