import { Problem } from "../../diagnostics.ts";
import { groupKindOf, type Ref } from "../object/identity.ts";

/** `*`, `kind`, `kind/name` or `kind/namespace/name`. A part that is left out, or is `*`, matches anything. */
export interface Selector {
  text: string;
  kind?: string;
  namespace?: string;
  name?: string;
}

/** The detail of a message about a selector that matches nothing. */
export const SELECTOR_ADVICE =
  "A selector is kind, kind/name or kind/namespace/name, with the kind in full, as in the content.";

export function parseSelector(text: string, argument: string): Selector {
  const parts = text.split("/");
  if (parts.length > 3 || parts.includes("") || !/^(?:\*|[a-z][\w.-]*)$/i.test(parts[0] ?? "")) {
    throw new Problem(
      `Invalid selector "${text}" in ${argument}`,
      "Expected *, kind, kind/name or kind/namespace/name. The kind may end with .group.",
    );
  }
  const [kind, ...rest] = parts.map((part) => (part === "*" ? undefined : part));
  return { text, kind: kind?.toLowerCase(), name: rest.pop(), namespace: rest.pop() };
}

/** A ref without a namespace matches any, since the context may supply it later. */
export function selects({ kind, namespace, name }: Selector, ref: Ref): boolean {
  return (
    (kind === undefined || kind === ref.kind.toLowerCase() || kind === groupKindOf(ref)) &&
    (namespace === undefined || ref.namespace === "" || namespace === ref.namespace) &&
    (name === undefined || name === ref.name)
  );
}

export function anySelects(selectors: readonly Selector[], ref: Ref): boolean {
  return selectors.some((selector) => selects(selector, ref));
}

/** Where several selectors match one object, the highest wins. */
export function specificityOf({ kind, namespace, name }: Selector): number {
  return (name ? 8 : 0) + (namespace ? 4 : 0) + (kind?.includes(".") ? 2 : 0) + (kind ? 1 : 0);
}
