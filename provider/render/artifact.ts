import { chmod, copyFile, mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Problem } from "../diagnostics.ts";
import { type ProgramResult, runProgram } from "../system/program.ts";
import { credentialsFor, type Registry, registryFlags } from "../system/registries.ts";
import { leavesFolder, unpackArchive } from "./archive.ts";
import { outputOf, TIMEOUT_MS } from "./programs.ts";
import type { Reference } from "./reference.ts";

interface Descriptor {
  mediaType: string;
  digest: string;
  annotations?: Record<string, string>;
}

/** An OCI manifest has layers, and an index has manifests. */
interface Listing {
  layers?: Descriptor[];
  manifests?: Descriptor[];
}

const TITLE = "org.opencontainers.image.title";
const UNPACK = "io.deis.oras.content.unpack";
const TAG = "pulled";

/** Pulls an artifact into a new folder under `scratch`. */
export async function pullArtifact(
  reference: Reference,
  scratch: string,
  registries: readonly Registry[],
  signal: AbortSignal,
): Promise<{ dir: string; digest: string }> {
  const label = `oci://${reference.address}`;
  const layout = join(scratch, "layout");
  const dir = join(scratch, "files");
  await mkdir(dir, { recursive: true });
  const access = await registryFlags(label, credentialsFor(label, registries), join(scratch, "registry.json"));
  const result = await copyToLayout(reference, access, layout, signal);
  outputOf(result, `${label}: oras`, "oci:// sources need oras 1.1 or later on PATH: see https://oras.land.");

  const blob = ({ digest }: Descriptor): string => join(layout, "blobs", digest.replace(":", "/"));
  const read = async (path: string): Promise<Listing> => JSON.parse(await readFile(path, "utf8"));
  const { manifests = [] } = await read(join(layout, "index.json"));
  const root = manifests.find(({ annotations }) => annotations?.["org.opencontainers.image.ref.name"] === TAG);
  if (!root) throw new Problem(`${label}: oras pulled nothing`, result.stderr);
  let listing = await read(blob(root));
  while (listing.manifests?.length === 1) listing = await read(blob(listing.manifests[0] as Descriptor));
  if (!listing.layers) {
    throw new Problem(`${label}: not a single artifact`, "It is an index. Name one of its manifests by digest.");
  }
  for (const layer of listing.layers) {
    await placeLayer(layer, blob(layer), dir, listing.layers.length === 1).catch((error: Error) => {
      throw new Problem(`${label}: layer ${layer.digest.slice(0, 19)} cannot be unpacked`, error.message);
    });
  }
  return { dir, digest: root.digest };
}

/** `oras pull` skips layers without a title, such as Flux's and Helm's. `oras cp` fetches and verifies them all. */
async function copyToLayout(
  reference: Reference,
  access: string[],
  layout: string,
  signal: AbortSignal,
): Promise<ProgramResult> {
  const copy = (isPlain: boolean): Promise<ProgramResult> =>
    runProgram(
      "oras",
      [
        "cp",
        ...[...access, `plain-http=${isPlain}`].map((flag) => `--from-${flag}`),
        "--to-oci-layout",
        reference.address,
        `${layout}:${TAG}`,
      ],
      {
        timeoutMs: TIMEOUT_MS,
        signal,
      },
    );
  const result = await copy(false);
  // As with Docker, only a registry on this machine may go without TLS.
  return reference.isLoopback && result.stderr.includes("HTTP response to HTTPS client") ? copy(true) : result;
}

async function placeLayer(layer: Descriptor, blob: string, dir: string, isOnlyLayer: boolean): Promise<void> {
  const title = layer.annotations?.[TITLE];
  if (title && leavesFolder(title)) throw new Error(`The path ${title} leads outside the artifact's folder.`);
  // oras gives every file a tar media type, so for a layer with a title the media type says nothing.
  const isArchive = title
    ? layer.annotations?.[UNPACK] === "true" || (isOnlyLayer && /\.(?:tar|tar\.gz|tgz)$/.test(title))
    : /\btar\b/.test(layer.mediaType);
  if (isArchive) return unpackArchive(blob, dir);
  if (!title) return;
  const path = join(dir, title);
  await mkdir(dirname(path), { recursive: true });
  await copyFile(blob, path);
  // A registry keeps no file modes, and `command` may name this file.
  await chmod(path, 0o700);
}
