import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import Ajv from "ajv";
import ts from "typescript";
import { ROOT } from "../../scripts/paths.ts";

const OPTIONS = {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.NodeNext,
  lib: ["lib.es2022.d.ts"],
  typeRoots: [join(ROOT, "node_modules/@types")],
};

/** What `tsc --strict` reports for some files and their imports, as "file: message". */
export function typeErrors(dir, names, types = []) {
  const program = ts.createProgram(
    names.map((name) => join(dir, name)),
    { ...OPTIONS, types },
  );
  return ts
    .getPreEmitDiagnostics(program)
    .map(
      ({ file, messageText }) =>
        `${relative(dir, file?.fileName ?? dir)}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
}

/** What an editor offers at the "|" in `source`, a file in `dir`. */
export function completions(dir, source) {
  const path = join(dir, "editing.ts");
  const read = (name) => (name === path ? source.replace("|", "") : ts.sys.readFile(name));
  const service = ts.createLanguageService({
    getScriptFileNames: () => [path],
    getScriptVersion: () => "1",
    getScriptSnapshot: (name) => ts.ScriptSnapshot.fromString(read(name) ?? ""),
    getCurrentDirectory: () => dir,
    getCompilationSettings: () => ({ ...OPTIONS, types: [] }),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
    fileExists: ts.sys.fileExists,
    readFile: read,
  });
  return service.getCompletionsAtPosition(path, source.indexOf("|"), {})?.entries.map(({ name }) => name);
}

/** A function from an object to what Ajv finds wrong with it, by the index that `types --out dir` wrote. */
export function createValidator(dir) {
  const root = join(dir, "schemas");
  const ajv = new Ajv({ allErrors: true, strictTypes: false, inlineRefs: false, code: { optimize: false } });
  for (const name of readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".json"))) {
    ajv.addSchema(JSON.parse(readFileSync(join(root, name), "utf8")), pathToFileURL(join(root, name)).href);
  }
  const validate = ajv.getSchema(pathToFileURL(join(root, "index.json")).href);
  return (object) =>
    (validate(object) ? [] : validate.errors)
      .filter(({ keyword }) => keyword !== "if")
      .map(({ instancePath, message, params }) =>
        `${instancePath} ${message} ${params.additionalProperty ?? ""}`.trim(),
      );
}
