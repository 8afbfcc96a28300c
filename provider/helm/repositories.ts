import { Problem } from "../diagnostics.ts";
import { type Helm, HelmError } from "./program.ts";

/** The repositories of `helm repo add`. */
export async function addedRepositories(helm: Helm): Promise<{ name: string; url: string }[]> {
  const listed = await helm.run("helm repo list failed", ["repo", "list", "--output=json"]).catch((error) => {
    // Helm 3 fails if there are none.
    if (!(error instanceof HelmError)) throw error;
  });
  return JSON.parse(listed || "[]") ?? [];
}

export async function urlOfAlias(helm: Helm, { alias, label }: { alias: string; label: string }): Promise<string> {
  const url = (await addedRepositories(helm)).find(({ name }) => name === alias)?.url;
  if (url) return url;
  throw new Problem(
    `The chart ${label} was not found`,
    `There is no such folder, and Helm knows no repository called ${alias}. Set repository to its address. For a folder that this apply writes, start the path with "./".`,
  );
}
