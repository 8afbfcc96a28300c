import { inject, test } from "vitest";
import { isBuiltIn, isNamespacedKind } from "../../provider/kube/object/kinds.ts";
import { createKubectl } from "../support/kubectl.ts";
import { configMap } from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

test("the scope of each built-in kind is the one that the server gives", async ({ expect }) => {
  // Another test's APIService may be down, which fails the command but not its list.
  const { stdout } = await createKubectl(inject("cluster")).run(["api-resources", "--no-headers"], { reject: false });
  const kinds = stdout.split("\n").map((line) => {
    const [apiVersion, namespaced, kind] = line.split(/\s+/).slice(-3);
    return { apiVersion, kind, isNamespaced: namespaced === "true" };
  });
  expect(kinds.filter(isBuiltIn).length).toBeGreaterThan(50);
  expect(kinds.filter((one) => isBuiltIn(one) && isNamespacedKind(one) !== one.isNamespaced)).toEqual([]);
});

test("a selector that names a namespace leaves a ClusterRole alone, and a plan never guesses", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const metadata = { name: namespace, labels: { tier: "a" } };
  const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata };
  const [all, placed] = [`*/${namespace}/*`, `namespace = "${namespace}"\n`];
  await declare([role, configMap("settings")], `${placed}ignore_fields = ["${all}:metadata.labels"]`);
  await terraform.apply();
  const uid = await kubectl.uid(`clusterrole/${namespace}`);

  for (const argument of [`exclude = ["${all}"]`, `ignore_fields = ["${all}:data"]`]) {
    await declare([role, configMap("settings")], argument);
    expect(await terraform.failedPlan()).toContain(`cannot tell whether "${all}" selects configmap/settings`);
  }

  metadata.labels.tier = "b";
  await declare([role, configMap("settings")], `${placed}exclude = ["${all}"]`);
  await terraform.apply();
  expect(await kubectl.get("configmap/settings")).toBeUndefined();
  expect((await kubectl.get(`clusterrole/${namespace}`)).metadata).toMatchObject({ uid, labels: { tier: "b" } });
  await terraform.destroy();
});
