import type { Hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { namingSource, Problem } from "../diagnostics.ts";
import { textAt } from "../kube/object/json.ts";
import { type Files, filesInArchive, readArchive, SizeBudget, withSubchartsUnpacked } from "./archive.ts";
import { metadataIn } from "./contents.ts";
import { ignoredBy } from "./helmignore.ts";

export interface Chart {
  name: string;
  version: string;
  appVersion: string;
  files: Files;
}

/** What Terraform and git write beside a chart changes all the time, and is no part of it. */
const NEVER_READ = /^(?:\.git|\.terraform.*|terraform\.tfstate.*)$/;

/** The chart in a folder or an archive. */
export function readChart(path: string): Chart {
  if (!isFolder(path)) return unpackChart(readArchive(path, path), path);
  const budget = new SizeBudget(path);
  return chartOf(filesInFolder(path, budget), path, budget);
}

export function unpackChart(archive: Buffer, label: string): Chart {
  const budget = new SizeBudget(label);
  return chartOf(filesInArchive(archive, label, budget), label, budget);
}

/** Whether there is neither an archive nor a folder with a Chart.yaml. */
export function isMissing(path: string): boolean {
  return !existsSync(path) || (isFolder(path) && !existsSync(join(path, "Chart.yaml")));
}

export function isFolder(path: string): boolean {
  if (existsSync(path)) return statSync(path).isDirectory();
  throw new Problem(
    `The chart ${path} was not found`,
    "There is no such folder or archive. For a chart in a repository, set repository to its https:// or oci:// address.",
  );
}

export function hashFiles(hash: Hash, files: Files): Hash {
  for (const [path, data] of files) hash.update(`${path}\0${data.length}\0`).update(data);
  return hash;
}

export function isNeverRead(name: string): boolean {
  return NEVER_READ.test(name);
}

/** Whether Helm runs the file as a template, in the chart or in a subchart. */
export function isTemplate(path: string): boolean {
  return /^(?:charts\/[^/]+\/)*templates\//.test(path);
}

/** Those that Helm would read. Packed subcharts stay packed. */
export function filesInFolder(root: string, budget: SizeBudget): Files {
  const files = new Map<string, Buffer>();
  const names = readdirSync(root);
  // It is no chart, and may be a large folder that was named by mistake.
  if (!names.includes("Chart.yaml")) return files;
  const isIgnored = ignoredBy(names.includes(".helmignore") ? readFileSync(join(root, ".helmignore"), "utf8") : "");
  const visit = (folder: string): void => {
    for (const name of readdirSync(join(root, folder)).sort()) {
      const path = posix.join(folder, name);
      const status = statSync(join(root, path), { throwIfNoEntry: false });
      if (!status || isNeverRead(name) || isIgnored(path, status.isDirectory())) continue;
      if (status.isDirectory()) visit(path);
      if (!status.isFile()) continue;
      budget.spend(status.size);
      files.set(path, readFileSync(join(root, path)));
    }
  };
  visit("");
  return files;
}

function chartOf(found: Files, label: string, budget: SizeBudget): Chart {
  const files = withSubchartsUnpacked(found, budget);
  if (!files.has("Chart.yaml")) throw new Problem(`${label} is not a chart`, "It has no Chart.yaml.");
  const metadata = namingSource(label, () => metadataIn(files));
  const field = (name: string): string => textAt(metadata, name) ?? "";
  return { name: field("name"), version: field("version"), appVersion: field("appVersion"), files };
}
