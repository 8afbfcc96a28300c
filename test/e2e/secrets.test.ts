import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { test } from "vitest";
import { GENERATORS } from "../support/generated-secrets.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, deployment, job, secret, service } from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const leaksIn = (text, values) =>
  values.flatMap((value) => [value, btoa(value).slice(0, 12)]).filter((form) => text.includes(form));

test("no masked value or credential reaches a plan, an error, the debug log or a command line", async ({ expect }) => {
  const workspace = await createWorkspace({ env: { TF_LOG: "debug" } });
  const { declare, terraform, kubectl, cluster, namespace } = workspace;
  const shim = await createShim(workspace);
  const values = [
    "in-a-secret-1",
    "in-an-env-var-2",
    "in-a-url-3",
    "in-a-config-4",
    "in-a-field-5",
    "in-a-list-6",
    "by-hand-7",
  ];
  const env = [
    { name: "DB_PASSWORD", value: values[1] },
    { name: "DSN", value: `postgres://app:${values[2]}@db/shop` },
  ];
  const objects = (image, more = []) => [
    secret("db", { key: values[0] }),
    deployment("web", { env, args: [`--key=${values[0]}`, values[5]] }),
    configMap("settings", { "api-token": values[3], licence: values[4], plain: "visible" }),
    job("migrate", `${image}-${values[5]}`),
    ...more,
  ];
  const declareWith = (...args) =>
    declare(
      objects(...args),
      `namespace = "${namespace}"\nsensitive_fields = ["configmap:data.licence"]\nsensitive_values = ["${values[5]}"]`,
      `provider "k8s" {\nhost = "${cluster.server}"\ninsecure = true\ntoken = "${cluster.token}"\nkubectl_path = "${shim.path}"\n}`,
    );
  await declareWith("one");
  const outputs = [await terraform.apply()];
  expect(outputs[0]).toContain("postgres://app:(sensitive, revision 1)@db/shop");
  expect(outputs[0]).toContain("plain: visible");
  expect(outputs[0]).toMatch(/kubectl version [^(]*\(exit code 0, \d+ ms\)/);
  expect(outputs[0]).toMatch(/POST \/api\/v1\/namespaces\/\w+\/secrets\?\S+ \(201, \d+ ms\)/);

  await kubectl.patch("configmap/settings", { data: { licence: values[6] } });
  await kubectl(
    "patch",
    "deployment/web",
    "--type=json",
    "-p",
    JSON.stringify([{ op: "add", path: "/spec/template/spec/containers/0/args/0", value: values[6] }]),
  );
  await declareWith("two");
  outputs.push(await terraform.changedPlan());
  await declareWith("one", [service("bad", { type: values[0] })]);
  outputs.push(await terraform.failedPlan());
  expect(outputs.at(-1)).toContain('Unsupported value: "(sensitive)"');
  await declareWith("one", [`kind: Secret\nstringData:\n  a: *${values[0]}\n`]);
  outputs.push(await terraform.failedPlan());
  expect(leaksIn([...outputs, ...(await shim.calls())].join("\n"), [...values, cluster.token])).toEqual([]);
});

test("a rotation prints no generated value, and no value beside a telling name", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace({ env: { TF_LOG: "debug" } });
  const drawn = (round) => Object.entries(GENERATORS).map(([kind, generate]) => generate(`${kind} ${round}`, 24));
  const objects = (round) => {
    const values = drawn(round);
    const env = values.map((value, index) => ({ name: `SETTING_${index}`, value }));
    const file = [`password: swordfish${round}`, ...values.map((value, index) => `setting${index}: ${value}`)].join(
      "\n",
    );
    return [
      deployment("web", { env, args: values.map((value) => `--setting=${value}`) }),
      configMap("settings", { "app.yaml": file }, { annotations: { setting: values[0] } }),
    ];
  };
  await declare(objects(1));
  const outputs = [await terraform.apply()];
  await declare(objects(2));
  outputs.push(await terraform.apply());
  expect(outputs[1]).toContain("password: (sensitive, revision 2)");
  expect((await kubectl.get("configmap/settings")).metadata.annotations.setting).toBe(drawn(2)[0]);
  await declare([...objects(2), service("bad", { type: drawn(3)[1] })]);
  outputs.push(await terraform.failedPlan());
  expect(outputs[2]).toContain('Unsupported value: "(sensitive)"');
  expect(leaksIn(outputs.join("\n"), [...[1, 2, 3].flatMap(drawn), "swordfish"])).toEqual([]);
});

