import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { configMap, deployment, imageOf, job, secret, service } from "../support/objects.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const idle = (name, container) => deployment(name, container, { replicas: 0 });
const linesOf = async (terraform) => (await terraform.run(["plan", "-detailed-exitcode"], [2])).all.split("\n").length;
const output = (name, value) => `output "${name}" { value = ${value} }\n`;
const uidOutput = output(
  "uid",
  'one([for item in k8s_manifest.test.inventory : item.uid if item.kind == "Deployment"])',
);

test.for(["terraform", "tofu"])(
  "%s: among 60 objects, a plan shows little but the change",
  async (program, { expect }) => {
    const { declare, terraform } = await createWorkspace({ program });
    const maps = Array.from({ length: 59 }, (_, index) => configMap(`c${index}`));
    await declare([idle("web"), ...maps]);
    await terraform.apply();
    await declare([idle("web", { image: "web:2" }), ...maps]);
    expect(await linesOf(terraform)).toBeLessThanOrEqual(45);
    await declare([configMap("new"), idle("web"), ...maps]);
    expect(await linesOf(terraform)).toBeLessThanOrEqual(60);
    await declare([idle("web"), ...maps.slice(1)]);
    expect(await linesOf(terraform)).toBeLessThanOrEqual(80);
    await terraform.apply();
    const { inventory } = await terraform.attributes();
    expect(inventory.map(({ name }) => name).sort()).toEqual(
      ["web", ...maps.slice(1).map(({ metadata }) => metadata.name)].sort(),
    );
    await terraform.emptyPlan();
    expect((await terraform.attributes()).inventory).toEqual(inventory);
  },
);

test("a uid and an exported address stay known through an image change, and refresh keeps the address current", async ({
  expect,
}) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const args = `export = {
    address = "service/web:status.loadBalancer.ingress[0].hostname"
    ports   = "service/web:spec.ports[*].port"
    image   = "deployment:spec.template.spec.containers[0].image"
  }`;
  const outputs =
    uidOutput +
    ["address", "ports", "image"].map((name) => output(name, `k8s_manifest.test.exported.${name}`)).join("");
  const declareWith = (image) =>
    declare([idle("web", { image }), service("web", { type: "LoadBalancer" })], args, outputs);
  const assign = (hostname) => kubectl.setStatus("service/web", { loadBalancer: { ingress: [{ hostname }] } });
  await declareWith("web:1");
  const applied = terraform.apply();
  await until(() => kubectl.uid("service/web"));
  await assign("one.example.com");
  await applied;
  const uid = await kubectl.uid("deployment/web");
  expect(await terraform.outputs()).toEqual({ uid, address: "one.example.com", ports: "[80]", image: "web:1" });

  await declareWith("web:2");
  const [, changes] = (await terraform.apply()).match(/Changes to Outputs: (.*?) k8s_manifest.test: Modifying/);
  expect(changes).toBe('~ image = "web:1" -> (known after apply)');
  await assign("two.example.com");
  expect(await terraform.apply()).toContain("0 added, 0 changed");
  expect(await terraform.outputs()).toMatchObject({ uid, address: "two.example.com", image: "web:2" });
});

test("a bad field, a selector that matches nothing, a masked field and a missing value each name their entry", async ({
  expect,
}) => {
  const { declare, terraform } = await createWorkspace();
  const objects = [configMap("a"), secret("s", { key: "hidden-value" })];
  for (const [args, message] of [
    ['overrides = { "configmap/a:data[" = 1 }', 'Invalid field "configmap/a:data[" in overrides'],
    ['overrides = { "configmap/typo:data.key" = "x" }', 'overrides: "configmap/typo:data.key" matches no object'],
    ['overrides = { "configmap/a:metadata.name" = "b" }', "changes the identity"],
    ['overrides = ["a"]', "overrides is not an object"],
    ['exclude = ["service"]', 'exclude: "service" matches no object'],
    ['export = { x = "service/web:spec.clusterIP" }', 'export "x": service/web:spec.clusterIP matches no object'],
    ['export = { x = "metadata.uid" }', 'export "x": metadata.uid matches both'],
    ['export = { x = "secret/s:data.later" }', 'export "x": secret/s:data.later is masked'],
  ]) {
    await declare(objects, args);
    expect(await terraform.failedPlan()).toContain(message);
  }
  await declare(objects);
  await terraform.apply();
  await declare(objects, 'export = { never = "configmap/a:data.never" }\ntimeouts { update = "3s" }');
  expect(await terraform.failedApply()).toContain('export "never": configmap/a:data.never is not set');
  await terraform.changedPlan();
});

