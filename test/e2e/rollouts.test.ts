import { test } from "vitest";
import { configMap, deployment, job, secret, withPodSpec, workload } from "../support/objects.ts";
import { mayManage, restrictTo } from "../support/rights.ts";
import { startGateway } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const FAIL_SOON = 'wait = true\nfail_after = "1s"';

test("a failed rollout names the new pods by cause, with masked logs; a healthy one reads none", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  await kubectl.create(secret("outside", { key: "first-outside-line\nsecond-outside-line" }));
  const hook = configMap("smoke", undefined, { annotations: { "helm.sh/hook": "test" } });
  const own = secret("db", { key: "own-password\nanother-own-line" });
  const strategy = { rollingUpdate: { maxSurge: 2 } };
  const web = (container) => deployment("web", container, { replicas: 2, strategy });
  await declare([own, hook, web(), workload("DaemonSet", "agent")], FAIL_SOON);
  expect(await terraform.apply()).toMatch(/ConfigMap\/smoke is a Helm delete or test hook, and will be applied now/);
  expect(gateway.requests.filter(({ url }) => url.includes("/log"))).toEqual([]);
  const oldPods = await kubectl.names("pods");

  const args = ["own-password", "second-outside-line"];
  const broken = [
    own,
    web({ image: "web:crash", args, envFrom: [{ secretRef: { name: "outside" } }] }),
    workload("DaemonSet", "agent", { image: "agent:missing" }),
    withPodSpec(workload("StatefulSet", "db"), { initContainers: [{ name: "setup", image: "setup:oom" }] }),
    withPodSpec(deployment("gpu"), { nodeSelector: { gpu: "true" } }),
  ];
  // Every pod is in trouble before the wait begins, so that none is missing from the first error.
  await declare(broken);
  await terraform.apply();
  await until(async () => (await kubectl("get", "pods")).match(/BackOff|Pending/g)?.length === 5);
  await declare(broken, `${FAIL_SOON}\nfield_manager = "again"`);
  const output = await terraform.failedApply();
  expect(output).toMatch(
    /Pods web-\S+, web-\S+: container main: CrashLoopBackOff, after Error with exit code 3 gave up \(sensitive\) \(sensitive\) Log of web-\S+: \| main: step 24 .* \| main: cannot go on/,
  );
  expect(output).toMatch(/Pod agent-\S+: container main: ImagePullBackOff Back-off pulling image "agent:missing"/);
  expect(output).toMatch(/Pod db-0: init container setup: CrashLoopBackOff, after OOMKilled with exit code 137/);
  expect(output).toMatch(/Pod gpu-\S+: Unschedulable 0\/1 nodes are available/);
  expect(output).toContain("failing for 1s (fail_after)");
  expect(output).not.toMatch(/own-password|outside-line|old replicas/);
  for (const pod of oldPods) expect(output).not.toContain(pod.replace("pod/", ""));
});

test("what can never recover fails at once, and the errors say what the credentials allow", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  await declare([deployment("web", { image: "Web:1" })], "wait = true");
  expect(await terraform.failedApply()).toMatch(/web failed.*can never start.*container main: InvalidImageName/);

  await declare([deployment("web", { image: "web:held" })], "wait = true");
  const failed = terraform.failedApply();
  await until(async () => (await kubectl("get", "pods", "-o", "jsonpath={..image}")).includes("web:held"));
  await kubectl("delete", "deployment/web");
  expect(await failed).toMatch(/Deployment\/\w+\/web: someone deleted it during the wait/);

  const migrate = (name) => job(name, "migrate:crash", { backoffLimit: 0 });
  await restrictTo(workspace, "no-logs", [mayManage("batch", "jobs"), mayManage("", "pods")]);
  await declare([migrate("a")], "wait = true");
  expect(await terraform.failedApply()).toMatch(
    /BackoffLimitExceeded.*Pod a-\S+: container main: Error with exit code 3 gave up Its log may not be read/,
  );
  await restrictTo(workspace, "no-pods", [mayManage("batch", "jobs")]);
  expect(await terraform.failedApply()).toMatch(/BackoffLimitExceeded.*Its pods may not be read/);
});

test("a StatefulSet whose broken pod blocks its fix says which pod to delete", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const db = (image) => workload("StatefulSet", "db", { image }, { replicas: 2 });
  await declare([db("db:1")], FAIL_SOON);
  await terraform.apply();
  await declare([db("db:2-crash")]);
  await terraform.apply();
  await until(async () => (await kubectl("get", "pods")).includes("CrashLoopBackOff"));
  await declare([db("db:1")], FAIL_SOON);
  expect(await terraform.failedApply()).toContain(`kubectl delete pod db-1 --namespace ${namespace}`);
  await kubectl("delete", "pod", "db-1", "--namespace", namespace);
  await terraform.apply();
  expect(await kubectl("get", "pods", "-o", "jsonpath={.items[*].spec..image}")).toBe("db:1 db:1");
});

test("a Job that is removed as it ends fails or succeeds as it did, or is said to be unknown", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  /** The provider sees the Job run, and next sees it gone. */
  const run = async (name, image, apply, refused = /^$/) => {
    const isRead = ({ method, url }) => method === "GET" && url.endsWith(`/jobs/${name}`);
    let isCreated = false;
    gateway.fault = (request) => {
      isCreated ||= request.isWrite && request.method === "POST";
      return isCreated && isRead(request) ? 429 : refused.test(request.url) ? 403 : undefined;
    };
    await declare([job(name, "migrate:held", { backoffLimit: 0, ttlSecondsAfterFinished: 0 })], "wait = true");
    const applied = apply();
    await kubectl.releaseJob(name, image);
    await until(async () => !(await kubectl.uid(`job/${name}`)));
    gateway.fault = ({ url }) => (refused.test(url) ? 403 : undefined);
    return applied;
  };
  expect(await run("a", "migrate:1", terraform.apply)).not.toContain("not known");
  expect(await run("b", "migrate:crash", terraform.failedApply)).toMatch(/b failed.*Failed is True \(BackoffLimit/);
  expect(await run("b", "migrate:crash", terraform.failedApply, /watch=/)).toMatch(/b failed.*b: BackoffLimitExceeded/);
  expect(await run("b", "migrate:crash", terraform.apply, /watch=|events/)).toMatch(
    /Job\/\w+\/b has gone, and whether it succeeded is not known/,
  );
});
