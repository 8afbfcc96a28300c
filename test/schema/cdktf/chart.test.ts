import { TerraformStack, Testing } from "cdktf";
import { expect, test } from "vitest";
import { Chart, K8sProvider } from "../../../schema/cdktf/index.ts";

test("a Chart synthesises its values in each form", () => {
  const stack = new TerraformStack(Testing.app(), "test");
  new K8sProvider(stack, "k8s", { helmPath: "helm3" });
  const [set, list] = [[{ name: "image.tag", value: "1", type: "string" }], [{ name: "hosts", value: ["a"] }]];
  const release = { name: "shop", chart: "./shop", values: ["a: 1"], set };
  new Chart(stack, "shop", { ...release, createNamespace: true, setList: list, setSensitive: set });
  const { provider, resource } = JSON.parse(Testing.synth(stack));
  expect(provider.k8s).toEqual([{ helm_path: "helm3" }]);
  expect(resource.k8s_chart.shop).toEqual({ ...release, create_namespace: true, set_list: list, set_sensitive: set });
});
