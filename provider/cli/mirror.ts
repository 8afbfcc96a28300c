import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { Problem } from "../diagnostics.ts";

export const PLATFORMS = ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"] as const;
const EXECUTABLE = `terraform-provider-k8s_v${version}`;

export type Outcome = "written" | "replaced" | "unchanged";
type Files = Map<string, Buffer>;

/** Writes the built plugin as DIR/SOURCE/VERSION/PLATFORM. Each platform gets the same bytes, so the same checksum. */
export function writeMirror(dir: string, source: string): Outcome {
  const files = readPlugin();
  try {
    const outcomes = PLATFORMS.map((platform) => writePackage(join(dir, source, version, platform), files));
    return outcomes.includes("replaced") ? "replaced" : outcomes.includes("written") ? "written" : "unchanged";
  } catch (error) {
    throw new Problem(`Cannot install into ${dir}`, `${(error as Error).message}\nChoose another folder with --dir.`);
  }
}

function readPlugin(): Files {
  const built = join(__dirname, "plugin");
  return new Map(
    readdirSync(built).map((name) => [name === "launcher.sh" ? EXECUTABLE : name, readFileSync(join(built, name))]),
  );
}

function writePackage(target: string, files: Files): Outcome {
  const existed = existsSync(target);
  if (existed && holdsExactly(target, files)) return "unchanged";
  // Terraform would lock the checksum of a half-written folder. It ignores one whose name is no platform.
  const partial = `${target}_partial_${process.pid}`;
  try {
    mkdirSync(partial, { recursive: true });
    for (const [name, bytes] of files) {
      writeFileSync(join(partial, name), bytes, { mode: name === EXECUTABLE ? 0o755 : 0o644 });
    }
    rmSync(target, { recursive: true, force: true });
    renameSync(partial, target);
  } finally {
    if (existsSync(partial)) rmSync(partial, { recursive: true });
  }
  return existed ? "replaced" : "written";
}

function holdsExactly(folder: string, files: Files): boolean {
  const names = readdirSync(folder);
  return (
    names.length === files.size &&
    names.every((name) => files.get(name)?.equals(readFileSync(join(folder, name)))) &&
    (statSync(join(folder, EXECUTABLE)).mode & 0o100) !== 0
  );
}
