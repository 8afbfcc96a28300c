import { type ManifestValues, manifestBlock } from "../../../schema/manifest.ts";
import { readContent } from "../../manifest/declared.ts";
import { selectableRefOf } from "../../manifest/display.ts";
import { pathsFor } from "../../manifest/fields.ts";
import { keyOf, refOf } from "../../manifest/identity.ts";
import { withoutFields } from "../../manifest/ignored.ts";
import { equal, type Json } from "../../manifest/json.ts";
import { isWhollyKnown, known, type Pending, Unknown } from "../../plugin/values.ts";
import { declaresSame, namespaceResolver } from "../../reconcile/targets.ts";
import { isSettled } from "../../reconcile/tracked.ts";
import { displayRulesOf } from "./arguments.ts";
import { REWRITING_ARGUMENTS } from "./change.ts";
import { documentOf, type State } from "./state.ts";

type Config = Pending<ManifestValues>;
type Name = keyof ManifestValues;

const ARGUMENTS = [
  ...Object.entries(manifestBlock.attributes).flatMap(([name, attribute]) =>
    name === "content" || name === "content_wo" || ("use" in attribute && attribute.use === "computed") ? [] : name,
  ),
  ...Object.keys(manifestBlock.blocks),
] as Name[];

/** Whether the plan is empty. `isFirstPlan` is false when Terraform plans again, which it does only for a change. */
export function isUnchanged(prior: State, config: Config, isFirstPlan: boolean): boolean {
  const { values, records } = prior;
  if (values.id !== prior.owner || !records.every(isSettled)) return false;
  if (records.length === 0 || !records.every(({ imported }) => imported)) {
    return (
      haveSame(values, config, ARGUMENTS) && !records.some(({ imported }) => imported) && hasSameContent(values, config)
    );
  }
  // An import can only guess these two. Terraform lets a plan keep a guess, unless that is null. A second plan
  // must not go back to the guesses, as it would if unknown content turned out to be the same.
  const guessed: Name[] = !isFirstPlan ? [] : values.namespace === null ? ["wait"] : ["wait", "namespace"];
  const others = ARGUMENTS.filter((name) => !guessed.includes(name));
  return isWhollyKnown(config) && haveSame(values, config, others) && declaresWhatWasImported(prior, config);
}

/** Whether the content differs from the prior one in nothing but form and ignored fields. */
export function hasSameContent(prior: ManifestValues, config: Config): boolean {
  const { content } = config;
  if (content === prior.content) return true;
  if (typeof content !== "string" || prior.content === null) return false;
  const [before, after] = [readContent(prior.content), readContent(content)];
  const { namespace, ignoreFields } = displayRulesOf(prior);
  const ignored = haveSame(prior, config, ["ignore_fields"]) ? ignoreFields : [];
  return (
    before.size === after.size &&
    [...after].every(([key, { object }]) => {
      const old = before.get(key)?.object;
      const paths = pathsFor(ignored, selectableRefOf(object, namespace));
      return old !== undefined && equal(withoutFields(old, paths), withoutFields(object, paths));
    })
  );
}

/** Whether `content_wo` is to be sent. Its value cannot be compared, so other things must say so. */
export function isWriteOnlyDue(prior: State | undefined, config: Config): boolean {
  return (
    prior === undefined ||
    prior.values.content !== null ||
    !prior.records.every(isSettled) ||
    !haveSame(prior.values, config, ["content_wo_version", "namespace", ...REWRITING_ARGUMENTS])
  );
}

function haveSame(prior: ManifestValues, config: Config, names: readonly Name[]): boolean {
  return names.every((name) => {
    const value = name === "wait" ? (config.wait ?? true) : config[name];
    return !(value instanceof Unknown) && equal(value as Json, prior[name] as Json);
  });
}

function declaresWhatWasImported({ values, records }: State, config: Config): boolean {
  const content = known(config.content);
  if (typeof content !== "string") return false;
  const declared = readContent(content);
  const namespaceOf = namespaceResolver(declared, records, known(config.namespace) ?? null, false);
  const unmatched = new Map(records.map((record) => [keyOf(record.ref), record]));
  const areAllThere = [...declared.values()].every(({ object }) => {
    const written = refOf(object);
    const candidates = [namespaceOf(written) ?? "", ""].map((namespace) =>
      unmatched.get(keyOf({ ...written, namespace })),
    );
    const record = candidates.find(Boolean);
    return (
      record && unmatched.delete(keyOf(record.ref)) && declaresSame(documentOf(values, record), object, record.ref, [])
    );
  });
  return areAllThere && unmatched.size === 0;
}
