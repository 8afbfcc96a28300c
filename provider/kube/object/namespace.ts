import { type KubeObject, type Ref, refOf } from "./identity.ts";

/** What is known of where an object belongs. The first that names a namespace decides, after the document itself. */
export interface Placement {
  /** The scope of its kind. Default: namespaced. */
  isNamespaced?: boolean;
  /** The resource's `namespace`. */
  argument?: string | null;
  /** Where an earlier apply or an import found it. */
  recorded?: string;
  /** The namespace of the kubeconfig's context. */
  context?: string;
}

/** The ref with its namespace filled in. That is empty for a cluster-scoped kind, and where nothing names one. */
export function resolveNamespace(written: Ref, { isNamespaced = true, argument, recorded, context }: Placement): Ref {
  return { ...written, namespace: (isNamespaced && (written.namespace || argument || recorded || context)) || "" };
}

/** How selectors see a document. */
export function selectableRefOf(document: KubeObject, namespace: string | null): Ref {
  return resolveNamespace(refOf(document), { argument: namespace });
}
