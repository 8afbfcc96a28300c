import { resolveDesired } from "../changeset/desired.ts";
import { selects } from "../kube/fields/selector.ts";
import { Unknown } from "../plugin/values.ts";
import { assumedOptionsOf } from "./arguments.ts";
import { planChanges } from "./changes.ts";
import { unknownOverridesOf } from "./customisation.ts";
import { planExported } from "./exported.ts";
import { planInventory, planObjects } from "./planned-inventory.ts";
import { planManifests } from "./shown.ts";
import type { Computed, Forecast } from "./source.ts";
import { priorStateOf, type State } from "./state.ts";

/**
 * The computed attributes of a plan. They follow from the configuration and the prior state alone, because Terraform
 * plans again in the apply and rejects a known value that differs.
 */
export function planComputed(forecast: Forecast, state: State | undefined): Computed {
  const { content, isSketch } = forecast;
  const { args } = content;
  const declared = content.declared();
  const unknown = new Unknown();
  if (declared === undefined) {
    const exported = planExported(args, undefined, undefined);
    return { changes: unknown, manifests: unknown, inventory: unknown, exported };
  }
  const options = assumedOptionsOf(args, state?.owner ?? "", state?.appNamespace);
  const prior = priorStateOf(state, options);
  const desired = resolveDesired({ declared, shown: {}, options }, prior);
  const unknownOverrides = unknownOverridesOf(args);
  const objects = planObjects(
    desired,
    prior.entries,
    options,
    ({ ref }) => isSketch || unknownOverrides.some(({ selector }) => selects(selector, ref)),
  );
  // Write-only content may differ from the plan to the apply, and an unknown namespace leaves open which objects stay.
  const areObjectsKnown = !content.isWriteOnly && !(args.namespace instanceof Unknown);
  return {
    changes: planChanges(forecast, state),
    manifests: isSketch ? unknown : planManifests(content, state),
    // Terraform would print seven lines for each object of a create.
    inventory: state && areObjectsKnown ? planInventory(objects, state.values.inventory ?? []) : unknown,
    exported: planExported(args, state?.values, areObjectsKnown && !isSketch ? objects : undefined),
  };
}
