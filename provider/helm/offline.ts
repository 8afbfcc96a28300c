import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "../diagnostics.ts";
import type { Capabilities } from "./capabilities.ts";
import { isTemplate } from "./chart.ts";
import { hooksWithGenerated, withGenerated } from "./generated.ts";
import { HelmError } from "./program.ts";
import type { Renderer, Rendering } from "./render.ts";
import { mergedValues, textsIn } from "./values.ts";

/** 26 hours apart, so the same moment has another date and hour in each. */
const TIME_ZONES = ["Etc/GMT+12", "Etc/GMT-14"] as const;
const TELLS_UNIVERSAL_TIME = /unixEpoch|dateInZone|date_in_zone|\.Unix|\.UTC/;
const READS_CLOCK = /\bnow\b/;
/** The template functions whose results vary. `keys` and `values` list a map in random order. */
const VARIES =
  /(?<![.$])\b(?:(?:rand|gen)[A-Z]\w*|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|now|ago|date\w*|htmlDate\w*|keys|values)\b/;
const ASKS_CLUSTER = /\blookup\b|\.Capabilities\b/;
const TEST_HOOK = /helm\.sh\/hook["']?: *["']?test(?:-success)?(?![-\w]|\s*,)/;
const FAILS_ON_ANY_CLUSTER =
  /^(?:parse error|values don't meet the specifications)|missing in charts\/ directory|not installable/m;

/** What a release will hold, as far as that can be told without a cluster. Values that vary are GENERATED. */
export async function renderOffline(renderer: Renderer, capabilities: Capabilities): Promise<Rendering> {
  const twice = (isUpgrade: boolean): Promise<Rendering> =>
    renderTwice(renderer, (timeZone) => renderer.offline(capabilities, isUpgrade, timeZone));
  if (!renderer.release.isUpgrade) return twice(false);
  // Many charts refuse an upgrade in which `lookup` does not find their password.
  return twice(true).catch((error) => (mayRenderWithCluster(renderer, error) ? twice(false) : Promise.reject(error)));
}

/** A rendering with GENERATED wherever a second one differs. */
export async function renderTwice(
  renderer: Renderer,
  render: (timeZone: string) => Promise<Rendering>,
): Promise<Rendering> {
  const tellsSeconds = sourcesOf(renderer).some((text) => READS_CLOCK.test(text) && TELLS_UNIVERSAL_TIME.test(text));
  const first = render(TIME_ZONES[0]);
  // No time zone changes a universal time, so the second rendering waits for the next second.
  if (tellsSeconds) await first.then(() => sleep(1000 - (Date.now() % 1000)));
  const [a, b] = await Promise.all([first, render(TIME_ZONES[1])]);
  return { ...a, objects: withGenerated(a.objects, b.objects), hooks: hooksWithGenerated(a.hooks, b.hooks) };
}

/** Whether every rendering is sure to be the same, with a cluster or without, so that one is enough. */
export function isDeterministic(renderer: Renderer): boolean {
  // A hook with generateName gets a random name.
  const hasRandomName = [...renderer.chart.files].some(
    ([path, data]) => isTemplate(path) && data.includes("generateName") && !holdsOnlyTests(String(data)),
  );
  const mayVary = hasRandomName || renderer.release.postRenderer !== undefined;
  return !mayVary && !sourcesOf(renderer).some((text) => ASKS_CLUSTER.test(text) || VARIES.test(text));
}

/** Whether a chart that failed to render might render against a cluster. */
export function mayRenderWithCluster(renderer: Renderer, error: unknown): error is HelmError {
  if (!(error instanceof HelmError) || FAILS_ON_ANY_CLUSTER.test(error.detail)) return false;
  return error.detail.includes("kubeVersion") || asksCluster(renderer);
}

export function asksCluster(renderer: Renderer): boolean {
  return sourcesOf(renderer).some((text) => ASKS_CLUSTER.test(text));
}

/** Whether the chart may find the values that it generated before, and keep them. */
export function looksUp(renderer: Renderer): boolean {
  return sourcesOf(renderer).some((text) => /\blookup\b/.test(text));
}

/** Whether the templates that an error names ask the cluster themselves, and so may wait for another resource. */
export function failsWhereItAsksCluster({ chart }: Renderer, { detail }: Problem): boolean {
  const named = [...detail.matchAll(/\/(templates\/[^\s:"]+)/g)].map(([, path]) => `/${path}`);
  const files = [...chart.files].filter(([path]) => named.some((name) => `/${path}`.endsWith(name)));
  return files.some(([, data]) => /\blookup\b|\.APIVersions\b/.test(String(data)));
}

/** The actions of everything that Helm may run as a template. `tpl` runs values and other files too. */
function sourcesOf({ chart, release }: Renderer): string[] {
  const texts = [...chart.files].flatMap(([path, data]) => {
    if (!data.includes("{{") || /\.md$/i.test(path)) return [];
    const text = String(data);
    return isTemplate(path) && holdsOnlyTests(text) ? [] : text;
  });
  return [...texts, ...textsIn(mergedValues(release.values))].map(actionsIn);
}

/** A regular expression would follow each of many unclosed braces to the end of the text. */
function actionsIn(text: string): string {
  const closed = text.split("}}").slice(0, -1);
  return closed.flatMap((part) => (part.includes("{{") ? part.slice(part.indexOf("{{")) : [])).join("}}");
}

/** No install runs a test, so what varies in one does not matter. */
function holdsOnlyTests(template: string): boolean {
  const documents = template.split(/^---/m).filter((text) => /\bkind["']?:|\b(?:include|template|tpl)\b/.test(text));
  return TEST_HOOK.test(template) && !/\bdefine\b/.test(template) && documents.every((text) => TEST_HOOK.test(text));
}
