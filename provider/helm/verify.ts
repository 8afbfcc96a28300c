import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Problem } from "../diagnostics.ts";
import { isFolder } from "./chart.ts";
import type { Helm } from "./program.ts";

export interface Verification {
  /** Null for Helm's default. */
  keyring: string | null;
}

/** Checks an archive against the provenance file that lies beside it. */
export async function verifyArchive(helm: Helm, path: string, label: string, { keyring }: Verification): Promise<void> {
  const summary = `The chart ${label} cannot be verified`;
  if (isFolder(path)) throw new Problem(summary, "Only an archive has a signature, and this is a folder.");
  if (!existsSync(`${path}.prov`))
    throw new Problem(summary, "It has no provenance file, which `helm package --sign` writes.");
  const args = ["verify", ...(keyring ? [`--keyring=${keyring}`] : []), resolve(path)];
  await helm.run(summary, args);
}
