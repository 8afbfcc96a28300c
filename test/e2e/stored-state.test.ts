import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "vitest";
import { createWorkspace } from "../support/workspace.ts";

// Never regenerate these files. A release that changes the format adds a folder beside them.
test("opens a stored v2 state of all three resources, with its marks and its release", async ({ expect }) => {
  const { dir, configure, write, terraform, kubectl } = await createWorkspace();
  const inNamespace = ["-n", "state-v2"];
  await cp(new URL("../fixtures/state/v2", import.meta.url), dir, { recursive: true });
  await configure("");
  const cluster = await readFile(join(dir, "cluster.json"), "utf8");
  await kubectl.run(["create", "-f", "-", ...inNamespace], { input: cluster });
  // A patch knows its target by uid. The other objects are known by their marks, as after a restore from a backup.
  const { uid, annotations } = JSON.parse(cluster).items.find(({ metadata }) => metadata.name === "theirs").metadata;
  const current = (await kubectl.get("configmap/theirs", ...inNamespace)).metadata.uid;
  const marks = Object.entries(annotations).map(([name, value]) => `${name}=${value.replace(uid, current)}`);
  await kubectl("annotate", "--overwrite", "configmap/theirs", ...marks, ...inNamespace);
  await write("terraform.tfstate", (await readFile(join(dir, "state.json"), "utf8")).replaceAll(uid, current));
  expect(await terraform.emptyPlan()).not.toContain("Warning");

  await terraform.destroy();
  expect(await kubectl.names("configmaps,secrets", ...inNamespace)).toEqual(["configmap/farewell", "configmap/theirs"]);
  expect((await kubectl.get("configmap/theirs", ...inNamespace)).data).toEqual({ key: "earlier" });
});
