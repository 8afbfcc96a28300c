import type { KubeObject } from "../object/identity.ts";
import { at, isObject, type Json, listAt, objectAt, textAt } from "../object/json.ts";

/** One reason in the server's refusal of an object. */
export interface FieldError {
  field: string;
  message: string;
}

/** A validation rule that ties a value to its old one, other than by saying that it may only grow or shrink. */
const FORBIDS_CHANGE = /^(?=.*\boldSelf\b)[^<>]*$/s;

/** Whether every error comes from a rule of a CRD that makes a field immutable, such as `self == oldSelf`. */
export function breaksOnlyImmutability(
  errors: readonly FieldError[],
  definition: KubeObject,
  version: string,
): boolean {
  const served = listAt(definition, "spec", "versions").find((one) => at(one, "name") === version);
  const rules = rulesIn(at(served, "schema", "openAPIV3Schema"), "");
  const isExplained = ({ field, message }: FieldError): boolean =>
    rules.some(({ path, rule }) => {
      const text = textAt(rule, "message")?.trim() || `failed rule: ${textAt(rule, "rule")?.trim()}`;
      const place = `.${field.replace(/^<nil>$|\[[^\]]*\]/g, "")}`.replace(/\.$/, "");
      return (
        place === path + (textAt(rule, "fieldPath") ?? "") && (at(rule, "messageExpression") || message.includes(text))
      );
    });
  return errors.length > 0 && errors.every(isExplained);
}

function rulesIn(schema: Json | undefined, path: string): { path: string; rule: Json }[] {
  if (!isObject(schema)) return [];
  const own = listAt(schema, "x-kubernetes-validations").filter((rule) =>
    FORBIDS_CHANGE.test(textAt(rule, "rule") ?? ""),
  );
  return [
    ...own.map((rule) => ({ path, rule })),
    ...Object.entries(objectAt(schema, "properties")).flatMap(([name, member]) => rulesIn(member, `${path}.${name}`)),
    ...[schema.items, schema.additionalProperties].flatMap((member) => rulesIn(member, path)),
  ];
}