test.for(["terraform", "tofu"])(
  "%s: overrides of every type, known or not, and exclude",
  async (program, { expect }) => {
    const { declare, terraform, kubectl } = await createWorkspace({ program });
    const declareWith = (image, role, more = "") =>
      declare(
        [
          idle("web", { image, args: ["--old"] }),
          service("web"),
          secret("s", { key: "placeholder" }),
          configMap("unwanted"),
        ],
        `exclude = ["configmap/unwanted"]
      overrides = {
        "deployment/web:spec.minReadySeconds"                        = 3
        "deployment/web:spec.template.spec.tolerations"              = tolist([{ key = "a", operator = "Exists" }])
        "deployment/web:spec.template.spec.containers[0].args"       = null
        "deployment/web:spec.template.spec.containers[0].resources"  = { requests = tomap({ cpu = 0.1 }) }
        "service/web:metadata.annotations[\\"example.com/role\\"]"   = terraform_data.role.output
        ${more}
      }`,
        `resource "terraform_data" "role" { input = "${role}" }`,
      );
    await declareWith("web:1", "first");
    await terraform.apply();
    const { spec } = await kubectl.get("deployment/web");
    expect(spec).toMatchObject({ minReadySeconds: 3, template: { spec: { tolerations: [{ key: "a" }] } } });
    expect([spec.template.spec.containers[0].args, await kubectl.names("configmaps")]).toEqual([undefined, []]);
    await terraform.emptyPlan();

    await declareWith("web:2", "second");
    const plan = await terraform.apply();
    expect(plan).toMatch(/image: web:1 -> web:2/);
    expect(plan).toMatch(/service\/web: update \(known after apply\)/);
    expect((await kubectl.get("service/web")).metadata.annotations["example.com/role"]).toBe("second");

    await declareWith("web:2", "placeholder-2", '"secret/s:stringData.key" = terraform_data.role.output');
    await terraform.apply();
    expect(atob((await kubectl.get("secret/s")).data.key)).toBe("placeholder-2");
    expect(JSON.stringify((await terraform.attributes()).manifests)).not.toContain("placeholder-2");
    await terraform.emptyPlan();
  },
);

test("ingress-nginx takes overrides unedited, and an image change shows beside an unknown one", async ({
  expect,
  skip,
}) => {
  const file = join(ROOT, "../shared/corpus/ingress-nginx/deploy.yaml");
  skip(!existsSync(file), "../shared/corpus is absent");
  const { declare, terraform, kubectl } = await createWorkspace();
  const declareWith = (text, role) =>
    declare(
      [text],
      // Its webhook and class would reach other tests' objects, and its namespace is the manual's.
      `exclude = ["validatingwebhookconfiguration", "ingressclass", "service/ingress-nginx-controller"]
      keep    = ["namespace"]
      overrides = {
        "deployment/ingress-nginx-controller:spec.replicas"                  = 3
        "deployment/ingress-nginx-controller:spec.template.spec.tolerations" = [{ key = "edge", operator = "Exists" }]
        "serviceaccount/ingress-nginx:metadata.annotations[\\"example.com/role\\"]" = terraform_data.role.output
      }`,
      `resource "terraform_data" "role" { input = "${role}" }`,
    );
  const text = readFileSync(file, "utf8");
  await declareWith(text, "first");
  await terraform.apply();
  const live = await kubectl.get("deployment/ingress-nginx-controller", "-n", "ingress-nginx");
  expect(live.spec).toMatchObject({ replicas: 3, template: { spec: { tolerations: [{ key: "edge" }] } } });
  await declareWith(text.replace(imageOf(live), "controller:next"), "second");
  expect(await terraform.apply()).toMatch(/image: \S+ -> controller:next/);
  const account = await kubectl.get("serviceaccount/ingress-nginx", "-n", "ingress-nginx");
  expect(account.metadata.annotations["example.com/role"]).toBe("second");
  await terraform.destroy();
});

