import type { ManifestValues } from "../../../schema/manifest.ts";
import type { Showing } from "../../changeset/announce.ts";
import type { DesiredObject, PriorState } from "../../changeset/desired.ts";
import { Inventory, isImported, isMissing } from "../../inventory/entry.ts";
import { changedPartOf } from "../../kube/fields/field-changes.ts";
import { type Override, UNKNOWN } from "../../kube/fields/overrides.ts";
import { selects } from "../../kube/fields/selector.ts";
import { Display } from "../../kube/mask/display.ts";
import { secretValuesOf } from "../../kube/mask/secrets.ts";
import { type KubeObject, stubOf, withIdentityOf } from "../../kube/object/identity.ts";
import { objectAt, parseJson, stringifyForTerraform } from "../../kube/object/json.ts";
import { selectableRefOf } from "../../kube/object/namespace.ts";
import { type ContentCache, type Declared, spelledAs, storedFormOf } from "../../kube/parse/declared.ts";
import { type Pending, Unknown } from "../../plugin/values.ts";
import { displayRulesOf } from "./arguments.ts";
import { overridesOf } from "./customisation.ts";
import { allObjectsIn, documentsIn, identitiesOf, objectsOf, writtenDocumentsIn } from "./documents.ts";
import type { State } from "./state.ts";

type Config = Pending<ManifestValues>;

/** Each object's value in `manifests` once it is applied, by key. Undefined for one that depends on something unknown. */
export function showAll(
  declared: Declared,
  config: Config,
  prior: State | undefined,
  cache: ContentCache,
): Map<string, string | undefined> {
  if (config.content === null) return new Map(Object.entries(identitiesOf(declared)));
  const rules = displayRulesOf(config);
  const overrides = overridesOf(config) ?? [];
  const overridesFor = (object: KubeObject): Override[] =>
    overrides.filter(({ selector }) => selects(selector, selectableRefOf(object, rules.namespace)));
  const isUnknown = (object: KubeObject): boolean => overridesFor(object).some(({ value }) => value === UNKNOWN);
  // Masks depend on the Secrets' values. Those that overrides set must not reach objects that are planned without them.
  const plain = new Display(rules, objectsOf(writtenDocumentsIn(config, cache)));
  const overridden = overrides.length > 0 ? new Display(rules, allObjectsIn(config, cache)) : plain;
  const mayGainSecrets = objectsOf(declared).some(
    (object) => isUnknown(object) && (object.kind === "Secret" || secretValuesOf(object).length > 0),
  );

  const before = prior && documentsIn(prior.values, cache);
  const shownBefore = new Map(prior?.entries.map(({ key, shown }) => [key, shown]));
  return new Map(
    [...declared].map(([key, { object }]) => {
      const isOverridden = overridesFor(object).length > 0;
      if (isOverridden && (mayGainSecrets || isUnknown(object))) return [key, undefined];
      const shown = shownBefore.get(key);
      const earlier = shown === undefined ? undefined : { document: before?.get(key)?.object, shown };
      return [key, (isOverridden ? overridden : plain).show(object, earlier)];
    }),
  );
}

export function isMaskingKnown(config: Config, declared: Declared): boolean {
  const rules = displayRulesOf(config);
  const { ignoreFields, sensitiveFields, nonsensitiveFields = [] } = rules;
  const fields = [...ignoreFields, ...sensitiveFields, ...nonsensitiveFields];
  const needsNamespace = (): boolean =>
    fields.some(({ selector }) => selector.namespace) || new Display(rules, objectsOf(declared)).dependsOnNamespace();
  const inputs = [config.ignore_fields, config.sensitive_fields, config.nonsensitive_fields, config.sensitive_values];
  return (
    !inputs.some((input) => input instanceof Unknown) && !(config.namespace instanceof Unknown && needsNamespace())
  );
}

/**
 * The planned `manifests`. An imported object has shown only its identity, so in full it would look wholly new. Its
 * first update shows just the fields that differ from what was imported, and the next refresh fills in the rest.
 */
export function planManifests(
  objects: readonly DesiredObject[],
  shown: ReadonlyMap<string, string | undefined>,
  prior: PriorState,
): Record<string, string> | Unknown {
  const inventory = new Inventory(prior.entries);
  const planned = objects.map(({ key, ref, object }): [string, string | Unknown] => {
    const [entry, text] = [inventory.get(ref), shown.get(key)];
    if (!entry?.document || !isImported(entry) || isMissing(entry)) return [key, text ?? new Unknown()];
    if (text === undefined) return [entry.key, new Unknown()];
    const imported = spelledAs(object, storedFormOf(entry.document, ref.namespace));
    const changed = objectAt(changedPartOf(parseJson(text), object, imported));
    return [entry.key, stringifyForTerraform(withIdentityOf(stubOf(ref), changed))];
  });
  const manifests = Object.fromEntries(planned);
  return planned.some(([, value]) => value instanceof Unknown)
    ? new Unknown(manifests)
    : (manifests as Record<string, string>);
}

/** Masks a live object and what it will become, as a plan does with drift. */
export function showingFor(config: Config, prior: State | undefined, cache: ContentCache): Showing {
  let display: Display | undefined;
  return (before, after) => {
    display ??= new Display(
      displayRulesOf(config),
      [config, prior?.values].flatMap((one) => (one ? allObjectsIn(one, cache) : [])),
    );
    const shown = display.show(after);
    return [parseJson(display.showDrift(before, { document: after, shown })), parseJson(shown)];
  };
}
