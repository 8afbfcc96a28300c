import { test } from "vitest";
import {
  configMap,
  deployment,
  imageOf,
  job,
  object,
  role,
  secret,
  service,
  widgetDefinition,
} from "../support/objects.ts";
import { startGateway } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const RESPELLED = {
  resources: { requests: { cpu: 0.5, memory: "1024Mi" } },
  args: [],
  env: [{ name: "A", value: "" }],
};

test.for([
  ["the server", undefined],
  ["the local comparison, when dry runs are forbidden", 403],
])("%s shows each hand change by field, and apply restores it", async ([, fault], context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  gateway.fault = ({ url }) => (url.includes("dryRun") ? fault : undefined);
  const web = { ...deployment("web", RESPELLED, { replicas: 2 }), status: {} };
  const objects = [web, configMap("applied"), configMap("deleted"), secret("db", { password: "declared-value" })];
  await declare([...objects, role("reader"), service("quiet")]);
  await terraform.apply();

  // What others add is theirs.
  await kubectl("set", "env", "deployment/web", "ADDED=by-others");
  await kubectl("label", "deployment/web", "added=by-others");
  await kubectl("patch", "service/quiet", "-p", '{"spec":{"ports":[{"port":80,"name":"by-others"}]}}');
  await terraform.emptyPlan();

  await kubectl("set", "image", "deployment/web", "main=web:hacked");
  await kubectl("scale", "deployment/web", "--replicas=5");
  await kubectl.apply(configMap("applied", { key: "value", extra: "applied-by-hand" }));
  await kubectl("delete", "configmap/deleted");
  await kubectl.patch("secret/db", { stringData: { password: "edited-value" } });
  await kubectl.patch("role/reader", { rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get", "delete"] }] });
  const plan = await terraform.apply();
  expect(plan).toMatch(/drift: \S+image: web:hacked -> web:1/);
  expect(plan).toMatch(/drift: spec.replicas: 5 -> 2/);
  expect(plan).toMatch(/drift: data.extra: removed \(was applied-by-hand\)/);
  expect(plan).toMatch(/"configmap\/deleted" = "create \(drift: deleted outside Terraform\)"/);
  expect(plan).toContain("drift: rules[0].verbs[1]: removed (was delete)");
  expect(plan).toContain("drift: stringData.password: changes to (sensitive, revision 1)");
  expect(plan).not.toMatch(/by-others|500m|1Gi|edited-value|declared-value|\(status\)/);

  const live = await kubectl.get("deployment/web");
  expect([imageOf(live), live.spec.replicas, live.metadata.labels.added]).toEqual(["web:1", 2, "by-others"]);
  expect((await kubectl.get("configmap/applied")).data).toEqual({ key: "value" });
  expect(await kubectl.uid("configmap/deleted")).toBeDefined();
  expect(atob((await kubectl.get("secret/db")).data.password)).toBe("declared-value");
  await terraform.emptyPlan();
});

test("a hand change that is undone by hand leaves nothing to do", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await declare([configMap("a")]);
  await terraform.apply();
  await kubectl.patch("configmap/a", { data: { key: "edited" } });
  await terraform.apply("-refresh-only");
  expect((await terraform.attributes()).manifests["configmap/a"]).toContain("edited");
  await kubectl.patch("configmap/a", { data: { key: "value" } });
  await terraform.emptyPlan();
});

test("a CRD is read whole only once it has changed, and its drift, loss and theft are seen", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, namespace } = workspace;
  const gateway = await startGateway(context, workspace);
  const definition = widgetDefinition(`${namespace}.example.com`);
  const name = `crd/${definition.metadata.name}`;
  await declare([definition]);
  await terraform.apply();
  await terraform.apply("-refresh-only");

  gateway.requests.length = 0;
  await terraform.emptyPlan();
  const reads = gateway.requests.filter(({ url }) => url.includes("customresourcedefinitions"));
  expect(reads.map(({ accept }) => accept)).toEqual([expect.stringContaining("as=PartialObjectMetadata")]);

  const edited = widgetDefinition(`${namespace}.example.com`, { size: { type: "string" } });
  await kubectl.patch(name, { spec: edited.spec });
  await terraform.apply("-refresh-only");
  expect(await terraform.apply()).toMatch(/openAPIV3Schema: \(schema sha256:\w+\) -> /);
  expect((await kubectl.get(name)).spec.versions).toEqual(definition.spec.versions);

  await kubectl("delete", name);
  await terraform.apply();
  expect(await kubectl.uid(name)).toBeDefined();

  await kubectl("delete", name);
  await kubectl.create(definition);
  await kubectl("wait", "--for=condition=Established", name);
  await terraform.apply("-refresh-only");
  expect(await terraform.apply("-refresh-only")).toContain("was recreated outside Terraform");
  await terraform.destroy();
  expect(await kubectl.uid(name)).toBeDefined();
});

