import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { namingSource, Problem } from "../diagnostics.ts";
import { type JsonObject, listAt, textAt } from "../kube/object/json.ts";
import { addressOf, isExactVersion, type RemoteAddress } from "./address.ts";
import { type Files, readArchive, SizeBudget, withSubchartsUnpacked } from "./archive.ts";
import { type Chart, filesInFolder, hashFiles, isFolder, readChart } from "./chart.ts";
import { dependenciesIn, lockIn, metadataIn, subchartsIn } from "./contents.ts";

type Pull = (source: RemoteAddress, version: string | null) => Promise<Chart>;

/** A dependency that charts/ lacks. */
type Dependency = { path: string } | { source: RemoteAddress; version: string | null };

/** The chart at a path. What `helm dependency build` would write into a folder is added in memory. */
export async function loadLocalChart(path: string, pull: Pull, parents: readonly string[] = []): Promise<Chart> {
  const chart = readChart(path);
  if (!isFolder(path)) return chart;
  const lineage = descend(parents, path);
  const subcharts = await Promise.all(
    missingDependencies(chart.files, path).map((one) =>
      "path" in one ? loadLocalChart(one.path, pull, lineage) : pull(one.source, one.version),
    ),
  );
  const added = subcharts.flatMap(({ name, version, files }) =>
    [...files].map(([inner, data]) => [`charts/${encodeURIComponent(`${name}-${version}`)}/${inner}`, data] as const),
  );
  const files = new Map([...chart.files, ...added]);
  new SizeBudget(path).spend([...files.values()].reduce((sum, { length }) => sum + length, 0));
  return { ...chart, files };
}

/** Changes when a file that Helm would read does, be it that of a `file://` dependency. */
export function digestOfLocalChart(path: string, parents: readonly string[] = []): string {
  const hash = createHash("sha256");
  if (!isFolder(path)) return hashFiles(hash, new Map([["", readArchive(path, path)]])).digest("hex");
  const budget = new SizeBudget(path);
  const files = filesInFolder(path, budget);
  hashFiles(hash, files);
  // Every plan asks, so subcharts are unpacked only if that may matter.
  if (["Chart.yaml", "requirements.yaml"].some((name) => files.get(name)?.includes("file://"))) {
    for (const one of missingDependencies(withSubchartsUnpacked(files, budget), path)) {
      if ("path" in one) hash.update(digestOfLocalChart(one.path, descend(parents, path)));
    }
  }
  return hash.digest("hex");
}

function missingDependencies(files: Files, folder: string): Dependency[] {
  return namingSource(folder, () => {
    const present = new Set(subchartsIn(files).map((subchart) => textAt(metadataIn(subchart), "name")));
    const locks = listAt(lockIn(files), "dependencies");
    return dependenciesIn(files).flatMap((entry, index): Dependency | [] => {
      const [name = "", repository] = [textAt(entry, "name"), textAt(entry, "repository")];
      // Without a repository, Helm says that it is missing.
      if (present.has(name) || !repository) return [];
      if (repository.startsWith("file://")) return { path: resolve(folder, repository.slice("file://".length)) };
      const alias = /^(?:@|alias:)(.+)/.exec(repository)?.[1];
      const source = alias
        ? { type: "alias" as const, alias, name, label: `${alias}/${name}` }
        : addressOf(name, repository);
      if (source.type === "local") {
        throw new Problem(
          `the repository of the dependency ${name} is invalid`,
          "Expected https://, oci://, file:// or @ALIAS.",
        );
      }
      // One chart may be listed twice, in two versions.
      const lock = [locks[index], ...locks].find((one) => textAt(one, "name") === name);
      return { source, version: versionOf(entry, textAt(lock, "version")) };
    });
  });
}

function versionOf(entry: JsonObject, locked: string | undefined): string | null {
  const wanted = textAt(entry, "version") ?? null;
  if (locked === undefined || wanted === null) return locked ?? wanted;
  // Helm finds a version that meets both, unless the lock is out of date.
  if (!isExactVersion(wanted))
    return wanted
      .split("||")
      .map((range) => `${range.trim()}, ${locked}`)
      .join(" || ");
  if (wanted.replace(/^v/, "") === locked.replace(/^v/, "")) return wanted;
  throw new Problem(
    "Chart.lock is out of date",
    `It has ${entry.name} ${locked}, and Chart.yaml wants ${wanted}. Run \`helm dependency update\`.`,
  );
}

function descend(parents: readonly string[], path: string): string[] {
  const real = realpathSync(path);
  if (parents.includes(real))
    throw new Problem(`The chart ${path} depends on itself`, "Check its file:// dependencies.");
  return [...parents, real];
}
