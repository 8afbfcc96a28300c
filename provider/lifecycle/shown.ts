import type { Showing } from "../changeset/announce.ts";
import { keepingGenerated, showingGenerated } from "../helm/generated.ts";
import { GENERATED } from "../kube/changes/differences.ts";
import { type Override, UNKNOWN } from "../kube/fields/overrides.ts";
import { selects } from "../kube/fields/selector.ts";
import { type Before, Display, showIdentity } from "../kube/mask/display.ts";
import { secretValuesOf } from "../kube/mask/secrets.ts";
import { type KubeObject, refOf } from "../kube/object/identity.ts";
import { parseJson, stringifyForTerraform } from "../kube/object/json.ts";
import { selectableRefOf } from "../kube/object/namespace.ts";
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
  const displayFor = displaysOf(content);
  const before = prior?.content.declared();
  const shownBefore = new Map(prior?.entries.map(({ key, shown }) => [key, shown]));
  return new Map(
    [...declared].map(([key, { object }]) => {
      const shown = shownBefore.get(key);
      const earlier = shown === undefined ? undefined : { document: before?.get(key)?.object, shown };
      const text = displayFor(object)?.show(object, earlier);
      return [key, text && withGeneratedValues(text, object, earlier)];
    }),
  );
}

/** Gives what masks each object of a content. Nothing does if that depends on an unknown override. */
export function displaysOf(content: Content): (object: KubeObject) => Display | undefined {
  const rules = content.rules();
  const overrides = overridesOf(content.args) ?? [];
  const overridesFor = (object: KubeObject): Override[] =>
    overrides.filter(({ selector }) => selects(selector, selectableRefOf(object, rules.namespace)));
  const isUnknown = (object: KubeObject): boolean => overridesFor(object).some(({ value }) => value === UNKNOWN);
  // Masks depend on the Secrets' values. Those that overrides set must not reach objects that are planned without them.
  const plain = new Display(rules, objectsOf(content.documents()?.written));
  const overridden = overrides.length > 0 ? new Display(rules, content.allObjects()) : plain;
  const mayGainSecrets = objectsOf(content.declared()).some(
    (object) => isUnknown(object) && (object.kind === "Secret" || secretValuesOf(object).length > 0),
  );
  return (object) => {
    if (overridesFor(object).length === 0) return plain;
    return mayGainSecrets || isUnknown(object) ? undefined : overridden;
  };
}

/** What an offline rendering could not know is no secret. Once it is known, it shows so for as long as it stays the same. */
export function withGeneratedValues(text: string, object: KubeObject, earlier?: Before): string {
  const wasGenerated = earlier?.shown.includes(GENERATED);
  if (!wasGenerated && !text.includes("(sensitive")) return text;
  const masked = showingGenerated(parseJson(text), object);
  return stringifyForTerraform(
    earlier && wasGenerated ? keepingGenerated(masked, parseJson(earlier.shown), object, earlier.document) : masked,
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

/** The planned `manifests`. Write-only content may differ from the plan to the apply. */
export function planManifests(content: Content, prior: State | undefined): Record<string, string> | Unknown {
  const shown = content.declared() && !content.isWriteOnly ? showAll(content, prior) : undefined;
  if (shown === undefined) return new Unknown();
  const manifests = Object.fromEntries([...shown].map(([key, text]) => [key, text ?? new Unknown()]));
  return [...shown.values()].includes(undefined) ? new Unknown(manifests) : (manifests as Record<string, string>);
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
