import { chmodSync, cpSync, renameSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { DEFAULT_SOURCE } from "../../schema/index.ts";

export function install(dir: string): void {
  for (const platform of ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"]) {
    const target = join(dir, DEFAULT_SOURCE, version, platform);
    const executable = join(target, `terraform-provider-k8s_v${version}`);
    cpSync(join(__dirname, "plugin"), target, { recursive: true });
    renameSync(join(target, "launcher.sh"), executable);
    chmodSync(executable, 0o755);
  }
}
