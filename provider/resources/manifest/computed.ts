import type { ManifestValues } from "../../../schema/manifest.ts";
import { resolveDesired } from "../../changeset/desired.ts";
import { isImported } from "../../inventory/entry.ts";
import { selects } from "../../kube/fields/selector.ts";
import { showIdentity } from "../../kube/mask/display.ts";
import type { ContentCache, Declared } from "../../kube/parse/declared.ts";
import { type Pending, Unknown } from "../../plugin/values.ts";
import { assumedOptionsOf } from "./arguments.ts";
import { unknownOverridesOf } from "./customisation.ts";
import { planExported } from "./exported.ts";
import { planInventory, planObjects } from "./planned-inventory.ts";
import { isMaskingKnown, planManifests, showAll } from "./shown.ts";
import { priorStateOf, type State } from "./state.ts";

type Config = Pending<ManifestValues>;

/**
 * The computed attributes of a plan, and what each entry will show once it is applied. They follow from the
 * configuration and the prior state alone, because Terraform plans again in the apply and rejects a known value that differs.
 */
export function planComputed(
  declared: Declared,
  config: Config,
  state: State | undefined,
  cache: ContentCache,
): Pick<Config, "manifests" | "inventory" | "exported"> & { shown: Record<string, string> } {
  const options = assumedOptionsOf(config, state?.owner ?? "", state?.appNamespace);
  const prior = priorStateOf(state, options, cache);
  const desired = resolveDesired({ declared, shown: {}, options }, prior);
  const unknownOverrides = unknownOverridesOf(config);
  const objects = planObjects(desired, prior.entries, options, ({ ref }) =>
    unknownOverrides.some(({ selector }) => selects(selector, ref)),
  );

  // Write-only content may differ from the plan to the apply, and an unknown namespace leaves open which objects stay.
  const areObjectsKnown = config.content !== null && !(config.namespace instanceof Unknown);
  const areKeysKnown = areObjectsKnown || (config.content !== null && !prior.entries.some(isImported));
  const shown = isMaskingKnown(config, declared) ? showAll(declared, config, state, cache) : undefined;
  return {
    shown: Object.fromEntries(desired.map(({ key, ref }) => [key, shown?.get(key) ?? showIdentity(ref)])),
    manifests: shown && areKeysKnown ? planManifests(desired, shown, prior) : new Unknown(),
    inventory: areObjectsKnown ? planInventory(objects, state?.values.inventory ?? []) : new Unknown(),
    exported: planExported(config, state?.values, areObjectsKnown ? objects : undefined),
  };
}
