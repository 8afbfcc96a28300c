import { type ManifestValues, manifestBlock } from "../../../schema/manifest.ts";
import { declaresSame, resolveDesired } from "../../changeset/desired.ts";
import { Inventory, isImported, isSynced } from "../../inventory/entry.ts";
import { pathsFor } from "../../kube/fields/fields.ts";
import { withoutFields } from "../../kube/fields/ignored.ts";
import { equal } from "../../kube/object/json.ts";
import { scopesDefinedBy } from "../../kube/object/kinds.ts";
import { selectableRefOf } from "../../kube/object/namespace.ts";
import { argumentsOf, haveSameArguments, optionsOf } from "../../lifecycle/arguments.ts";
import type { Content } from "../../lifecycle/content.ts";
import { overridesOf } from "../../lifecycle/customisation.ts";
import { isSettled, priorStateOf, type State } from "../../lifecycle/state.ts";
import { isWhollyKnown, known, type Pending, Unknown } from "../../plugin/values.ts";

// Terraform plans again in the apply, when what was unknown is known, and rejects a known value that differs. So what a
// plan keeps of the prior state must never depend on whether an unknown value turns out to be a change.

type Config = Pending<ManifestValues>;
type Prior = State<ManifestValues>;

const ARGUMENTS = argumentsOf(manifestBlock).filter((name) => name !== "content" && name !== "content_wo");

/** Whether the plan is empty. */
export function isUnchanged(prior: Prior, config: Config, content: Content, isSameContent: boolean): boolean {
  if (!isSettled(prior)) return false;
  if (!isOnlyImported(prior)) return isSameContent && haveSameArguments(prior.values, config, ARGUMENTS);
  // An import can only guess these two.
  const guessed = config.namespace === null ? ["wait", "namespace"] : ["wait"];
  const others = ARGUMENTS.filter((name) => !guessed.includes(name));
  return (
    isWhollyKnown(config) && haveSameArguments(prior.values, config, others) && declaresWhatWasImported(prior, content)
  );
}

/** The arguments whose planned value is not the configured one. */
export function keptValues(prior: Prior, config: Config, isSameContent: boolean): Partial<Config> {
  if (!isOnlyImported(prior)) return isSameContent ? { content: prior.values.content } : {};
  const mayStay = config.namespace === null && !isWhollyKnown(config);
  return { wait: prior.values.wait, ...(mayStay && { namespace: new Unknown() }) };
}

/** Whether the content differs from the prior one only in form, and in what is ignored, overridden or excluded. */
export function hasSameContent(prior: Prior, config: Config, contentIn: (values: Config) => Content): boolean {
  const { values } = prior;
  if (prior.entries.some(isImported)) return false;
  if (config.content === values.content) return true;
  if (typeof config.content !== "string" || values.content === null) return false;
  const next = contentIn({ ...values, content: config.content });
  const [before, after] = hidesAsBefore(values, config)
    ? [prior.content.declared(), next.declared()]
    : [prior.content.documents()?.written, next.documents()?.written];
  if (!before || !after || before.size !== after.size) return false;
  const { namespace, ignoreFields } = prior.content.rules();
  const ignored = haveSameArguments(values, config, ["ignore_fields"]) ? ignoreFields : [];
  const scopes = scopesDefinedBy([...after.values()].map(({ object }) => object));
  return [...after].every(([key, { object }]) => {
    const old = before.get(key)?.object;
    const paths = pathsFor(ignored, selectableRefOf(object, namespace, scopes));
    return old !== undefined && equal(withoutFields(old, paths), withoutFields(object, paths));
  });
}

/** Whether `content_wo` is to be sent. Its value cannot be compared, so other things must say so. */
export function isWriteOnlyDue({ values, entries }: Prior, config: Config): boolean {
  const deciding = ["content_wo_version", "namespace", "overrides", "exclude", "app", "server_side", "field_manager"];
  return values.content !== null || !entries.every(isSynced) || !haveSameArguments(values, config, deciding);
}

function isOnlyImported({ entries }: Prior): boolean {
  return entries.length > 0 && entries.every(isImported);
}

/** Whether `overrides` and `exclude` still hide all that they did. What is unknown is taken to. */
function hidesAsBefore(prior: ManifestValues, config: Config): boolean {
  const fields = overridesOf(config)?.map(({ text }) => text);
  const selectors = known(config.exclude);
  return (
    (overridesOf(prior) ?? []).every(({ text }) => fields?.includes(text) ?? true) &&
    (prior.exclude ?? []).every((text) => selectors === undefined || selectors?.includes(text))
  );
}

function declaresWhatWasImported(state: Prior, content: Content): boolean {
  const declared = content.isWriteOnly ? undefined : content.declared();
  if (declared?.size !== state.entries.length) return false;
  const options = optionsOf(content.args, state.owner, state.appNamespace);
  const prior = priorStateOf(state, options);
  const inventory = new Inventory(prior.entries);
  return resolveDesired({ declared, shown: {}, options }, prior).every(({ ref, object }) =>
    declaresSame(inventory.get(ref)?.document, object, ref, []),
  );
}
