import { Problem } from "../../diagnostics.ts";
import { groupKindOf, keyOf } from "../object/identity.ts";
import { isNamespacedKind } from "../object/kinds.ts";
import type { SelectableRef } from "../object/namespace.ts";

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

/** A selector that names a namespace selects nothing cluster-scoped. It does select an object that may end up there. */
export function selects({ kind, namespace, name }: Selector, ref: SelectableRef): boolean {
  return (
    (kind === undefined || kind === ref.kind.toLowerCase() || kind === groupKindOf(ref)) &&
    (name === undefined || name === ref.name) &&
    (namespace === undefined || mayBeIn(namespace, ref))
  );
}

function mayBeIn(namespace: string, ref: SelectableRef): boolean {
  const isNamespaced = isNamespacedKind(ref);
  if (ref.namespace === "") return Boolean(isNamespaced || ref.isUnplaced);
  return ref.namespace === namespace && isNamespaced !== false;
}

export function anySelects(selectors: readonly Selector[], ref: SelectableRef): boolean {
  return selectors.some((selector) => selects(selector, ref));
}

/**
 * Whether it is only a guess that a selector selects an object, because the object may not be in its namespace.
 * A selector that names a kind says that the kind is namespaced. One that also names the object says where it is.
 */
export function isGuess(selector: Selector, ref: SelectableRef): boolean {
  if (!ref.isUnplaced || selector.namespace === undefined || !selects(selector, ref)) return false;
  return selector.kind === undefined || (ref.namespace === "" && selector.name === undefined);
}

/** For the arguments that a plan must apply without the cluster, and in which a wrong guess would prune or hide. */
export function refuseGuesses(selectors: readonly Selector[], refs: readonly SelectableRef[], argument: string): void {
  for (const selector of selectors) {
    const ref = refs.find((one) => isGuess(selector, one));
    if (ref === undefined) continue;
    const remedy = ref.namespace
      ? "Its CRD is not in the content, so it may be cluster-scoped. Name the kinds in the selector, or write the namespace in the document."
      : "It names no namespace. Set the resource's namespace, or select it by kind and name.";
    const key = keyOf({ ...ref, namespace: "" });
    throw new Problem(`${argument}: cannot tell whether "${selector.text}" selects ${key}`, remedy);
  }
}

/** Where several selectors match one object, the highest wins. */
export function specificityOf({ kind, namespace, name }: Selector): number {
  return (name ? 8 : 0) + (namespace ? 4 : 0) + (kind?.includes(".") ? 2 : 0) + (kind ? 1 : 0);
}
