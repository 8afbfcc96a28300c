import { gunzipSync, gzipSync } from "node:zlib";
import type { Capabilities } from "../../helm/capabilities.ts";
import type { ReleaseOrigin } from "../../helm/origin.ts";
import { formatPrivateState, type PrivateState, parsePrivateState } from "../../inventory/private-state.ts";
import type { KubeObject, Ref } from "../../kube/object/identity.ts";
import { type Json, parseJson, stringify } from "../../kube/object/json.ts";

/** What a chart keeps in its private state, beside its entries. Every later release reads these fields. */
export interface ChartRecord {
  /** The stored rendering: what a k8s_manifest would have as its content. */
  content: string;
  /** After a failed repair, `content` is what was sent, and this is the rendering that is still to be applied. */
  intended?: string;
  /** Selectors of the objects that came from crds/. */
  crds: string[];
  /** Every hook, as selectors see it. */
  hooks?: Ref[];
  deleteHooks: KubeObject[];
  /** Counts the install and each upgrade, as Helm does. */
  revision: number;
  /** Of the cluster, when it was rendered. */
  capabilities?: Capabilities;
  /** The digest of a local chart. */
  files?: string;
  /** An install or upgrade has failed halfway, so the content is not the rendering of any arguments. */
  isStale?: boolean;
  /** A destroy has failed after these hooks had run. */
  hasRunPreDelete?: boolean;
  /** Helm rendered it, from this, and nothing has been applied since. */
  origin?: ReleaseOrigin;
}

interface WithRecord extends PrivateState {
  /** The record as JSON, gzipped, in base64. CRDs make it megabytes. */
  chart?: string;
  /** After an import or a move: the next refresh reads Helm's release. */
  awaitsRelease?: boolean;
}

/** Undefined if there is none, as in the delete of a tainted resource. */
export function recordIn(privateState: string): ChartRecord | undefined {
  const { chart } = parse(privateState);
  if (chart === undefined) return undefined;
  // The content follows as it is: escaping and parsing it would cost every plan.
  const text = String(gunzipSync(Buffer.from(chart, "base64")));
  const end = text.indexOf("\n");
  return { ...(parseJson(text.slice(0, end)) as unknown as ChartRecord), content: text.slice(end + 1) };
}

export function withRecord(privateState: string | undefined, { content, ...rest }: ChartRecord): string {
  const given = Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined));
  const chart = gzipSync(`${stringify(given as Json)}\n${content}`).toString("base64");
  return format({ ...parse(privateState ?? ""), chart });
}

/** The manifest's functions write a new private state, which lacks the record. */
export function withRecordOf(earlier: string, privateState: string | undefined): string {
  return format({ ...parse(privateState ?? ""), chart: parse(earlier).chart });
}

/** The delete that a replacement starts with is given the private state of the create's plan. */
export function carriedOver(earlier: string, planned: string | undefined): string {
  return format({ ...parse(earlier), ...parse(planned ?? "") });
}

export const AWAITING_RELEASE = format({ awaitsRelease: true });

export function awaitsRelease(privateState: string): boolean {
  return privateState === AWAITING_RELEASE;
}

function parse(text: string): WithRecord {
  return parsePrivateState(text);
}

function format(state: WithRecord): string {
  return formatPrivateState(state);
}
