import { test } from "vitest";
import { configMap, deployment, namespaceObject, service, widget, widgetDefinition } from "../support/objects.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const dependsOn = (target) => ({ annotations: { "config.kubernetes.io/depends-on": target } });

test("a custom resource, its CRD and its Namespace apply in any order, and go in reverse", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const group = `${namespace}.example.com`;
  const inner = `${namespace}-inner`;
  const held = widget(group, "one", undefined, { namespace: inner, finalizers: ["example.com/hold"] });
  await declare([
    held,
    deployment("operator", {}, {}, { namespace: inner }),
    widgetDefinition(group),
    namespaceObject(inner),
  ]);
  const output = await terraform.apply();
  expect(output).toMatch(/openAPIV3Schema: \(schema sha256:\w+\)/);
  expect(output).not.toContain("Warning");
  await terraform.emptyPlan();

  const destroyed = terraform.destroy();
  await until(async () => (await kubectl.get(`widgets.${group}/one`, "-n", inner)).metadata.deletionTimestamp);
  // The operator has to outlive what it finalizes.
  expect((await kubectl.get("deployment/operator", "-n", inner)).metadata.deletionTimestamp).toBeUndefined();
  await kubectl("patch", `widgets.${group}/one`, "-n", inner, "--type=merge", "-p", '{"metadata":{"finalizers":null}}');
  await destroyed;
  expect(await kubectl.uid(`namespace/${inner}`)).toBeUndefined();
  expect(await kubectl.uid(`crd/widgets.${group}`)).toBeUndefined();
});

test("a plan needs no CRD or CRD field that another resource brings in the same apply", async ({ expect }) => {
  const { configure, resource, terraform, kubectl, namespace } = await createWorkspace();
  const group = `${namespace}.example.com`;
  const declare = async (properties, spec) =>
    configure(
      (await resource("crd", [widgetDefinition(group, properties, "Cluster")])) +
        (await resource("test", [widget(group, "one", spec)], "depends_on = [k8s_manifest.crd]")),
    );
  await declare({ size: { type: "integer" } }, { size: 1 });
  await terraform.apply();
  expect((await terraform.attributes()).inventory).toMatchObject([{ kind: "Widget", namespace: "" }]);
  await declare({ size: { type: "integer" }, colour: { type: "string" } }, { size: 1, colour: "red" });
  expect(await terraform.apply()).toMatch(/Warning: Widget\/one did not pass the dry run.*unknown field "spec.colour"/);
  expect((await kubectl.get(`widgets.${group}/one`)).spec.colour).toBe("red");
  await declare({ size: { type: "integer" }, colour: { type: "string" } }, { size: "big" });
  expect(await terraform.failedPlan()).toContain("must be of type integer");
  await terraform.destroy("-refresh=false");
});

test("depends-on holds an object back until its dependency is ready, and a cycle is an error", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const late = configMap("late", undefined, dependsOn(`apps/namespaces/${namespace}/Deployment/db`));
  await declare([late, deployment("db", {}, {}, dependsOn(`/namespaces/${namespace}/ConfigMap/late`))]);
  expect(await terraform.failedPlan()).toMatch(/cycle.*ConfigMap\/\w+\/late -> Deployment\/\w+\/db -> ConfigMap/);

  await declare([late, deployment("db", { image: "db:held" })]);
  const applied = terraform.apply();
  await until(() => kubectl.uid("deployment/db"));
  expect(await kubectl.uid("configmap/late")).toBeUndefined();
  await kubectl.release("app=db", "db:1");
  await applied;
  expect(await kubectl.uid("configmap/late")).toBeDefined();
  await terraform.emptyPlan();
});

test("an object that is still terminating is waited for, then created", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await kubectl.create(configMap("a", { key: "old" }, { finalizers: ["example.com/hold"] }));
  await kubectl("delete", "configmap/a", "--wait=false");
  await declare([configMap("a"), configMap("b")]);
  const applied = terraform.apply();
  await until(() => kubectl.uid("configmap/b"));
  await kubectl.patch("configmap/a", { metadata: { finalizers: null } });
  await applied;
  expect((await kubectl.get("configmap/a")).data).toEqual({ key: "value" });
});

test("a renamed Service gets the node port that the departing one holds", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const spec = { type: "NodePort", ports: [{ port: 80, nodePort: 30017 }] };
  await declare([service("old", spec)]);
  await terraform.apply();
  await declare([service("new", spec)]);
  await terraform.apply();
  expect(await kubectl.names("services")).toEqual(["service/new"]);
  await terraform.destroy();
});

test.for([
  ["orphan", true],
  ["foreground", false],
])("cascade = %s", async ([cascade, survives], { expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await declare([configMap("parent")], `cascade = "${cascade}"`);
  await terraform.apply();
  const owner = {
    apiVersion: "v1",
    kind: "ConfigMap",
    name: "parent",
    uid: await kubectl.uid("configmap/parent"),
    blockOwnerDeletion: true,
  };
  await kubectl.create(configMap("child", undefined, { ownerReferences: [owner] }));
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual(survives ? ["configmap/child"] : []);
});
