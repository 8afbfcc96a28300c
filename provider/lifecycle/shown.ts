import type { Showing } from "../changeset/announce.ts";
import type { DesiredObject, PriorState } from "../changeset/desired.ts";
import { showingGenerated } from "../helm/generated.ts";
import { Inventory, isImported, isMissing } from "../inventory/entry.ts";
import { changedPartOf } from "../kube/fields/field-changes.ts";
import { type Override, UNKNOWN } from "../kube/fields/overrides.ts";
import { selects } from "../kube/fields/selector.ts";
import { Display, showIdentity } from "../kube/mask/display.ts";
import { secretValuesOf } from "../kube/mask/secrets.ts";
import { type KubeObject, refOf, stubOf, withIdentityOf } from "../kube/object/identity.ts";
import { objectAt, parseJson, stringifyForTerraform } from "../kube/object/json.ts";
import { selectableRefOf } from "../kube/object/namespace.ts";
import { spelledAs, storedFormOf } from "../kube/parse/declared.ts";
import type { Located } from "../kube/parse/objects.ts";
import { Unknown } from "../plugin/values.ts";
import { type Content, objectsOf } from "./content.ts";
import { overridesOf } from "./customisation.ts";
import type { State } from "./state.ts";

type Shown = ReadonlyMap<string, string | undefined>;

/** A plan needs them more than once, and masking is slow. */
const shownFor = new WeakMap<Content, Shown | undefined>();

/**
 * Each object's value in `manifests` once it is applied, by key. Undefined for one that depends on something unknown, and
 * for all of them if the masks do.
 */
export function showAll(whole: Content, prior: State | undefined): Shown | undefined {
  const content = whole.visible();
  if (!shownFor.has(content)) shownFor.set(content, isMaskingKnown(content) ? show(content, prior) : undefined);
  return shownFor.get(content);
}

function show(content: Content, prior: State | undefined): Shown {
  const declared = content.declared() ?? new Map<string, Located>();
  if (content.isWriteOnly) return new Map([...declared].map(([key, { object }]) => [key, showIdentity(refOf(object))]));
  const rules = content.rules();
  const overrides = overridesOf(content.args) ?? [];
  const overridesFor = (object: KubeObject): Override[] =>
    overrides.filter(({ selector }) => selects(selector, selectableRefOf(object, rules.namespace)));
  const isUnknown = (object: KubeObject): boolean => overridesFor(object).some(({ value }) => value === UNKNOWN);
  // Masks depend on the Secrets' values. Those that overrides set must not reach objects that are planned without them.
  const plain = new Display(rules, objectsOf(content.documents()?.written));
  const overridden = overrides.length > 0 ? new Display(rules, content.allObjects()) : plain;
  const mayGainSecrets = objectsOf(declared).some(
    (object) => isUnknown(object) && (object.kind === "Secret" || secretValuesOf(object).length > 0),
  );

  const before = prior?.content.declared();
  const shownBefore = new Map(prior?.entries.map(({ key, shown }) => [key, shown]));
  return new Map(
    [...declared].map(([key, { object }]) => {
      const isOverridden = overridesFor(object).length > 0;
      if (isOverridden && (mayGainSecrets || isUnknown(object))) return [key, undefined];
      const shown = shownBefore.get(key);
      const earlier = shown === undefined ? undefined : { document: before?.get(key)?.object, shown };
      const text = (isOverridden ? overridden : plain).show(object, earlier);
      // What an offline rendering could not know is no secret.
      return [
        key,
        text.includes("(sensitive") ? stringifyForTerraform(showingGenerated(parseJson(text), object)) : text,
      ];
    }),
  );
}

function isMaskingKnown(content: Content): boolean {
  const [config, rules, declared] = [content.args, content.rules(), content.declared()];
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
  shown: Shown,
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
export function showingFor(content: Content, prior: State | undefined): Showing {
  let display: Display | undefined;
  return (before, after) => {
    display ??= new Display(content.rules(), [...content.allObjects(), ...(prior?.content.allObjects() ?? [])]);
    const shown = display.show(after);
    return [parseJson(display.showDrift(before, { document: after, shown })), parseJson(shown)];
  };
}
