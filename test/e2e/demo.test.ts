import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { createHome } from "../support/home.ts";

/** Starts the demo as a terminal would, in a process group of its own, for a user whose kubeconfig is broken. */
async function startDemo(t) {
  const { home, env, write } = await createHome(t);
  const scratch = join(home, "tmp");
  await mkdir(scratch);
  const demo = execa(process.execPath, ["--import", "tsx", "scripts/demo.ts"], {
    cwd: ROOT,
    env: { ...env, TMPDIR: scratch, TSX_DISABLE_CACHE: "1", KUBECONFIG: await write("kubeconfig", "{ broken") },
    extendEnv: false,
    detached: true,
    all: true,
    reject: false,
    cancelSignal: t.signal,
  });
  async function expectNothingLeft() {
    await t.expect.poll(() => isAlive(-demo.pid), { timeout: 30_000 }).toBe(false);
    t.expect((await readdir(scratch)).filter((name) => !name.startsWith("tsx-"))).toEqual([]);
    t.expect((await readdir(home)).sort()).toEqual(["kubeconfig", "tmp"]);
  }
  return { demo, expectNothingLeft };
}

/** Signal 0 only asks whether the group has a member. */
function isAlive(group) {
  try {
    return process.kill(group, 0);
  } catch {
    return false;
  }
}

test("the demo shows a plan, drift by field, the repair, a failed rollout and destroy, and leaves nothing", async (t) => {
  const { demo, expectNothingLeft } = await startDemo(t);
  const { exitCode, all } = await demo;
  t.expect(exitCode, all).toBe(0);
  t.expect(all).toContain('"deployment.apps/hello/web"');
  t.expect(all).not.toContain("never-shown-in-a-plan");
  t.expect(all).toContain("nginx:1.25 -> nginx:1.27");
  t.expect(all).toMatch(/replicas: 5 -> 2/);
  t.expect(all.split("== Apply repairs it")[1]).toMatch(/^web +2\/2 .* nginx:1\.27 /m);
  const failure = all.split("== A release crashes")[1];
  t.expect(failure).toMatch(/CrashLoopBackOff.*web: cannot go on.*was rolled back/s);
  t.expect(failure).toMatch(/^web +2\/2 .* nginx:1\.27 /m);
  t.expect(all.split("$ kubectl get namespaces")[1]).not.toContain("hello");
  await expectNothingLeft();
});

test.for(["== Starting", "$ terraform apply"])("Ctrl-C at %j leaves nothing", async (moment, t) => {
  const { demo, expectNothingLeft } = await startDemo(t);
  demo.stdout.on("data", (chunk) => String(chunk).includes(moment) && process.kill(-demo.pid, "SIGINT"));
  const { exitCode, all } = await demo;
  t.expect(exitCode, all).toBe(130);
  t.expect(all).toContain("Interrupted.");
  await expectNothingLeft();
});
