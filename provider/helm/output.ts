import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { namingSource, Problem } from "../diagnostics.ts";
import { parseDocuments } from "../kube/parse/documents.ts";
import { LIMITS } from "../kube/parse/limits.ts";
import { REPORT } from "./additions.ts";
import { isHook } from "./hooks.ts";

/** Some of what Helm has rendered, and the file of the chart that it comes from. */
export interface Piece {
  path: string;
  text: string;
}

export interface Written {
  /** From crds/. */
  definitions: Piece[];
  /** One for each template. */
  templates: Piece[];
  /** The template of each document, in the order in which Helm installs them. */
  order: string[];
  report: string;
}

const IN_CRDS_FOLDER = /^[^/]+\/(?:charts\/[^/]+\/)*crds\//;
/** Charts keep one in crds/ for kustomize's users, and count on `helm package` to leave it out. */
const KUSTOMIZATION = /\/kustomization\.ya?ml$/;
const BEFORE_SOURCE = /^(?=---\n# Source: )/m;

/** What `helm template --output-dir` has written into `folder`. It prints a line for each document. */
export function readWritten(chart: string, folder: string, printed: string): Written {
  const prefix = `wrote ${folder}/`;
  const all = printed.split("\n").flatMap((line) => (line.startsWith(prefix) ? line.slice(prefix.length) : []));
  const own = all.filter((path) => !path.endsWith(REPORT) && !(IN_CRDS_FOLDER.test(path) && KUSTOMIZATION.test(path)));
  const paths = [...new Set(own)];
  checkChartBytes(
    chart,
    paths.reduce((sum, path) => sum + statSync(join(folder, path)).size, 0),
  );
  const read = (path: string): Piece => ({ path, text: readFileSync(join(folder, path), "utf8") });
  return {
    definitions: paths.filter((path) => IN_CRDS_FOLDER.test(path)).map(read),
    templates: paths.filter((path) => !IN_CRDS_FOLDER.test(path)).map(read),
    order: own.filter((path) => !IN_CRDS_FOLDER.test(path)),
    report: read(all.find((path) => path.endsWith(REPORT)) ?? REPORT).text,
  };
}

/** The manifest as Helm 3 gives it to a post-renderer, and the hooks, which it holds back. */
export function manifestAndHooks({ templates, order }: Written): { manifest: string; hooks: Piece[] } {
  const unread = new Map(templates.map(({ path, text }) => [path, text.split(BEFORE_SOURCE).reverse()]));
  const documents = order.map((path) => ({ path, text: unread.get(path)?.pop() ?? "" }));
  // A template may itself print what looks like the start of a document of Helm's.
  for (const [path, texts] of unread) documents.push(...texts.reverse().map((text) => ({ path, text })));
  const holdsHook = ({ path, text }: Piece): boolean =>
    text.includes("helm.sh/hook") && namingSource(path, () => parseDocuments(text)).some(({ value }) => isHook(value));
  const hooks = new Set(documents.filter(holdsHook));
  return { manifest: documents.flatMap((one) => (hooks.has(one) ? [] : one.text)).join(""), hooks: [...hooks] };
}

/** Cuts a manifest at its `# Source:` lines. What has none is from `otherwise`. */
export function piecesOf(manifest: string, otherwise: string): Piece[] {
  const pathOf = (text: string): string => /^---\n# Source: (.*)/.exec(text)?.[1] ?? otherwise;
  return manifest.split(BEFORE_SOURCE).map((text) => ({ path: pathOf(text), text }));
}

export function checkChartBytes(chart: string, bytes: number): void {
  if (bytes <= LIMITS.contentBytes) return;
  throw new Problem(`The chart ${chart} renders too much`, "The limit is 64 MB for the whole chart.");
}

export function checkChartObjects(chart: string, count: number): void {
  if (count <= LIMITS.objects) return;
  throw new Problem(
    `The chart ${chart} has too many objects`,
    "The limit is 20,000 for the whole chart, hooks included.",
  );
}
