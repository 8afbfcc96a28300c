import { mkdtemp, readdir, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test } from "vitest";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, deployment, imageOf, secret } from "../support/objects.ts";
import { isRunning, processBetween } from "../support/processes.ts";
import { startGateway } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace, oneResourceEach } from "../support/workspace.ts";

const ENDINGS = {
  "Ctrl-C": (terraform) => process.kill(-terraform, "SIGINT"),
  "SIGKILL of Terraform": (terraform) => process.kill(terraform, "SIGKILL"),
  "SIGKILL of the provider": (_terraform, provider) => process.kill(provider, "SIGKILL"),
  "SIGKILL of their process group": (terraform) => process.kill(-terraform, "SIGKILL"),
};

const writesDeployment = ({ isWrite, url }) => isWrite && url.includes("/deployments");

describe.for(Object.keys(ENDINGS))("%s leaves no kubectl and no temporary file", (ending) => {
  async function createInterruptible(context) {
    const { expect, onTestFinished } = context;
    const TMPDIR = await mkdtemp(join(tmpdir(), "t-"));
    onTestFinished(() => rm(TMPDIR, { recursive: true }));
    const workspace = await createWorkspace({ env: { TMPDIR } });
    const shim = await createShim(workspace);
    const gateway = await startGateway(context, workspace);
    const leftovers = async () => (await readdir(TMPDIR)).filter((entry) => entry.startsWith("tf-k8s-"));

    /** Ends an apply once `isStuck` holds. Later ones meet no fault. */
    async function interruptApply(isStuck, ...args) {
      await shim.reset();
      await workspace.terraform.init();
      const running = workspace.terraform.start(["apply", "-auto-approve", ...args], { detached: true });
      await until(isStuck);
      expect((await stat(join(TMPDIR, (await leftovers())[0]))).mode & 0o077).toBe(0);
      const pids = await shim.pids();
      ENDINGS[ending](running.pid, processBetween(running.pid, pids));
      await running;
      await until(async () => !pids.some(isRunning) && (await leftovers()).length === 0);
      gateway.fault = () => undefined;
    }
    return { ...workspace, shim, gateway, leftovers, interruptApply };
  }

  test("in a create, and a rerun converges", async (context) => {
    const { expect } = context;
    const workspace = await createInterruptible(context);
    const { declare, terraform, kubectl, shim, gateway, leftovers, interruptApply } = workspace;
    gateway.fault = (request) => (writesDeployment(request) ? "hang" : undefined);
    await declare([secret("db", { a: "b" }), deployment("web")], "", shim.providerBlock);
    await interruptApply(() => gateway.requests.some(writesDeployment));
    if (ending === "Ctrl-C") expect((await terraform.attributes()).inventory).toMatchObject([{ name: "db" }]);

    const uid = await kubectl.uid("secret/db");
    await terraform.apply();
    expect((await terraform.attributes()).inventory).toMatchObject([{ uid }, { name: "web" }]);
    expect(await leftovers()).toEqual([]);
  });

  test("in an update whose answer never came, and the old content undoes it", async (context) => {
    const { expect } = context;
    const { declare, terraform, kubectl, shim, gateway, interruptApply } = await createInterruptible(context);
    const declareOld = () =>
      declare([secret("db", { a: "old" }), configMap("leaving"), deployment("web")], "", shim.providerBlock);
    await declareOld();
    await terraform.apply();
    const before = (await terraform.attributes()).inventory;

    const edited = [secret("db", { a: "old", added: "new" }), deployment("web", { image: "web:2", args: ["--new"] })];
    await declare(edited, "", shim.providerBlock);
    gateway.fault = (request) => (writesDeployment(request) ? "hold answer" : undefined);
    await interruptApply(async () => imageOf(await kubectl.get("deployment/web")) === "web:2");

    await declareOld();
    expect(await terraform.apply()).toContain("web:2 -> web:1");
    const [container] = (await kubectl.get("deployment/web")).spec.template.spec.containers;
    expect([container.image, container.args]).toEqual(["web:1", undefined]);
    expect((await kubectl.get("secret/db")).data).toEqual({ a: btoa("old") });
    expect((await terraform.attributes()).inventory).toEqual(before);
    await terraform.emptyPlan();
  });

  test("among many resources, and every object is tracked after a rerun", async (context) => {
    const { expect } = context;
    const workspace = await createInterruptible(context);
    const { terraform, kubectl, shim, gateway, interruptApply } = workspace;
    const names = ["a", "b", "c", "d", "e", "f"];
    await oneResourceEach(workspace, names, "", shim.providerBlock);
    const writes = () => gateway.requests.filter(({ isWrite }) => isWrite).length;
    gateway.fault = ({ isWrite }) => (isWrite && writes() > 3 ? "hang" : undefined);
    await interruptApply(() => writes() > 3, "-parallelism=1");

    const written = (await kubectl.get("configmaps")).items;
    expect(written).not.toEqual([]);
    await terraform.apply();
    for (const { metadata } of written) {
      expect((await terraform.attributes(metadata.name)).inventory).toMatchObject([{ uid: metadata.uid }]);
    }
    expect(await kubectl.names("configmaps")).toEqual(names.map((name) => `configmap/${name}`));
    await terraform.destroy();
    expect(await kubectl.names("configmaps")).toEqual([]);
  });
});