test("the first change after an import shows what changes, masked as the configuration says", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const objects = (image, licence) => [
    idle("web", { image, args: ["--stays"] }),
    configMap("a", { licence }),
    service("web"),
  ];
  await kubectl.apply(...objects("web:1", "old-licence"));
  await declare(objects("web:2", "new-licence"), 'sensitive_fields = ["configmap:data.licence"]');
  await terraform.run(["import", "k8s_manifest.test", "deployment/web;configmap/a;service/web"]);
  const plan = await terraform.apply();
  expect(plan).toMatch(/image: web:1 -> web:2/);
  expect(plan).toContain('containers[name=main].image is changed, "web:1" -> "web:2"');
  expect(plan).not.toMatch(/-licence|--stays|"service\//);
  await terraform.emptyPlan();
  await declare(objects("web:3", "new-licence"), 'sensitive_fields = ["configmap:data.licence"]');
  expect(await terraform.changedPlan()).toMatch(/image: web:2 -> web:3/);
});

test.for(["", "server_side = true"])(
  "revert_managers removes what was added by hand, and nothing else (%s)",
  async (mode, { expect }) => {
    const { declare, terraform, kubectl } = await createWorkspace();
    const patch = (body, ...flags) => kubectl("patch", "deployment/web", "-p", JSON.stringify(body), ...flags);
    const pod = (spec) => ({ spec: { template: { spec } } });
    const args = `${mode}\nrevert_managers = ["kubectl-*"]\nignore_fields = ["spec.minReadySeconds"]`;
    await declare([idle("web")], mode);
    await terraform.apply();
    await kubectl("label", "deployment/web", "early=1");
    await declare([idle("web")], args);
    expect(await terraform.apply()).toMatch(/will lose fields that others added.*metadata.labels.early is removed/);

    await patch(pod({ containers: [{ name: "mesh", image: "mesh:1" }] }), "--field-manager=injector");
    await patch({ spec: { minReadySeconds: 5 } });
    await kubectl("rollout", "restart", "deployment/web");
    await terraform.emptyPlan();
    await patch(pod({ hostNetwork: true, containers: [{ name: "debug", image: "debug:1" }] }));
    await kubectl("set", "env", "deployment/web", "-c", "main", "BY=hand");
    expect(await terraform.apply()).toMatch(/containers\[name=debug\]: removed.*hostNetwork: removed \(was true\)/);

    const { metadata, spec } = await kubectl.get("deployment/web");
    const { containers, hostNetwork } = spec.template.spec;
    expect(containers.map(({ name, env }) => [name, env]).sort()).toEqual([
      ["main", undefined],
      ["mesh", undefined],
    ]);
    expect([hostNetwork, metadata.labels, spec.minReadySeconds]).toEqual([undefined, undefined, 5]);
    expect(Object.keys(spec.template.metadata.annotations)).toEqual(["kubectl.kubernetes.io/restartedAt"]);
    await terraform.emptyPlan();
  },
);

test("a saved plan applies though its objects were deleted or recreated since, and refresh corrects the uids", async ({
  expect,
}) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const objects = (key) => [
    configMap("deleted", { key }),
    configMap("remade", { key }),
    configMap("same"),
    job("migrate", `migrate:${key}`),
  ];
  const args = 'export = { uid = "configmap/deleted:metadata.uid" }';
  await declare(objects("1"), args);
  await terraform.apply();
  await declare(objects("2"), args);
  await terraform.run(["plan", "-out=saved"]);
  await kubectl("delete", "configmap/deleted", "configmap/remade", "configmap/same", "job/migrate");
  await kubectl.create(configMap("remade"));
  await terraform.run(["apply", "saved"]);
  await terraform.apply();
  const { inventory, exported } = await terraform.attributes();
  for (const { kind, name, uid } of inventory) expect(await kubectl.uid(`${kind}/${name}`)).toBe(uid);
  expect([inventory.length, exported.uid]).toEqual([4, await kubectl.uid("configmap/deleted")]);
  await terraform.emptyPlan();
});
