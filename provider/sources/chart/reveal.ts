import type { ChartValues } from "../../../schema/chart.ts";
import { Problem } from "../../diagnostics.ts";
import { readHistory, readRecord } from "../../engine/release.ts";
import { type RecordedRelease, releaseIn } from "../../helm/record.ts";
import { mergedValues, textsIn } from "../../helm/values.ts";
import { isSynced } from "../../inventory/entry.ts";
import { conceal, isConcealed, reveal } from "../../kube/fields/concealed.ts";
import { type KubeObject, keyOf, refOf } from "../../kube/object/identity.ts";
import { equal } from "../../kube/object/json.ts";
import { namesOf } from "../../kube/object/warnings.ts";
import { areArgumentsKnown, haveSameArguments } from "../../lifecycle/arguments.ts";
import { type Content, objectsOf } from "../../lifecycle/content.ts";
import { type Config, namespaceOf, valuesOf, withoutWriteOnly } from "./arguments.ts";
import type { Attempts } from "./attempt.ts";
import { type Prior, storedContent } from "./content.ts";

// The stored rendering lacks what was rendered from `set_wo`. The release's record in the cluster has it.

/** Gives a stored document its concealed values back, where it can. */
export type Revealing = (document: KubeObject) => KubeObject;

/** By the deployed revision, as long as that is what the objects were last given. */
export async function revealingByRecord(attempts: Attempts, { values, release }: Prior): Promise<Revealing> {
  if (release?.isStale || release?.latest) return (document) => document;
  const { cluster } = await attempts.charts.session.connect(values.cluster);
  const history = await readHistory(cluster, { name: values.name, namespace: namespaceOf(values) });
  const deployed = history?.findLast(({ status }) => status === "deployed");
  const recorded = deployed && releaseIn(await readRecord(cluster, deployed));
  if (recorded) noteSecrets(attempts, values, recorded);
  return revealingBy(recorded?.objects ?? []);
}

/** For a repair. What the record lacks comes from a new rendering, with the values that `set_wo` has now. */
export async function revealingAll(attempts: Attempts, args: ChartValues, prior: Prior): Promise<Revealing> {
  const concealedIn = (revealing: Revealing): KubeObject[] =>
    objectsOf(storedContent(args, prior, "intended", revealing).declared()).filter(isConcealed);
  // The record has the former overrides in it.
  const isRecordOfUse = !prior.values.overrides || haveSameArguments(prior.values, args, ["overrides"]);
  const byRecord = isRecordOfUse ? await revealingByRecord(attempts, prior) : revealingBy([]);
  if (concealedIn(byRecord).length === 0) return byRecord;

  const { objects } = await attempts.render(await attempts.plan(args, prior, undefined), args);
  const byRendering = revealingBy(objects);
  const revealing: Revealing = (document) => byRendering(byRecord(document));
  const lost = concealedIn(revealing).map((document) => ({ ref: refOf(document) }));
  if (lost.length === 0) return revealing;
  throw new Problem(
    `${namesOf(lost)} cannot be restored`,
    "It was rendered from set_wo, and is neither in the release's record nor in a new rendering. Raise set_wo_revision.",
  );
}

/** For the dry run of a repair. Where an object is in order, its live values stand in for the concealed ones. */
export async function contentToTry(attempts: Attempts, config: Config, prior: Prior): Promise<Content | undefined> {
  const due = new Set(prior.entries.flatMap((entry) => (isSynced(entry) ? [] : entry.key)));
  if (!prior.release?.isConcealed || due.size === 0) return undefined;
  if (!attempts.charts.session.isClusterKnown(config.cluster) || !areArgumentsKnown(withoutWriteOnly(config)))
    return undefined;
  const revealing = await revealingAll(attempts, config as ChartValues, prior);
  return storedContent(config, prior, "intended", (one) => (due.has(keyOf(refOf(one))) ? revealing(one) : one));
}

/** Keeps out of messages those values of a record that no stored argument has. */
export function noteSecrets(attempts: Attempts, values: ChartValues, { origin }: RecordedRelease): void {
  const stated = new Set(textsIn(mergedValues(valuesOf(values))));
  for (const text of textsIn(origin.values)) if (!stated.has(text)) attempts.recordedSecrets.add(text);
}

/** What may be stored of the documents that a failed apply has sent, each of which is from one of these contents. */
export function visibleDocuments(sent: readonly KubeObject[], ...contents: (Content | undefined)[]): KubeObject[] {
  return sent.map((document) => {
    const key = keyOf(refOf(document));
    const origin = contents.find((content) => equal(content?.declared()?.get(key)?.object, document));
    return origin?.visible().declared()?.get(key)?.object ?? conceal(document, undefined);
  });
}

function revealingBy(objects: readonly KubeObject[]): Revealing {
  const sources = new Map(objects.map((object) => [keyOf(refOf(object)), object]));
  return (document) => reveal(document, sources.get(keyOf(refOf(document)))) as KubeObject;
}
