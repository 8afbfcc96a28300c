import { existsSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../diagnostics.ts";

/** Where a chart comes from. An address may hold a password, so messages use `label`. */
export type ChartAddress = { label: string } & (
  | { type: "local"; path: string }
  | { type: "oci"; url: string }
  | { type: "url"; url: string }
  | { type: "repository"; url: string; name: string }
  /** A repository that `helm repo add` has named. */
  | { type: "alias"; alias: string; name: string }
);

export type RemoteAddress = Exclude<ChartAddress, { type: "local" }>;

/** An OCI address with a tag or a digest. */
export const NAMES_ONE_ARCHIVE = /^oci:\/\/[^/]+\/.*:[^/]+$/;
const HAS_SCHEME = /^[a-z][a-z\d+]*:\/\//i;
const ALIAS_AND_NAME = /^(\w[\w.-]*)\/(\w[\w.-]*)$/;

/** Reads `chart` and `repository` as helm_release does. */
export function addressOf(chart: string, repository: string | null): ChartAddress {
  const isWhole = !repository || HAS_SCHEME.test(chart);
  const address = isWhole ? chart : `${repository.replace(/\/+$/, "")}/${chart}`;
  const label = address.replace(/(?<=:\/\/)[^/]*@/, "").replace(/\?.*/s, "");
  if (address.startsWith("oci://")) return { label, type: "oci", url: address };
  if (HAS_SCHEME.test(address)) {
    return isWhole ? { label, type: "url", url: address } : { label, type: "repository", url: repository, name: chart };
  }
  const path = isWhole ? chart : join(repository, chart);
  const [, alias, name] = ALIAS_AND_NAME.exec(address) ?? [];
  const isAlias = alias && name && !name.endsWith(".tgz") && !existsSync(path);
  return isAlias ? { label, type: "alias", alias, name } : { label, type: "local", path };
}

/** Whether a version names one release of a chart, and is no range. */
export function isExactVersion(version: string): boolean {
  return /^v?\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?$/.test(version);
}

/** An address with a tag or a digest decides the chart, so a version that says otherwise is a mistake. */
export function checkVersion(chart: { version: string }, wanted: string | null, label: string): void {
  const bare = (version: string): string => version.replace(/^v/, "");
  if (!wanted || !isExactVersion(wanted) || !NAMES_ONE_ARCHIVE.test(label) || bare(wanted) === bare(chart.version))
    return;
  throw new Problem(`The chart ${label} is not version ${wanted}`, `It is ${chart.version}. Change one of the two.`);
}
