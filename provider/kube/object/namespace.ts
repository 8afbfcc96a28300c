import { type KubeObject, type Ref, refOf } from "./identity.ts";
import { isNamespacedKind, type Scopes, scopesDefinedBy } from "./kinds.ts";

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

export interface SelectableRef extends Ref {
  /** Only the cluster can say where the object goes: the context names its namespace, or its kind may have none. */
  isUnplaced?: true;
}

/** How selectors see a document. `scopes` are those that its content's CRDs define. */
export function selectableRefOf(document: KubeObject, argument: string | null, scopes?: Scopes): SelectableRef {
  const written = refOf(document);
  const isNamespaced = isNamespacedKind(written, scopes);
  const ref = resolveNamespace(written, { isNamespaced, argument });
  // A document of an unknown kind that names a namespace is taken at its word.
  const isPlaced = isNamespaced === false || (isNamespaced ? ref : written).namespace !== "";
  return isPlaced ? ref : { ...ref, isUnplaced: true };
}

/** How selectors see each document of a content. */
export function selectableRefsOf(documents: readonly KubeObject[], argument: string | null): SelectableRef[] {
  const scopes = scopesDefinedBy(documents);
  return documents.map((document) => selectableRefOf(document, argument, scopes));
}
