// Writes the reference pages in docs/ from the schema.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ROOT } from "../paths.ts";
import { GENERATED_FOLDERS, referencePages } from "./pages.ts";

const docs = join(ROOT, "docs");
for (const folder of GENERATED_FOLDERS) await rm(join(docs, folder), { recursive: true, force: true });
for (const [path, text] of referencePages()) {
  await mkdir(dirname(join(docs, path)), { recursive: true });
  await writeFile(join(docs, path), text);
}
