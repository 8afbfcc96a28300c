import { rm, writeFile } from "node:fs/promises";
import { dirname, relative } from "node:path";
import { CodeMaker } from "codemaker";
import { build } from "esbuild";
import ts from "typescript";
import { version } from "../package.json";
import { providerSchemaJson } from "../schema/cdktf/provider-schema.ts";
import { DEFAULT_SOURCE } from "../schema/index.ts";

const ENTRY = "schema/cdktf/index.ts";
const GENERATED = "schema/cdktf/generated";
/** CDK Terrain is a fork of CDKTF with the same interface, so its bindings differ only in what they import. */
const LIBRARIES = ["cdktf", "cdktn"];

/** Builds `terraform-provider-k8s/cdktf` and `terraform-provider-k8s/cdktn`. Paths are from the project's root. */
export async function buildCdktf(): Promise<void> {
  await generateBindings();
  const declarations = emitDeclarations();
  for (const library of LIBRARIES) {
    await bundleFor(library);
    for (const [path, text] of declarations) {
      ts.sys.writeFile(`dist/${library}/${path}`, text.replace(/ from ["']cdktf["']/g, ` from "${library}"`));
    }
  }
}

async function bundleFor(library: string): Promise<void> {
  // CommonJS, as cdktf is, so that both `require` and `import` load it.
  await build({
    entryPoints: [ENTRY],
    outfile: `dist/${library}/index.js`,
    alias: { cdktf: library },
    bundle: true,
    packages: "external",
    platform: "node",
    target: "node20",
    format: "cjs",
    logLevel: "error",
  });
  await writeFile(`dist/${library}/package.json`, '{ "type": "commonjs" }\n');
}

async function generateBindings(): Promise<void> {
  // As it loads, the generator runs `terraform version` and may send telemetry. The build wants neither.
  Object.assign(process.env, { TERRAFORM_BINARY_NAME: "true", CHECKPOINT_DISABLE: "1" });
  // The package's index fails to load without jsii, which only bindings for other languages need.
  const { TerraformProviderGenerator } = await import(
    "@cdktf/provider-generator/lib/get/generator/provider-generator.js"
  );
  const code = new CodeMaker();
  const generator = new TerraformProviderGenerator(code, {
    provider_schemas: { [DEFAULT_SOURCE]: providerSchemaJson() as never },
    provider_versions: { [DEFAULT_SOURCE]: version },
  });
  // The generator reads only these fields of its target, whose class it does not export.
  generator.generate({ name: "k8s", source: DEFAULT_SOURCE, version } as never);
  await rm(GENERATED, { recursive: true, force: true });
  await code.save(GENERATED);
}

/** The text of each declaration file, by its path from the entry's folder. */
function emitDeclarations(): Map<string, string> {
  const program = ts.createProgram([ENTRY], {
    declaration: true,
    emitDeclarationOnly: true,
    // `npm run typecheck` checks them.
    noCheck: true,
    strict: true,
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.Preserve,
    lib: ["lib.es2022.d.ts"],
    types: [],
  });
  const files = new Map<string, string>();
  const { diagnostics } = program.emit(undefined, (path, text) =>
    files.set(relative(dirname(ENTRY), path), withoutLinks(text)),
  );
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
  return files;
}

/** The generator links to registry pages for the local address, which has none. */
function withoutLinks(text: string): string {
  return text.replace(/^ *\*\n.*Docs at Terraform Registry.*\n/gm, "").replace(/\{@link https:\S+ ([^}]+)\}/g, "$1");
}