test.for(["terraform", "tofu"])("%s keeps content_wo out of state and saved plans", async (program, { expect }) => {
  const { configure, terraform, kubectl, dir } = await createWorkspace({ program });
  const live = async () => atob((await kubectl.get("secret/db")).data.password);
  const applyWith = async (password, version) => {
    await configure(`
      variable "password" { ephemeral = true }
      resource "k8s_manifest" "test" {
        content_wo = jsonencode({ apiVersion = "v1", kind = "Secret", metadata = { name = "db" }, stringData = { password = var.password } })
        content_wo_version = ${version}
      }`);
    const options = { env: { TF_VAR_password: password } };
    const outputs = [(await terraform.run(["plan", "-out=plan"], [0], options)).all];
    outputs.push((await terraform.run(["apply", "plan"], [0], options)).all);
    const saved = Object.values(unzipSync(await readFile(join(dir, "plan")))).map((bytes) =>
      Buffer.from(bytes).toString(),
    );
    const notes = atob((await terraform.state()).resources[0].instances[0].private);
    expect(leaksIn([...outputs, ...saved, notes, JSON.stringify(await terraform.state())].join(), [password])).toEqual(
      [],
    );
    expect(notes).not.toContain("seen");
  };
  await applyWith("first-password", 1);
  await applyWith("second-password", 1);
  expect(await live()).toBe("first-password");
  await applyWith("second-password", 2);
  expect(await live()).toBe("second-password");
  await kubectl("delete", "secret/db");
  await applyWith("third-password", 2);
  expect(await live()).toBe("third-password");
});

test("keys are masked, and settings and the namespace are not", async ({ expect }) => {
  const { declare, terraform, namespace } = await createWorkspace();
  const host = `db.${namespace}.svc`;
  const env = Object.entries({ STRIPE_API_KEY: "sk-live-1", TOKEN_TTL: "300", DB_PASSWORD: "471100", HOST: host });
  const objects = [
    secret("db", { user: namespace }),
    deployment("web", { env: env.map(([name, value]) => ({ name, value })) }),
  ];
  await declare(objects, `namespace = "${namespace}"`);
  const output = await terraform.apply();
  expect(output).toMatch(/name: TOKEN_TTL value: ["']300["']/);
  expect(output).toContain(`value: ${host}`);
  expect(leaksIn(output, ["sk-live-1", "471100"])).toEqual([]);
  await terraform.emptyPlan();

  await declare([...objects, service("bad", { type: namespace })], `namespace = "${namespace}"`);
  expect(await terraform.failedPlan()).toContain(`Unsupported value: "${namespace}"`);
});

test("a number in a field is a list index, to ignore and to mask", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const fields = `ignore_fields = ["spec.template.spec.containers.0.image"]
    sensitive_fields = ["spec.template.spec.containers.*.args.1"]`;
  await declare([deployment("web", { args: ["--pin", "in-an-argument"] })], fields);
  expect(leaksIn(await terraform.apply(), ["in-an-argument"])).toEqual([]);
  await kubectl("set", "image", "deployment/web", "main=web:2");
  await terraform.emptyPlan();
  await declare([deployment("web", { args: ["--code", "in-an-argument"] })], fields);
  await terraform.apply();
  const [container] = (await kubectl.get("deployment/web")).spec.template.spec.containers;
  expect(container).toMatchObject({ image: "web:2", args: ["--code", "in-an-argument"] });
});

test("nonsensitive_fields lifts a default mask, but never a Secret's", async ({ expect }) => {
  const { declare, terraform } = await createWorkspace();
  const objects = [secret("db", { key: "in-a-secret" }), configMap("a", { API_KEY: "public-1", copy: "in-a-secret" })];
  const shownAfter = async (args) => {
    await declare(objects, args);
    expect(leaksIn(await terraform.apply(), ["in-a-secret"])).toEqual([]);
    await terraform.emptyPlan();
    return JSON.parse((await terraform.attributes()).manifests["configmap/a"]).data.API_KEY;
  };
  expect(await shownAfter('nonsensitive_fields = ["*"]')).toBe("public-1");
  expect(await shownAfter("")).toBe("(sensitive, revision 1)");
});

test("a namespace that a Secret holds is shown, if it is the context's or is unknown until apply", async ({
  expect,
}) => {
  const { declare, terraform, namespace } = await createWorkspace();
  const objects = [secret("db", { user: namespace }), configMap("a", { host: `db.${namespace}.svc` })];
  await declare([...objects, service("bad", { type: namespace })]);
  expect(await terraform.failedPlan()).toContain(`Unsupported value: "${namespace}"`);

  await declare(
    objects,
    "namespace = terraform_data.later.output",
    `resource "terraform_data" "later" { input = "${namespace}" }`,
  );
  await terraform.apply();
  expect((await terraform.attributes()).manifests["configmap/a"]).toContain(`db.${namespace}.svc`);
  await terraform.emptyPlan();
});
