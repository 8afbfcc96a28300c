import { readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import { gunzipSync } from "node:zlib";
import { Parser } from "tar";
import { Problem } from "../diagnostics.ts";

/** By path within the chart. */
export type Files = ReadonlyMap<string, Buffer>;

/** Helm's own limit. */
const MAX_BYTES = 100 * 1024 * 1024;
/** An archive can hold itself. */
const DEEPEST_SUBCHART = 20;
const PACKED_SUBCHART = /^(?:charts\/[^/]+\/)*charts\/[^/_.][^/]*\.tgz$/;
/** gzip and zstd, which the parser would inflate without a bound. */
const COMPRESSED = /^(?:1f8b|28b52ffd)/;

/** What is left of the limit on one chart with all of its subcharts. */
export class SizeBudget {
  left = MAX_BYTES;

  constructor(private readonly label: string) {}

  spend(bytes: number): void {
    this.left -= bytes;
    if (this.left >= 0) return;
    throw new Problem(`The chart ${this.label} is too large`, "With its subcharts, it unpacks to more than 100 MB.");
  }
}

export function readArchive(path: string, label: string): Buffer {
  new SizeBudget(label).spend(statSync(path).size);
  return readFileSync(path);
}

export function filesInArchive(archive: Buffer, label: string, budget: SizeBudget): Files {
  const refuse = (cause: string): never => {
    throw new Problem(`${label} is not a chart archive`, cause);
  };
  let tar = archive;
  try {
    if (COMPRESSED.test(tar.toString("hex", 0, 4))) tar = gunzipSync(archive, { maxOutputLength: budget.left + 1 });
  } catch (error) {
    if (error instanceof RangeError) budget.spend(Number.POSITIVE_INFINITY);
    refuse((error as Error).message);
  }
  budget.spend(tar.length);
  if (COMPRESSED.test(tar.toString("hex", 0, 4))) refuse("It is compressed twice.");

  const files = new Map<string, Buffer>();
  const parser = new Parser({
    strict: true,
    onReadEntry(entry) {
      const path = posix.normalize(entry.path.replaceAll("\\", "/")).split("/").slice(1).join("/");
      const chunks: Buffer[] = [];
      if (entry.path.split(/[\\/]/).includes("..")) refuse(`The path ${entry.path} leads outside the chart.`);
      entry.on("data", (chunk) => chunks.push(chunk));
      entry.on("end", () => entry.type === "File" && path && files.set(path, Buffer.concat(chunks)));
    },
  });
  parser.on("error", (error) => refuse(error instanceof Problem ? error.detail : error.message));
  parser.end(tar);
  return files;
}

/** A folder means the same to Helm as the archive did, and its templates can be searched. */
export function withSubchartsUnpacked(files: Files, budget: SizeBudget, depth = 0): Files {
  const unpacked = [...files].flatMap(([path, data]): [string, Buffer][] => {
    if (!PACKED_SUBCHART.test(path)) return [[path, data]];
    if (depth === DEEPEST_SUBCHART) {
      throw new Problem(`${path} is nested too deeply`, `The limit is ${DEEPEST_SUBCHART} archives, one in another.`);
    }
    const inner = withSubchartsUnpacked(filesInArchive(data, path, budget), budget, depth + 1);
    return [...inner].map(([name, file]) => [`${path}.d/${name}`, file]);
  });
  return new Map(unpacked);
}
