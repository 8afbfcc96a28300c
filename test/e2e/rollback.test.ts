import { test } from "vitest";
import {
  claim,
  configMap,
  deployment,
  holderMark,
  imageOf,
  job,
  secret,
  withPodSpec,
  workload,
} from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const usesSettings = { envFrom: [{ configMapRef: { name: "settings" } }] };

test("rollback restores the previous objects, spares stored data, and leaves a true state", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const args = 'wait = true\nrollback = true\nfail_after = "1s"\nallow_prune = ["*"]';
  const first = [configMap("settings", { mode: "old" }), configMap("leaving"), deployment("web"), job("migrate")];
  await declare(first, args);
  await terraform.apply();
  const pods = await kubectl.names("pods", "-l", "app=web");

  const second = [
    configMap("settings", { mode: "new", added: "1" }),
    configMap("new"),
    claim("data"),
    secret("theirs", {}),
  ];
  await kubectl.create(secret("theirs", {}, { annotations: { [holderMark("another")]: "" } }));
  await declare([...second, deployment("web", { image: "web:2-crash" }), job("migrate", "migrate:2")], args);
  const output = await terraform.failedApply();
  expect(output).toMatch(/web failed.*CrashLoopBackOff.*was rolled back/);
  expect(output).toMatch(
    /As before the update: ConfigMap\/\w+\/settings, Deployment\/\w+\/web\. Removed again: \S+new/,
  );
  expect(output).toMatch(/migrate: the previous Job would run a second time .*data: it holds stored data/);
  expect(output).toContain("theirs: it was there before");
  expect(await kubectl.uid("secret/theirs")).toBeDefined();
  expect((await kubectl.get("configmap/settings")).data).toEqual({ mode: "old" });
  expect(imageOf(await kubectl.get("deployment/web"))).toBe("web:1");
  expect(await kubectl.names("pods", "-l", "app=web")).toEqual(expect.arrayContaining(pods));
  expect(await kubectl.names("configmaps,pvc")).toEqual([
    "configmap/leaving",
    "configmap/settings",
    "persistentvolumeclaim/data",
  ]);
  expect(await terraform.changedPlan()).toContain("web:1 -> web:2-crash");
  await declare([...first.slice(0, 3), ...second.slice(2), job("migrate", "migrate:2")], args);
  await terraform.emptyPlan();
});

test("a rollback does not make what an earlier try failed to add", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const args = "wait = true\nrollback = true";
  const later = `${namespace}-later`;
  await declare([configMap("settings")], args);
  await terraform.apply();
  const broken = job("work", "job:crash", { backoffLimit: 0 });
  await declare([configMap("settings"), configMap("new", {}, { namespace: later }), broken], args);
  expect(await terraform.failedApply()).toContain("not found");
  await kubectl("create", "namespace", later);
  expect(await terraform.failedApply()).toMatch(/Removed again: .*ConfigMap\S+new/);
  expect(await kubectl.names("configmaps", `--namespace=${later}`)).toEqual([]);
});

test("a rollback that fails says so beside the failure of the update", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const args = "wait = true\nrollback = true";
  await declare([workload("StatefulSet", "db")], args);
  await terraform.apply();
  await declare([workload("StatefulSet", "db", { image: "Db:2" })], args);
  expect(await terraform.failedApply()).toMatch(
    /Error: StatefulSet\S+ failed.*InvalidImageName.*Error: The rollback failed too.*kubectl delete pod db-0/,
  );
  expect(imageOf(await kubectl.get("statefulset/db"))).toBe("web:1");
  expect((await terraform.attributes()).manifests["statefulset.apps/db"]).toMatch(/not ready.*web:1/);
});

test("restart_on_config_change rolls the users of a changed value once, even after a failure", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const on = "wait = true\nrestart_on_config_change = true";
  const dependsOn = { "config.kubernetes.io/depends-on": `batch/namespaces/${namespace}/Job/migrate` };
  const objects = ({
    mode = "a",
    password = "first-password",
    image = "web:1",
    migration = "migrate:1",
    labels = {},
  }) => {
    const web = deployment("web", { image, ...usesSettings }, {}, { annotations: dependsOn });
    // As Helm prints it for a chart with no pod annotations.
    web.spec.template.metadata.annotations = null;
    return [
      configMap("settings", { mode }, { labels }),
      secret("db", { password }),
      job("migrate", migration, { backoffLimit: 0 }),
      web,
      withPodSpec(workload("DaemonSet", "agent"), { volumes: [{ name: "db", secret: { secretName: "db" } }] }),
    ];
  };
  const rollouts = async () => [
    (await kubectl.names("replicasets")).length,
    (await kubectl.names("controllerrevisions")).length,
  ];
  await declare(objects({}), "wait = true");
  await terraform.apply();
  await declare(objects({ labels: { team: "a" } }), on);
  expect(await terraform.apply()).not.toContain("restarted");
  expect(await rollouts()).toEqual([1, 1]);

  await declare(objects({ mode: "b", password: "second-password", image: "web:2" }), on);
  expect(await terraform.apply()).toMatch(/will be restarted.*agent: Secret\/\w+\/db changes/);
  expect(await rollouts()).toEqual([2, 2]);

  const later = { mode: "c", password: "second-password", image: "web:2" };
  await declare(objects({ ...later, migration: "migrate:crash" }), on);
  expect(await terraform.failedApply()).toMatch(/web will be restarted.*web: ConfigMap\/\w+\/settings changes/);
  expect(await rollouts()).toEqual([2, 2]);
  await declare(objects(later), on);
  expect(await terraform.apply()).toMatch(/web will be restarted.*the last apply did not get to it/);
  expect(await rollouts()).toEqual([3, 2]);
  const templates = () => kubectl("get", "deployments,daemonsets", "-o", "jsonpath={..template}");
  const restarted = await templates();
  await terraform.emptyPlan();

  // Another field manager makes it write every object.
  await declare(objects(later), 'wait = true\nfield_manager = "other"');
  await terraform.apply();
  expect(await templates()).toBe(restarted);
});
