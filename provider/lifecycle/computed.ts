import { type DesiredState, type PriorState, resolveDesired } from "../changeset/desired.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { Problem } from "../diagnostics.ts";
import { Inventory, isImported } from "../inventory/entry.ts";
import { selects } from "../kube/fields/selector.ts";
import { showIdentity } from "../kube/mask/display.ts";
import { refOf } from "../kube/object/identity.ts";
import { Unknown } from "../plugin/values.ts";
import { assumedOptionsOf } from "./arguments.ts";
import type { Content } from "./content.ts";
import { unknownOverridesOf } from "./customisation.ts";
import { planExported } from "./exported.ts";
import { identitiesIn, planInventory, planObjects } from "./planned-inventory.ts";
import { planManifests, showAll } from "./shown.ts";
import type { Computed, Target } from "./source.ts";
import { priorStateOf, type State } from "./state.ts";

/**
 * The computed attributes of a plan. They follow from the configuration and the prior state alone, because Terraform
 * plans again in the apply and rejects a known value that differs.
 */
export function planComputed(content: Content, state: State | undefined): Computed {
  const { args } = content;
  const declared = content.declared();
  if (declared === undefined) {
    return { manifests: new Unknown(), inventory: new Unknown(), exported: planExported(args, undefined, undefined) };
  }
  const options = assumedOptionsOf(args, state?.owner ?? "", state?.appNamespace);
  const prior = priorStateOf(state, options);
  const desired = resolveDesired({ declared, shown: {}, options }, prior);
  const unknownOverrides = unknownOverridesOf(args);
  const objects = planObjects(desired, prior.entries, options, ({ ref }) =>
    unknownOverrides.some(({ selector }) => selects(selector, ref)),
  );
  // Write-only content may differ from the plan to the apply, and an unknown namespace leaves open which objects stay.
  const areObjectsKnown = !content.isWriteOnly && !(args.namespace instanceof Unknown);
  const areKeysKnown = areObjectsKnown || (!content.isWriteOnly && !prior.entries.some(isImported));
  const shown = areKeysKnown && showAll(content, state);
  return {
    manifests: shown ? planManifests(desired, shown, prior) : new Unknown(),
    inventory: areObjectsKnown ? planInventory(objects, state?.values.inventory ?? []) : new Unknown(),
    exported: planExported(args, state?.values, areObjectsKnown ? objects : undefined),
  };
}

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
  const known = new Inventory(prior.entries);
  const entries = [...prior.entries, ...inherited.filter(({ ref }) => !known.get(ref))];
  return { ...prior, entries, shownAsStaying: identitiesIn(planned.inventory) };
}
