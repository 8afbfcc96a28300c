import { Problem } from "../../diagnostics.ts";
import type { Query } from "../../engine/find.ts";

type Groups = Partial<Record<string, string>>;

const ref = ({ apiVersion = "", kind = "", namespace = "", name = "" }: Groups): Query | undefined =>
  apiVersion && kind && name ? { type: "ref", ref: { apiVersion, kind, namespace, name } } : undefined;

const FORMS: readonly [RegExp, (groups: Groups) => Query | undefined][] = [
  [
    /^app:(?<namespace>[^/]+)\/(?<name>[^/]+)$/,
    ({ namespace = "", name = "" }) => ({ type: "app", app: { namespace, name } }),
  ],
  [/^label:(?<selector>[^=]+=.*)$/, ({ selector = "" }) => ({ type: "label", selector })],
  // gavinbunney/kubectl and alekc/kubectl
  [/^(?<apiVersion>[^/]+(?:\/[^/]+)?)\/\/(?<kind>[^/]+)\/\/(?<name>[^/]+)(?:\/\/(?<namespace>[^/]*))?$/, ref],
  // banzaicloud/k8s
  [/^(?<namespace>[a-z\d-]*)::(?<apiVersion>[^:]+)::(?<kind>\w+)::(?<name>[^/]+)$/, ref],
  // hashicorp/kubernetes
  [
    /^(?<pairs>\w+=[^,]*(?:,\s*\w+=[^,]*)+)$/,
    ({ pairs = "" }) => ref(Object.fromEntries(pairs.split(/,\s*/).map((pair) => pair.split(/=(.*)/)))),
  ],
  [
    /^(?<kind>[\w.-]+)\/(?:(?<namespace>[^/]+)\/)?(?<name>[^/]+)$/,
    ({ kind = "", namespace = "", name = "" }) => ({ type: "name", kind, namespace, name }),
  ],
];

export function parseImportId(id: string): Query[] {
  // A name may hold a semicolon too. What follows one is an id only if it has an id's punctuation.
  const parts = id.replace(/;\s*$/, "").split(/;(?=[^;]*(?:\/|::|=))/);
  return parts.map((part) => {
    const query = FORMS.map(([pattern, build]) => {
      const groups = pattern.exec(part.trim())?.groups;
      return groups && build(groups);
    }).find(Boolean);
    if (query) return query;
    throw new Problem(
      `Invalid import id "${part}"`,
      "Expected kind[.group]/[namespace/]name, app:NAMESPACE/NAME, label:KEY=VALUE, or an id of the kubectl, kubernetes or k8s providers. Join several with ;",
    );
  });
}
