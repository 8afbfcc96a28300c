import { readdir, realpath } from "node:fs/promises";
import { isAbsolute, join, relative } from "node:path";
import { extract, list } from "tar";

const MAX_UNPACKED_BYTES = 1024 ** 3;

export function leavesFolder(path: string): boolean {
  return isAbsolute(path) || path.split("/").includes("..");
}

/** Unpacks a tar archive, gzipped or not. Throws if a path or a link in it leads out of `dir`. */
export async function unpackArchive(file: string, dir: string): Promise<void> {
  const paths: string[] = [];
  let bytes = 0;
  await list({
    file,
    strict: true,
    onReadEntry(entry) {
      paths.push(entry.path);
      bytes += entry.size;
    },
  });
  const outside = paths.find(leavesFolder);
  if (outside) throw new Error(`The path ${outside} leads outside the artifact's folder.`);
  if (bytes > MAX_UNPACKED_BYTES) throw new Error("It unpacks to more than the limit of 1 GB.");
  // tar refuses to write through a link. Synchronous, so that no write is under way when it throws.
  extract({ file, cwd: dir, strict: true, preserveOwner: false, sync: true });
  const root = await realpath(dir);
  await checkLinks(root, root);
}

/** A link out of the folder would let an artifact read this machine's files, or a later layer write to them. */
async function checkLinks(dir: string, root: string): Promise<void> {
  for (const entry of await readdir(dir, { withFileTypes: true })) {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) await checkLinks(path, root);
    if (!entry.isSymbolicLink()) continue;
    const target = await realpath(path).catch(() => undefined);
    if (target === undefined || leavesFolder(relative(root, target))) {
      throw new Error(`The link ${relative(root, path)} leads to nothing inside the artifact's folder.`);
    }
  }
}
