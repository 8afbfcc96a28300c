import { rm, writeFile } from "node:fs/promises";
import { CodeMaker } from "codemaker";
import { build } from "esbuild";
import ts from "typescript";
import { version } from "../package.json";
import { providerSchemaJson } from "../schema/cdktf/provider-schema.ts";
import { DEFAULT_SOURCE } from "../schema/index.ts";

const ENTRY = "schema/cdktf/index.ts";
const GENERATED = "schema/cdktf/generated";
const OUT = "dist/cdktf";

/** Builds `terraform-provider-k8s/cdktf`. Paths are from the project's root. */
export async function buildCdktf(): Promise<void> {
  await generateBindings();
  // CommonJS, as cdktf is, so that both `require` and `import` load it.
  await build({
    entryPoints: [ENTRY],
    outfile: `${OUT}/index.js`,
    bundle: true,
    packages: "external",
    platform: "node",
    target: "node20",
    format: "cjs",
    logLevel: "error",
  });
  await writeFile(`${OUT}/package.json`, '{ "type": "commonjs" }\n');
  emitDeclarations();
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

function emitDeclarations(): void {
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
    outDir: OUT,
  });
  const { diagnostics } = program.emit(undefined, (path, text) => ts.sys.writeFile(path, withoutLinks(text)));
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
}

/** The generator links to pages of a registry, and this provider is in none. */
function withoutLinks(text: string): string {
  return text.replace(/^ *\*\n.*Docs at Terraform Registry.*\n/gm, "").replace(/\{@link https:\S+ ([^}]+)\}/g, "$1");
}
