import { chmod, copyFile, rm } from "node:fs/promises";
import { type BuildOptions, build } from "esbuild";
import { execa } from "execa";
import { buildCdktf } from "./build-cdktf.ts";
import { CLI, ROOT } from "./paths.ts";

process.chdir(ROOT);
await rm("dist", { recursive: true, force: true });
await execa("buf", ["generate"], { cwd: "schema/wire", preferLocal: true, localDir: ROOT });

const bundle: BuildOptions = { bundle: true, platform: "node", target: "node20", format: "cjs", logLevel: "warning" };
await Promise.all([
  build({ ...bundle, entryPoints: ["provider/serve.ts"], outfile: "dist/plugin/provider.cjs", minify: true }),
  build({ ...bundle, entryPoints: ["provider/start.ts"], outfile: "dist/plugin/start.cjs", bundle: false }),
  build({
    ...bundle,
    entryPoints: ["provider/main.ts"],
    outfile: CLI,
    alias: { prettier: "./schema/types/no-prettier.ts" },
    banner: { js: "#!/usr/bin/env node" },
  }),
]);
await copyFile("provider/cli/launcher.sh", "dist/plugin/launcher.sh");
await chmod(CLI, 0o755);
await buildCdktf();
