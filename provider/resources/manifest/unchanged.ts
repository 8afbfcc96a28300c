import { type ManifestValues, manifestBlock } from "../../../schema/manifest.ts";
import { declaresSame, resolveDesired } from "../../changeset/desired.ts";
import { Inventory, isImported, isSynced } from "../../inventory/entry.ts";
import { pathsFor } from "../../kube/fields/fields.ts";
import { withoutFields } from "../../kube/fields/ignored.ts";
import { equal, type Json } from "../../kube/object/json.ts";
import { scopesDefinedBy } from "../../kube/object/kinds.ts";
import { selectableRefOf } from "../../kube/object/namespace.ts";
import type { ContentCache } from "../../kube/parse/declared.ts";
import { isWhollyKnown, type Pending, Unknown } from "../../plugin/values.ts";
import type { Session } from "../session.ts";
import { displayRulesOf, optionsOf } from "./arguments.ts";
import { documentsIn, writtenDocumentsIn } from "./documents.ts";
import { isWhollyExported } from "./exported.ts";
import { priorStateOf, type State } from "./state.ts";

type Config = Pending<ManifestValues>;
type Name = keyof ManifestValues;

const ARGUMENTS = [
  ...Object.entries(manifestBlock.attributes).flatMap(([name, attribute]) =>
    name === "content" || name === "content_wo" || ("use" in attribute && attribute.use === "computed") ? [] : name,
  ),
  ...Object.keys(manifestBlock.blocks),
] as Name[];

/** Whether the plan is empty. */
export function isUnchanged(prior: State, config: Config, { contents, refreshed }: Session): boolean {
  const { values, entries } = prior;
  if (values.id !== prior.owner || !entries.every(isSynced) || !isWhollyExported(values)) return false;
  // Terraform plans again only for a change, and without a refresh.
  const isFirstPlan = refreshed.has(prior.owner);
  if (entries.length === 0 || !entries.every(isImported)) {
    // Overrides may have been unknown in the first plan, which then showed the change that they cover.
    const read = isFirstPlan ? documentsIn : writtenDocumentsIn;
    return (
      haveSame(values, config, ARGUMENTS) && !entries.some(isImported) && hasSameContent(values, config, contents, read)
    );
  }
  // An import can only guess these two. Terraform lets a plan keep a guess, unless that is null. A second plan
  // must not go back to the guesses, as it would if unknown content turned out to be the same.
  const guessed: Name[] = !isFirstPlan ? [] : values.namespace === null ? ["wait"] : ["wait", "namespace"];
  const others = ARGUMENTS.filter((name) => !guessed.includes(name));
  return isWhollyKnown(config) && haveSame(values, config, others) && declaresWhatWasImported(prior, config, contents);
}

/** Whether the content differs from the prior one in nothing but form and ignored fields. */
export function hasSameContent(
  prior: ManifestValues,
  config: Config,
  cache: ContentCache,
  read = writtenDocumentsIn,
): boolean {
  const { content } = config;
  if (content === prior.content) return true;
  if (typeof content !== "string" || prior.content === null) return false;
  const [before, after] = [read(prior, cache), read(config, cache)];
  if (!before || !after) return false;
  const { namespace, ignoreFields } = displayRulesOf(prior);
  const ignored = haveSame(prior, config, ["ignore_fields"]) ? ignoreFields : [];
  const scopes = scopesDefinedBy([...after.values()].map(({ object }) => object));
  return (
    before.size === after.size &&
    [...after].every(([key, { object }]) => {
      const old = before.get(key)?.object;
      const paths = pathsFor(ignored, selectableRefOf(object, namespace, scopes));
      return old !== undefined && equal(withoutFields(old, paths), withoutFields(object, paths));
    })
  );
}

/** Whether `content_wo` is to be sent. Its value cannot be compared, so other things must say so. */
export function isWriteOnlyDue(prior: State | undefined, config: Config): boolean {
  return (
    prior === undefined ||
    prior.values.content !== null ||
    !prior.entries.every(isSynced) ||
    !haveSame(prior.values, config, [
      "content_wo_version",
      "namespace",
      "overrides",
      "exclude",
      "app",
      "server_side",
      "field_manager",
    ])
  );
}

function haveSame(prior: ManifestValues, config: Config, names: readonly Name[]): boolean {
  return names.every((name) => {
    const value = name === "wait" ? (config.wait ?? true) : config[name];
    return !(value instanceof Unknown) && equal(value as Json, prior[name] as Json);
  });
}

function declaresWhatWasImported(state: State, config: ManifestValues, cache: ContentCache): boolean {
  const declared = config.content === null ? undefined : documentsIn(config, cache);
  if (declared?.size !== state.entries.length) return false;
  const options = optionsOf(config, state.owner, state.appNamespace);
  const prior = priorStateOf(state, options, cache);
  const inventory = new Inventory(prior.entries);
  return resolveDesired({ declared, shown: {}, options }, prior).every(({ ref, object }) =>
    declaresSame(inventory.get(ref)?.document, object, ref, []),
  );
}
