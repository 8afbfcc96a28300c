import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Writable } from "node:stream";
import tmp from "tmp";

// A process that gets SIGKILL cannot clean up, so a shell does it when its standard input closes. Each line that it
// reads lists the process groups that are alive.
const SCRIPT = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
[ ! -e "$1" ] || rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }
`;

/** The path of a unix socket holds about 100 bytes, of which ours take 50. */
const MAX_TMPDIR_BYTES = 50;

const groups = new Set<number>();
let started: { root: string; input: Writable } | undefined;
let paths = 0;

/** A new path in a folder that only this user can enter, and that is removed however this process ends. */
export function scratchPath(name: string): string {
  return join(janitor().root, `${++paths}-${name}`);
}

/** Has a process group killed if this process ends first. Returns a function that ends the watch. */
export function superviseGroup(group: number): () => void {
  const report = (): boolean => janitor().input.write(`${[...groups].join(" ")}\n`);
  groups.add(group);
  report();
  return () => groups.delete(group) && report();
}

function janitor(): { root: string; input: Writable } {
  if (started) return started;
  const parent = Buffer.byteLength(tmpdir()) > MAX_TMPDIR_BYTES ? "/tmp" : tmpdir();
  const root = tmp.dirSync({ tmpdir: parent, template: "tf-k8s-XXXXXX", mode: 0o700, keep: true }).name;
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "janitor", root], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  });
  // Without a shell, the exit handler below still covers every end but SIGKILL.
  shell.on("error", () => {});
  shell.stdin.on("error", () => {});
  shell.unref();
  process.on("exit", () => {
    groups.forEach(killGroup);
    shell.stdin.write("\n");
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });
  started = { root, input: shell.stdin };
  return started;
}

export function killGroup(group: number): void {
  try {
    process.kill(-group, "SIGKILL");
  } catch {
    // It has ended already.
  }
}
