import { chmod, copyFile, rm, writeFile } from "node:fs/promises";
import { type BuildOptions, build } from "esbuild";
import { execa } from "execa";
import { buildCdktf } from "./build-cdktf.ts";
import { noticesFor } from "./notices.ts";
import { CLI, NOTICES, PLUGIN_BUNDLE, ROOT } from "./paths.ts";

/** For entry points, which a Node that is too old must parse in order to say so. */
const ANY_NODE = "node10.4";

process.chdir(ROOT);
await rm("dist", { recursive: true, force: true });
await execa("buf", ["generate"], { cwd: "schema/wire", preferLocal: true, localDir: ROOT });

const bundle = {
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  logLevel: "warning",
  metafile: true,
  // grpc-js loads it only to serve channelz and load reports, which the plugin does not.
  external: ["@grpc/proto-loader"],
} satisfies BuildOptions;

const [plugin, cli] = await Promise.all([
  build({
    ...bundle,
    entryPoints: ["provider/serve.ts"],
    outfile: PLUGIN_BUNDLE,
    minify: true,
    // The release executable cannot call import().
    supported: { "dynamic-import": false },
  }),
  build({
    ...bundle,
    entryPoints: ["provider/main.ts"],
    outfile: CLI,
    alias: { prettier: "./schema/types/no-prettier.ts" },
    banner: { js: "#!/usr/bin/env node" },
    target: ANY_NODE,
  }),
]);
await build({ ...bundle, entryPoints: ["provider/start.ts"], outfile: "dist/plugin/start.cjs", target: ANY_NODE });
await copyFile("provider/cli/launcher.sh", "dist/plugin/launcher.sh");
await copyFile("LICENSE", "dist/plugin/LICENSE");
await writeFile(`dist/plugin/${NOTICES}`, await noticesFor(plugin.metafile));
await writeFile(`dist/${NOTICES}`, await noticesFor(plugin.metafile, cli.metafile));
await chmod(CLI, 0o755);
await buildCdktf();
