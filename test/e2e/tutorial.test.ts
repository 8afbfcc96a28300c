import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { imageOf } from "../support/objects.ts";
import { flatten } from "../support/terraform.ts";
import { createWorkspace } from "../support/workspace.ts";

// A sh block is run, and a text block is an excerpt of its output. Any other is the file that its paragraph names.
test("the tutorial works from top to bottom", async ({ expect }) => {
  const { dir, env, write, kubectl } = await createWorkspace();
  const page = await readFile(join(ROOT, "docs/guides/tutorial.md"), "utf8");
  const options = {
    cwd: dir,
    env: { ...env, TF_CLI_ARGS: "-no-color", TF_INPUT: "1" },
    extendEnv: false,
    all: true,
    reject: false,
  };
  const deployment = async (name) => JSON.parse(await kubectl("get", "deployment", name, "-n", "tutorial", "-o=json"));
  const images = () => Promise.all(["web", "shop"].map(async (name) => imageOf(await deployment(name))));

  let output = "";
  const pieces = page.split(/^```(\w*)\n/m);
  for (let index = 0; index + 2 < pieces.length; index += 4) {
    const [prose, language, block] = pieces.slice(index);
    if (language === "text") {
      for (const part of block.split("…")) expect(flatten(output)).toContain(flatten(part).trim());
    } else if (language === "sh") {
      if (block.includes("destroy")) expect(await images()).toEqual(["nginx:1.27", "nginx:1.27"]);
      output = "";
      for (const line of block.trim().split("\n")) {
        const { all, exitCode } = await execa("sh", ["-c", line], { ...options, input: "yes\n" });
        expect(exitCode, `${line}\n${all}`).toBe(line.endsWith("# fails") ? 1 : 0);
        output += all;
      }
    } else {
      await write(prose.match(/Write `(.+?)`/)[1], block);
    }
  }
  expect(output).toContain("2 destroyed");
  expect(await kubectl.uid("namespace/tutorial")).toBeUndefined();
});
