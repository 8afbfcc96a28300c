// Takes examples/basic through its life on a control plane of its own, then removes everything.
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { startControlPlane } from "./control-plane.ts";
import { ROOT } from "./paths.ts";
import { createSandbox } from "./sandbox.ts";
import { runScript, scratchFolder } from "./script.ts";
import { tool } from "./tools.ts";

/** Not the whole folder: it may hold the state of a run against the user's own cluster. */
const EXAMPLE_FILES = ["main.tf", "hello.yaml"];
const SHOW_DEPLOYMENT = "kubectl -n hello get deployment web -o wide";
/** The stand-in node lets a container with this tag crash. */
const BROKEN_RELEASE = `resource "k8s_manifest" "hello" {
  content    = replace(file("hello.yaml"), "nginx:1.27", "nginx:1.28-crash")
  fail_after = "2s"
  rollback   = true
}
`;

/** A command, one with the exit code that it ends with in place of 0, or a file to write. */
type Action = string | [command: string, exitCode: number] | { file: string; text: string };

const STEPS: [title: string, ...actions: Action[]][] = [
  ["Plan: every field is shown, and the Secret's value is masked", "terraform plan -out=create.tfplan"],
  ["Apply", "terraform apply create.tfplan", SHOW_DEPLOYMENT],
  ["Plan again: the server's defaults are no change", "terraform plan -detailed-exitcode"],
  [
    "Someone changes the cluster by hand",
    "kubectl -n hello set image deployment/web web=nginx:1.25",
    "kubectl -n hello scale deployment/web --replicas=5",
  ],
  ["The plan reveals it, field by field", ["terraform plan -detailed-exitcode -out=repair.tfplan", 2]],
  ["Apply repairs it", "terraform apply repair.tfplan", SHOW_DEPLOYMENT],
  [
    "A release crashes: the apply says why, and rolls back",
    { file: "release_override.tf", text: BROKEN_RELEASE },
    ["terraform apply -auto-approve", 1],
    SHOW_DEPLOYMENT,
  ],
  ["Destroy", "terraform destroy -auto-approve", "kubectl get namespaces"],
];

const hasColours = process.stdout.isTTY && process.stdout.hasColors();

function heading(text: string): void {
  console.log(hasColours ? `\n\x1b[1;36m== ${text}\x1b[0m` : `\n== ${text}`);
}

await runScript(async ({ signal, defer }) => {
  heading("Starting etcd, kube-apiserver, the controller manager and a stand-in node on loopback");
  const home = await scratchFolder("k8s-demo-", defer);
  const controlPlane = await startControlPlane([], signal, { rollsOut: true });
  defer(() => controlPlane.stop().then(() => heading("Stopped the control plane")));

  heading("Installing the provider into a scratch mirror");
  const cwd = join(home, "basic");
  await mkdir(cwd);
  for (const file of EXAMPLE_FILES) await copyFile(join(ROOT, "examples/basic", file), join(cwd, file));
  const env = {
    ...(await createSandbox(home)),
    KUBECONFIG: controlPlane.access.kubeconfig,
    TF_CLI_ARGS: hasColours ? "" : "-no-color",
  };
  // Ctrl-C reaches Terraform itself, and a second interrupt would make it warn of data loss. So the signal to cancel is
  // a harmless one, which execa follows with SIGKILL after five seconds.
  const run = execa({ cwd, env, extendEnv: false, cancelSignal: signal, killSignal: "SIGCONT" });
  await run(tool("terraform"), ["init"]);

  for (const [title, ...actions] of STEPS) {
    heading(title);
    for (const action of actions) {
      if (typeof action === "object" && "file" in action) {
        console.log(`\n$ cat ${action.file}\n${action.text.trimEnd()}`);
        await writeFile(join(cwd, action.file), action.text);
        continue;
      }
      const [line, expected] = typeof action === "string" ? [action, 0] : action;
      const [program = "", ...args] = line.split(" ");
      signal.throwIfAborted();
      console.log(`\n$ ${line}`);
      const { exitCode } = await run(tool(program), args, { stdio: ["ignore", "inherit", "inherit"], reject: false });
      if (exitCode !== expected) throw new Error(`\`${line}\` ended with code ${exitCode}, not ${expected}.`);
    }
  }
});
