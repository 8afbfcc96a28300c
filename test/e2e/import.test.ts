import { test } from "vitest";
import { ADOPTED, claim, configMap, deployment, holdersIn, job, object, secret, service } from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const importBlock = (id) => `import {\nto = k8s_manifest.test\nid = ${JSON.stringify(id)}\n}\n`;

test.for(["terraform", "tofu"])(
  "%s: what kubectl applied from the same file imports with no change",
  async (program, { expect }) => {
    const { declare, terraform, kubectl, namespace } = await createWorkspace({ program });
    const objects = [
      deployment("web"),
      service("web"),
      configMap("a"),
      configMap("b"),
      secret("db", { password: "imported-value" }),
    ];
    await kubectl.apply(...objects);
    await kubectl("rollout", "status", "deployment/web");
    const versions = () =>
      kubectl("get", "deployments,services,configmaps,secrets", "-o", "jsonpath={.items[*].metadata.resourceVersion}");
    const before = await versions();
    const ids = [
      `deployment.apps/${namespace}/web`,
      "Service/web",
      `v1//ConfigMap//a//${namespace}`,
      `${namespace}::v1::ConfigMap::b`,
      `apiVersion=v1,kind=Secret,namespace=${namespace},name=db`,
    ];
    await declare(objects, program === "tofu" ? `namespace = "${namespace}"` : "", importBlock(ids.join(";")));
    const output = await terraform.apply();
    expect(output).toContain("1 imported, 0 added, 0 changed, 0 destroyed");
    expect(output).not.toMatch(/imported-value|web:1/);
    expect(await versions()).toBe(before);
    await terraform.emptyPlan();

    await kubectl.patch("configmap/a", { data: { key: "edited" } });
    expect(await terraform.apply()).toMatch(/ConfigMap\/\w+\/a: data.key/);
    expect((await kubectl.get("configmap/a")).data.key).toBe("value");
    await terraform.destroy();
    expect(await kubectl.names("deployments,services,configmaps,secrets")).toEqual([]);
  },
);

test("objects without the annotation import by label, and lose the fields that leave", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const labelled = (objects) =>
    objects.map((one) => ({ ...one, metadata: { ...one.metadata, labels: { team: namespace } } }));
  const stable = [service("web"), job("migrate"), claim("data")];
  await kubectl.create(
    ...labelled([
      ...stable,
      configMap("a", { stays: "1", leaves: "2" }),
      deployment("web", { env: [{ name: "A", value: "1" }] }),
    ]),
  );
  await kubectl.patch("pvc/data", { spec: { volumeName: "bound" } });
  const ownerReferences = [
    { apiVersion: "v1", kind: "ConfigMap", name: "a", uid: await kubectl.uid("configmap/a"), controller: true },
  ];
  await kubectl.create(
    ...labelled([configMap("child", undefined, { ownerReferences }), object("v1", "Endpoints", "web")]),
  );

  const fromSecret = { name: "A", valueFrom: { secretKeyRef: { name: "s", key: "a" } } };
  await declare(labelled([...stable, configMap("a", { stays: "1" }), deployment("web", { env: [fromSecret] })]));
  await terraform.run(["import", "k8s_manifest.test", `label:team=${namespace}`]);
  const { inventory } = await terraform.attributes();
  expect(inventory.map(({ kind }) => kind).sort()).toEqual([
    "ConfigMap",
    "Deployment",
    "Job",
    "PersistentVolumeClaim",
    "Service",
  ]);
  await terraform.apply();
  expect((await terraform.attributes()).inventory).toEqual(expect.arrayContaining(inventory));
  expect((await kubectl.get("configmap/a")).data).toEqual({ stays: "1" });
  expect((await kubectl.get("deployment/web")).spec.template.spec.containers[0].env).toEqual([fromSecret]);
  await terraform.emptyPlan();
});

test("an import whose content is unknown at plan time, and turns out the same", async ({ expect }) => {
  const { configure, terraform, kubectl } = await createWorkspace();
  await kubectl.apply(configMap("a"));
  const uid = await kubectl.uid("configmap/a");
  await configure(`${importBlock("configmap/a")}
    resource "terraform_data" "text" { input = ${JSON.stringify(JSON.stringify(configMap("a")))} }
    resource "k8s_manifest" "test" {
      content = terraform_data.text.output
      wait    = false
    }`);
  await terraform.apply();
  expect(await terraform.attributes()).toMatchObject({ inventory: [{ uid }] });
  await terraform.emptyPlan();
});

test("removed plus import gathers resources into one, and ends an adoption", async ({ expect }) => {
  const { configure, resource, declare, terraform, kubectl } = await createWorkspace();
  await kubectl.create(configMap("b"));
  await configure((await resource("a", [configMap("a")])) + (await resource("b", [configMap("b")])));
  await terraform.apply();
  const uid = await kubectl.uid("configmap/a");
  const removed = ["a", "b"]
    .map((name) => `removed {\nfrom = k8s_manifest.${name}\nlifecycle { destroy = false }\n}\n`)
    .join("");
  const objects = [configMap("a"), configMap("b", { key: "changed" })];
  await declare(objects, "", removed + importBlock("configmap/a;configmap/typo"));
  expect(await terraform.failedPlan()).toMatch(/ConfigMap\/\w+\/typo was not found/);
  await declare(objects, "", removed + importBlock("configmap/a;cm/b"));
  await terraform.apply();
  const { annotations } = (await kubectl.get("configmap/b")).metadata;
  expect([...holdersIn({ metadata: { annotations } }), annotations[ADOPTED]]).toEqual([
    (await terraform.attributes()).id,
    undefined,
  ]);
  expect(await kubectl.uid("configmap/a")).toBe(uid);
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
});
