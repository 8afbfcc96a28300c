import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Writable } from "node:stream";

// A process that gets SIGKILL cannot clean up, so a shell does it when its standard input closes. Each line that it
// reads lists the process groups that are alive.
const SCRIPT = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
[ ! -e "$1" ] || rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }
`;

/** The path of a unix socket holds about 100 bytes, of which ours take 50. */
const MAX_TMPDIR_BYTES = 50;

/** Most processes of the provider end sooner, and hold nothing but their socket. */
const SHELL_AFTER_MS = 1000;

const groups = new Set<number>();
let root: string | undefined;
let shellInput: Writable | undefined;
let paths = 0;

/** A new path in a folder that only this user can enter, and that is removed however this process ends. */
export function scratchPath(name: string): string {
  janitor();
  return join(privateFolder(), `${++paths}-${name}`);
}

/** As `scratchPath`, but quicker: SIGKILL in the first moments may leave the socket behind. */
export function pluginSocketPath(): string {
  setTimeout(janitor, SHELL_AFTER_MS).unref();
  return join(privateFolder(), "plugin.sock");
}

/** Has a process group killed if this process ends first. Returns a function that ends the watch. */
export function superviseGroup(group: number): () => void {
  const report = (): boolean => janitor().write(`${[...groups].join(" ")}\n`);
  groups.add(group);
  report();
  return () => groups.delete(group) && report();
}

function privateFolder(): string {
  if (root) return root;
  const parent = resolve(tmpdir());
  const folder = mkdtempSync(join(Buffer.byteLength(parent) > MAX_TMPDIR_BYTES ? "/tmp" : parent, "tf-k8s-"));
  process.on("exit", () => {
    groups.forEach(killGroup);
    shellInput?.write("\n");
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  root = folder;
  return folder;
}

function janitor(): Writable {
  if (shellInput) return shellInput;
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "janitor", privateFolder()], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  });
  // Without a shell, the exit handler still covers every end but SIGKILL.
  shell.on("error", () => {});
  shell.stdin.on("error", () => {});
  shell.unref();
  shellInput = shell.stdin;
  return shellInput;
}

export function killGroup(group: number): void {
  try {
    process.kill(-group, "SIGKILL");
  } catch {
    // It has ended already.
  }
}
