import { Problem } from "../diagnostics.ts";
import { type Customisation, type Override, parseOverrides, UNKNOWN } from "../kube/fields/overrides.ts";
import { parseSelector } from "../kube/fields/selector.ts";
import { known, membersOf, type Pending, Unknown } from "../plugin/values.ts";
import type { SharedValues } from "./values.ts";

type Arguments = Pick<Pending<SharedValues>, "overrides" | "exclude" | "namespace">;

/** The entries of `overrides`, each known or not by itself. Undefined if not even their fields are known. */
export function overridesOf({ overrides }: Arguments): Override[] | undefined {
  const members = overrides === null ? new Map() : membersOf(overrides);
  if (members === "not an object") {
    throw new Problem(
      "overrides is not an object",
      'Expected fields and their values, as in { "deployment/web:spec.replicas" = 3 }.',
    );
  }
  if (members === undefined) return undefined;
  const entries = [...members].map(([text, value]) => [text, value instanceof Unknown ? UNKNOWN : value]);
  return parseOverrides(Object.fromEntries(entries));
}

/** The entries of `overrides` whose fields are known, and whose values are not. */
export function unknownOverridesOf(values: Arguments): Override[] {
  return (overridesOf(values) ?? []).filter(({ value }) => value === UNKNOWN);
}

/** `overrides` and `exclude`, or undefined while it is unknown which objects they select. */
export function customisationOf(values: Arguments): Customisation | undefined {
  const overrides = overridesOf(values);
  const exclude = (known(values.exclude) ?? []).map((text) => parseSelector(text ?? "", "exclude"));
  const needsNamespace = [...exclude, ...(overrides ?? []).map(({ selector }) => selector)].some(
    (one) => one.namespace,
  );
  if (!overrides || values.exclude instanceof Unknown || (needsNamespace && values.namespace instanceof Unknown)) {
    return undefined;
  }
  return { overrides, exclude, namespace: known(values.namespace) || null };
}
