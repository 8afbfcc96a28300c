import { expect, test } from "vitest";
import { ignoredVariables, settingsOf, settingsOfEntry } from "../../../provider/lifecycle/provider-settings.ts";
import { providerBlock } from "../../../schema/provider.ts";

const unset = Object.fromEntries([...Object.keys(providerBlock.attributes), "exec"].map((name) => [name, null]));
const both = { KUBE_CONFIG_PATH: "env", KUBE_CTX: "ctx" };

test.each(
  [
    [{}, both, { kubeconfig: "env", context: "ctx" }],
    [{ kubectl_path: "k" }, { KUBE_HOST: "h", KUBE_INSECURE: "True" }, { kubectlPath: "k", host: "h", insecure: true }],
    [{ config_context: "a" }, both, { kubeconfig: "env", context: "a" }],
    [{ config_context: "a" }, { KUBE_CONFIG_PATHS: "x:y" }, { kubeconfig: "x:y", context: "a" }],
    [{ config_context: "a", token: "t" }, both, { kubeconfig: "env", context: "a", token: "t" }],
    [{ config_path: "p" }, both, { kubeconfig: "p", context: "ctx" }],
    [{ config_path: "p" }, { KUBE_CTX: "" }, { kubeconfig: "p" }],
    [{ config_paths: ["p", "", null, "q"] }, both, { kubeconfig: "p:q", context: "ctx" }],
    [{ kubeconfig: "env" }, { KUBE_CONFIG_PATH: "env", KUBE_INSECURE: "false" }, { kubeconfig: "env" }],
    [{ kubeconfig: "p" }, both, { kubeconfig: "p" }, "KUBE_CONFIG_PATH, KUBE_CTX are"],
    [{ kubeconfig_context: "ctx" }, both, { context: "ctx" }, "KUBE_CONFIG_PATH is"],
    [
      { kubeconfig_content: "c", config_context: "a" },
      both,
      { kubeconfigContent: "c", context: "a" },
      "KUBE_CONFIG_PATH is",
    ],
    [{ host: "h", config_context: "ctx" }, both, { host: "h", context: "ctx" }, "KUBE_CONFIG_PATH is"],
    [{ config_path: "p" }, { KUBE_HOST: "h", KUBE_TOKEN: "t" }, { kubeconfig: "p" }, "KUBE_HOST, KUBE_TOKEN are"],
  ].map(([block, env, settings, ignored]) => ({ block, env, settings, ignored })),
)("$block with $env", ({ block, env, settings, ignored }) => {
  const config = { ...unset, ...block };
  expect(settingsOf(config, env)).toEqual(settings);
  expect(ignoredVariables(config, env).map(({ summary }) => summary)).toEqual(
    ignored ? [`${ignored} set, but ignored`] : [],
  );
});

test.each([
  [{ config_paths: [] }, "config_paths is empty"],
  [{ config_paths: [""] }, "config_paths is empty"],
  [{ config_context: " " }, "config_context is empty"],
  [{ config_path: "a", config_paths: ["b"] }, "config_path and config_paths conflict"],
])("%j is refused", (block, message) => {
  expect(() => settingsOf({ ...unset, ...block }, both)).toThrow(message);
});

test.each([
  [null, 'clusters["a"] names no cluster'],
  [{ ...unset, config_context: "b", token: "t" }, 'clusters["a"] names no cluster'],
  [{ ...unset, host: "" }, 'Invalid clusters["a"]: host is empty'],
])("an entry of clusters never falls back", (entry, message) => {
  expect(() => settingsOfEntry("a", entry)).toThrow(message);
});
