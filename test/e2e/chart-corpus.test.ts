import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { createExample } from "../support/examples.ts";
import { createHome } from "../support/home.ts";
import { imageOf } from "../support/objects.ts";

const CORPUS = join(ROOT, "../shared/corpus/charts");

test("real charts come out as with helm install, and go as with helm uninstall", async (t) => {
  t.skip(!existsSync(CORPUS), "../shared/corpus is absent");
  const { env } = await createHome(t);
  const charts = ["kubernetes.ingress-nginx", "bitnami.postgresql"].map((name) => join(CORPUS, `${name}.tgz`));
  const script = ["--import", "tsx", "scripts/compare-chart/main.ts"];
  const { all } = await execa(process.execPath, [...script, ...charts], { cwd: ROOT, env, all: true, reject: false });
  t.expect(all).toMatch(
    /ingress-nginx.tgz: same \(\d\d objects, 2 install .*\n.*postgresql.tgz: same \([1-9]\d* objects/,
  );
});

test("the chart example applies and plans nothing", async ({ expect }) => {
  const { terraform, kubectl, namespace, write } = await createExample("chart");
  await write("terraform.tfvars", `namespace = "${namespace}"`);
  await terraform.apply();
  expect(imageOf(await kubectl.get("deployment/shop"))).toBe("nginx:1.28");
  expect((await terraform.outputs()).notes).toContain(`-n ${namespace} deployment/shop`);
  await terraform.emptyPlan();
});
