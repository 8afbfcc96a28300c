import { type Attribute, type Block, nested, type Values } from "./block.ts";

const connection = {
  kubeconfig: { type: "string", description: "Path of the kubeconfig. `~` expands." },
  config_path: { type: "string", description: "As `kubeconfig`, and `KUBE_CTX` may choose its context." },
  config_paths: { type: ["list", "string"], description: "As `config_path`, for several files that kubectl merges." },
  kubeconfig_content: { type: "string", sensitive: true, description: "The text of a kubeconfig." },
  kubeconfig_context: { type: "string", description: "The context to use. Default: the current one." },
  config_context: {
    type: "string",
    description: "As `kubeconfig_context`, and `KUBE_CONFIG_PATH` may name its kubeconfig.",
  },
  host: { type: "string", description: "Address of the API server. With it, no kubeconfig is read." },
  token: { type: "string", sensitive: true, description: "A bearer token." },
  cluster_ca_certificate: { type: "string", description: "The cluster's certificate authority, as PEM." },
  client_certificate: { type: "string", description: "A client certificate, as PEM." },
  client_key: { type: "string", sensitive: true, description: "The client certificate's key, as PEM." },
  insecure: { type: "bool", description: "Skip verifying the server's certificate." },
  tls_server_name: { type: "string", description: "The name to expect in the server's certificate." },
  proxy_url: { type: "string", description: "An `http`, `https` or `socks5` proxy for all requests." },
  kubectl_path: { type: "string", description: "The kubectl to run. Default: the one on PATH, or else the release's." },
} as const satisfies Block["attributes"];

const exec = {
  description: "A credential plugin that kubectl runs.",
  attributes: {
    api_version: { type: "string", description: "Default: `client.authentication.k8s.io/v1beta1`." },
    command: { type: "string", description: "The program. Required." },
    args: { type: ["list", "string"], description: "Its arguments." },
    env: { type: ["map", "string"], sensitive: true, description: "Variables added to its environment." },
  },
} as const satisfies Block;

export const providerBlock = {
  description: "Applies Kubernetes manifests and Helm charts with kubectl.",
  attributes: {
    ...connection,
    helm_path: {
      type: "string",
      description: "The helm that `k8s_chart` runs. Default: the one on PATH, or else the release's.",
    },
    registries: {
      ...nested("list", {
        url: {
          type: "string",
          use: "required",
          description: "An `oci://` or `https://` address. It covers all below it, and the longest match counts.",
        },
        username: { type: "string", description: "The user to log in as." },
        password: { type: "string", sensitive: true, description: "That user's password or token." },
        ca_file: { type: "string", description: "Path of the certificate authority to trust, as PEM." },
        cert_file: { type: "string", description: "Path of a client certificate, as PEM." },
        key_file: { type: "string", description: "Path of the client certificate's key, as PEM." },
      }),
      description:
        "Logins and certificates for the repositories of `k8s_chart` and `k8s_render`. They are never in state.",
    },
    clusters: {
      ...nested("map", {
        ...connection,
        exec: { ...nested("single", exec.attributes), description: exec.description },
      }),
      description:
        "More clusters, by the name that `cluster` takes. Each has the connection arguments above, with `exec` as an object. It needs `host` or a kubeconfig, and inherits only `kubectl_path`.",
    },
  },
  blocks: { exec },
} as const satisfies Block;

/** The `cluster` argument of whatever reads or writes one. */
export const clusterAttribute = {
  type: "string",
  description: "A name in the provider's `clusters`. Default: the block's own cluster.",
} as const satisfies Attribute;

export type ProviderValues = Values<typeof providerBlock>;
export type ConnectionValues = Omit<ProviderValues, "clusters" | "helm_path" | "registries">;
export type RegistryValues = NonNullable<NonNullable<ProviderValues["registries"]>[number]>;