test("an ignored replica count survives an image update, and its removal from the content", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const ignore = 'ignore_fields = ["deployment/web:spec.replicas"]';
  await declare([deployment("web", {}, { replicas: 2 })], ignore);
  expect(await terraform.apply()).not.toMatch(/replicas +=/);
  expect((await kubectl.get("deployment/web")).spec.replicas).toBe(2);
  await kubectl("scale", "deployment/web", "--replicas=7");
  await declare([deployment("web", {}, { replicas: 3 })], ignore);
  await terraform.emptyPlan();
  for (const changed of [
    deployment("web", { image: "web:2" }, { replicas: 3 }),
    deployment("web", { image: "web:3" }),
  ]) {
    await declare([changed], ignore);
    await terraform.apply();
    const live = await kubectl.get("deployment/web");
    expect([imageOf(live), live.spec.replicas]).toEqual([imageOf(changed), 7]);
  }
});

test('ignore_fields = ["*"] creates objects and leaves them to others', async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await kubectl.create(configMap("there", { key: "theirs" }));
  await declare([configMap("a"), configMap("there")], 'ignore_fields = ["*"]');
  await terraform.apply();
  expect((await kubectl.get("configmap/a")).data).toEqual({ key: "value" });
  await kubectl.apply(configMap("a", { key: "from-git" }));
  await declare([configMap("a", { key: "newer" }), configMap("there")], 'ignore_fields = ["*"]');
  await terraform.emptyPlan();
  await declare([configMap("a", { key: "newer" }), configMap("there"), configMap("b")], 'ignore_fields = ["*"]');
  await terraform.apply();
  expect((await kubectl.get("configmaps")).items.map(({ data }) => data.key)).toEqual(["from-git", "value", "theirs"]);
});

test("what controllers fill in is neither drift nor overwritten", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const clusterRole = (name, fields, labels) =>
    object("rbac.authorization.k8s.io/v1", "ClusterRole", name, fields, { labels });
  const objects = (labels) => [
    clusterRole(
      namespace,
      { rules: [], aggregationRule: { clusterRoleSelectors: [{ matchLabels: { into: namespace } }] } },
      labels,
    ),
    clusterRole(`${namespace}-part`, { rules: role("x").rules }, { into: namespace }),
    object(
      "admissionregistration.k8s.io/v1",
      "ValidatingWebhookConfiguration",
      namespace,
      {
        webhooks: [
          {
            name: "never.example.com",
            sideEffects: "None",
            admissionReviewVersions: ["v1"],
            clientConfig: { caBundle: "Cg==", service: { namespace, name: "none" } },
          },
        ],
      },
      { labels },
    ),
  ];
  await declare(objects({}));
  await terraform.apply();
  const hook = `validatingwebhookconfiguration/${namespace}`;
  const caBundle = btoa("-----BEGIN CERTIFICATE-----\ninjected");
  await kubectl(
    "patch",
    hook,
    "-p",
    JSON.stringify({ webhooks: [{ name: "never.example.com", clientConfig: { caBundle } }] }),
  );
  await until(async () => (await kubectl.get(`clusterrole/${namespace}`)).rules?.length);
  await terraform.emptyPlan();

  await declare(objects({ version: "2" }));
  await terraform.apply();
  expect((await kubectl.get(hook)).webhooks[0].clientConfig.caBundle).toBe(caBundle);
  expect((await kubectl.get(`clusterrole/${namespace}`)).rules).toHaveLength(1);
  await terraform.destroy();
});

test("a Job that its TTL removed is done, and runs again only when its document changes", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const migrate = (image) => job("migrate", image, { ttlSecondsAfterFinished: 0 });
  await declare([migrate("migrate:1")], "wait = true");
  await terraform.apply();
  await until(async () => !(await kubectl.uid("job/migrate")));
  await terraform.emptyPlan();

  await declare([migrate("migrate:1"), configMap("a")], 'app = "shop"');
  await terraform.apply();
  expect(await kubectl.names("jobs")).toEqual([]);
  await declare([migrate("migrate:2-held")]);
  await terraform.apply();
  expect(imageOf(await kubectl.get("job/migrate"))).toBe("migrate:2-held");
});
