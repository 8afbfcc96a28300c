import { join } from "node:path";
import type { Writable } from "node:stream";
import { execa } from "execa";
import tmp from "tmp";

// A process that gets SIGKILL cannot clean up, so a shell does it when its standard input closes. Each line that it
// reads lists the process groups that are alive.
const SCRIPT = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
[ ! -e "$1" ] || rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }
`;

/** The path of a unix socket holds about 100 bytes, of which ours take 40. */
const MAX_TMPDIR_BYTES = 60;

interface Janitor {
  folder: string;
  input: Writable;
}

const groups = new Set<number>();
let started: Janitor | undefined;
let paths = 0;

/** A new path in a folder that only this user can enter, and that is removed however this process ends. */
export function scratchPath(name: string): string {
  return join(janitor().folder, `${++paths}-${name}`);
}

/** Has a process group killed if this process ends first. Returns a function that ends the watch. */
export function superviseGroup(group: number): () => void {
  const report = (): boolean => janitor().input.write(`${[...groups].join(" ")}\n`);
  groups.add(group);
  report();
  return () => groups.delete(group) && report();
}

export function killGroup(group: number): void {
  try {
    process.kill(-group, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

function janitor(): Janitor {
  if (started) return started;
  const tmpdir = Buffer.byteLength(tmp.tmpdir) > MAX_TMPDIR_BYTES ? "/tmp" : tmp.tmpdir;
  const { name: folder, removeCallback } = tmp.dirSync({ tmpdir, template: "tf-k8s-XXXXXX", unsafeCleanup: true });
  const shell = execa("/bin/sh", ["-c", SCRIPT, "janitor", folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    extendEnv: false,
    // Without a shell, the exit handler still covers every end but SIGKILL.
    reject: false,
  });
  shell.stdin.on("error", () => {});
  shell.unref();
  process.on("exit", () => {
    groups.forEach(killGroup);
    shell.stdin.write("\n");
    removeCallback();
  });
  started = { folder, input: shell.stdin };
  return started;
}
