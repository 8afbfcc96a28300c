import { chmod, cp, readdir, readFile, stat, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { engines } from "../../package.json";
import { PLUGIN_BUNDLE } from "../../scripts/paths.ts";
import { createHome } from "../support/home.ts";

const PRINT_WORD = 'if (process.env.LAZY) require("os"); require("fs"); console.log("first")';

/** The built launcher and start.cjs, around a small program in the bundle's place. */
async function createPlugin(t, program = PRINT_WORD) {
  const { home, env, write } = await createHome(t);
  await cp(dirname(PLUGIN_BUNDLE), join(home, "plugin"), { recursive: true });
  const setProgram = (text) => write("plugin/provider.cjs", text);
  await setProgram(program);
  const folder = join(home, "cache/terraform-provider-k8s/bytecode");
  const launch = execa({ env: { ...env, XDG_CACHE_HOME: join(home, "cache") }, extendEnv: false, all: true });
  return {
    home,
    folder,
    setProgram,
    run: async (env = {}) => (await launch("/bin/sh", [join(home, "plugin/launcher.sh")], { env })).all,
    cacheFile: async () => join(folder, (await readdir(folder))[0]),
    /** V8 takes cached code for any source of the same length, so from now on "first" means that the cache was used. */
    changeWord: () => setProgram(PRINT_WORD.replace("first", "other")),
  };
}

test("a second start runs the code that the first compiled, and leaves the plugin's folder alone", async (t) => {
  const { run, changeWord, folder, home } = await createPlugin(t);
  t.expect(await run()).toBe("first");
  await changeWord();
  t.expect(await run()).toBe("first");
  t.expect((await stat(folder)).mode & 0o777).toBe(0o700);
  t.expect(await readdir(join(home, "plugin"))).toEqual(await readdir(dirname(PLUGIN_BUNDLE)));
});

test("the cache is written again only by a process that loaded more", async (t) => {
  const { run, cacheFile } = await createPlugin(t);
  const inodeAfter = async (env) => run(env).then(async () => (await stat(await cacheFile())).ino);
  const first = await inodeAfter({});
  t.expect(await inodeAfter({})).toBe(first);
  const second = await inodeAfter({ LAZY: "1" });
  t.expect(second).not.toBe(first);
  t.expect(await inodeAfter({})).toBe(second);
});

test.for([
  ["empty", () => ""],
  ["cut short", (bytes) => bytes.subarray(0, 100)],
  ["overwritten in the middle", (bytes) => bytes.fill(0xff, 120, 200)],
])("a cache that is %s is ignored and replaced", async ([, damage], t) => {
  const { run, changeWord, setProgram, cacheFile } = await createPlugin(t);
  await run();
  await writeFile(await cacheFile(), damage(await readFile(await cacheFile())));
  await changeWord();
  t.expect(await run()).toBe("other");
  await setProgram(PRINT_WORD);
  t.expect(await run()).toBe("other");
});

test("a cache folder that others can write is not used", async (t) => {
  const { run, changeWord, folder } = await createPlugin(t);
  await run();
  await changeWord();
  await chmod(folder, 0o777);
  t.expect(await run()).toBe("other");
});

test("it starts silently where no cache folder can be made", async (t) => {
  const { run, home } = await createPlugin(t);
  t.expect(await run({ XDG_CACHE_HOME: join(home, "plugin/start.cjs") })).toBe("first");
});

test("caches of long ago are removed", async (t) => {
  const { run, folder } = await createPlugin(t);
  await run();
  const current = await readdir(folder);
  await writeFile(join(folder, "old"), "");
  await utimes(join(folder, "old"), 0, 0);
  await run({ LAZY: "1" });
  t.expect(await readdir(folder)).toEqual(current);
});

test.for([[{}], [{ NODE_EXTRA_CA_CERTS: "/no such/extra.pem", SSL_CERT_FILE: "/no such/roots.pem" }]])(
  "child programs get the user's certificate settings, %j, which Node itself does not read",
  async ([settings], t) => {
    const { run } = await createPlugin(t, 'require("child_process").execSync("env", { stdio: "inherit" })');
    // Node would add a warning that names the missing file.
    const lines = (await run(settings)).split("\n").filter((line) => /CERT|pem/.test(line));
    t.expect(lines.sort()).toEqual(Object.entries(settings).map((pair) => pair.join("=")));
  },
);

test("without Node, the launcher names the version that package.json asks for", async (t) => {
  const { run, home } = await createPlugin(t);
  await t.expect(run({ PATH: home })).rejects.toThrow(`needs Node.js ${engines.node.replace(">=", "")} or later`);
});
