import { readdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { KubeObject } from "../kube/object/identity.ts";
import type { Json } from "../kube/object/json.ts";
import { formatObjects } from "../kube/parse/objects.ts";
import { scratchPath } from "../system/janitor.ts";
import { pullArtifact } from "./artifact.ts";
import { renderCommand } from "./command.ts";
import { renderDirectory, type Tools } from "./directory.ts";
import { isDirectory, KUSTOMIZATION_NAMES, readText } from "./files.ts";
import { readOutput } from "./output.ts";
import { parseReference } from "./reference.ts";

export interface RenderRequest {
  source: string;
  command: string[] | null;
  values: Json;
}

export interface Rendered {
  /** A YAML stream with one document per object. */
  content: string;
  /** Of an OCI artifact. */
  digest: string | null;
}

export async function render(request: RenderRequest, tools: Tools): Promise<Rendered> {
  const reference = parseReference(request.source);
  if (!reference) return { content: formatObjects(await renderPath(request, tools)), digest: null };
  const scratch = scratchPath("artifact");
  try {
    const { dir, digest } = await pullArtifact(reference, scratch, tools.registries?.() ?? [], tools.signal);
    const objects = request.command
      ? await renderCommand(request.command, request.values, dir, tools.signal)
      : await renderDirectory(await enterLoneFolders(dir), request.source, tools);
    return { content: formatObjects(objects), digest };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function renderPath({ source, command, values }: RenderRequest, tools: Tools): Promise<KubeObject[]> {
  const isFile = !(await isDirectory(source));
  const dir = isFile ? dirname(source) : source;
  if (command) return renderCommand(command, values, dir, tools.signal);
  if (isFile && !KUSTOMIZATION_NAMES.includes(basename(source))) return readOutput(await readText(source), source);
  return renderDirectory(dir, dir, tools);
}

/** `oras push REFERENCE deploy/base` keeps those folders around the files. */
async function enterLoneFolders(dir: string): Promise<string> {
  const [entry, ...others] = await readdir(dir, { withFileTypes: true });
  return entry?.isDirectory() && others.length === 0 ? enterLoneFolders(join(dir, entry.name)) : dir;
}
