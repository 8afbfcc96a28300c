import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { GENERATED_FOLDERS, referencePages } from "../../scripts/reference/pages.ts";

const docs = join(ROOT, "docs");
const pages = referencePages();

test.for([...pages])("docs/%s is what `npm run docs` writes", ([path, text]) => {
  expect(readFileSync(join(docs, path), "utf8")).toBe(text);
});

test("no page is left of something that the schema has dropped", () => {
  const found = GENERATED_FOLDERS.flatMap((folder) => readdirSync(join(docs, folder)).map((n) => `${folder}/${n}`));
  expect(["index.md", ...found].sort()).toEqual([...pages.keys()].sort());
});

test("an attribute's row has its type and marks, and computed ones stand apart", () => {
  const [settable, readOnly] = pages.get("resources/manifest.md").split("## Read-only attributes");
  expect(settable).toContain("| `content_wo` | `string`, sensitive, write-only |");
  expect(settable).toMatch(/### The `timeouts` block[\s\S]*\| `delete` \| `string` \|/);
  expect(settable).not.toContain("| `manifests` |");
  expect(readOnly).toContain("| `manifests` | `map(string)`, sensitive |");
  expect(pages.get("data-sources/object.md")).toContain("| `kind` | `string`, required |");
});

test("what two blocks share is described once, and named on the other page", () => {
  const chart = pages.get("resources/chart.md");
  expect(chart).toMatch(/^As in \[`k8s_manifest`\]\(manifest.md\): .*`keep`.*`timeouts`\.$/m);
  expect(chart).not.toContain("| `keep` |");
  expect(chart).toContain("| `namespace` | `string` | The release's namespace.");
});
