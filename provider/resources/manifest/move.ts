import type { ManifestValues } from "../../../schema/manifest.ts";
import { Problem, warning } from "../../diagnostics.ts";
import { refOf } from "../../kube/object/identity.ts";
import {
  at,
  isObject,
  type JsonObject,
  objectAt,
  parseJson,
  stringify,
  textAt,
  withoutNulls,
} from "../../kube/object/json.ts";
import { inNamespace, readContent } from "../../kube/parse/declared.ts";
import { objectsOf } from "../../lifecycle/content.ts";
import type { MoveRequest, Result } from "../../plugin/api.ts";
import { importedManifest } from "./import.ts";
import { moveTyped } from "./typed.ts";

/** What another provider's state says. */
interface Foreign {
  content: string | undefined;
  /** Where the object is, if the state knows. It overrules the document. */
  namespace: string | undefined;
  values?: Partial<ManifestValues>;
  applyOnly?: boolean;
}

const namespaceInPath = (path: string | undefined): string | undefined =>
  /\/namespaces\/([^/]+)\/[^/]+\/[^/]+/.exec(path ?? "")?.[1];

const SOURCES: Record<string, (state: JsonObject) => Foreign> = {
  // gavinbunney/kubectl and alekc/kubectl
  kubectl_manifest(state) {
    const isServerSide = state.server_side_apply === true;
    const manager = textAt(state, "field_manager");
    return {
      content: textAt(state, "yaml_body"),
      namespace:
        textAt(state, "override_namespace") || namespaceInPath(textAt(state, "id")) || textAt(state, "namespace"),
      values: {
        server_side: isServerSide || null,
        force_conflicts: (isServerSide && state.force_conflicts === true) || null,
        field_manager: isServerSide && manager && manager !== "kubectl" ? manager : null,
      },
      applyOnly: state.apply_only === true,
    };
  },
  // hashicorp/kubernetes. State holds a dynamic value as its type and its value.
  kubernetes_manifest: (state) => ({
    content: isObject(at(state, "manifest", "value"))
      ? stringify(withoutNulls(objectAt(state, "manifest", "value")))
      : undefined,
    namespace: textAt(state, "object", "value", "metadata", "namespace"),
  }),
  // The id is an API path for ericchiang/k8s, and namespace::groupVersion::kind::name for banzaicloud/k8s.
  k8s_manifest(state) {
    const id = textAt(state, "id") ?? "";
    return {
      content: textAt(state, "content"),
      namespace: id.startsWith("/") ? namespaceInPath(id) : /^([^:]+)::/.exec(id)?.[1] || textAt(state, "namespace"),
      values: { cascade: state.delete_cascade === true ? "foreground" : null },
    };
  },
};

export function moveManifest({
  typeName,
  providerAddress,
  stateJson,
  private: privateState,
}: MoveRequest): Result<ManifestValues> {
  const state = objectAt(parseJson(stateJson));
  // This provider, installed under another source address.
  if (typeName === "k8s_manifest" && state.inventory !== undefined)
    return { values: { ...state, changes: null } as ManifestValues, private: privateState };

  const typed = moveTyped(typeName, state);
  if (typed) return typed;
  const foreign = Object.hasOwn(SOURCES, typeName) ? SOURCES[typeName]?.(state) : undefined;
  if (foreign?.content === undefined) {
    throw new Problem(
      `Cannot move a ${typeName} of ${providerAddress} to k8s_manifest`,
      `moved works from ${Object.keys(SOURCES).join(", ")} and the typed resources of hashicorp/kubernetes. Use a removed block and an import block instead.`,
    );
  }
  const { content, namespace, values, applyOnly } = foreign;
  // Each of these providers applies the first document alone. The objects of any others are not theirs to hand over.
  const documents = objectsOf(readContent(content))
    .slice(0, 1)
    .map((object) => inNamespace(object, namespace || refOf(object).namespace));
  if (!applyOnly) return importedManifest(documents, values ?? {});
  const moved = importedManifest(documents, { ...values, keep: ["*"] }, () => ({ type: "imported", applyOnly }));
  const summary = `${Object.keys(moved.values.manifests ?? {}).join(", ")} was apply_only, and will never be deleted`;
  return {
    ...moved,
    diagnostics: [warning(summary, 'That holds with or without keep = ["*"], until the object is imported.')],
  };
}
