import { Problem } from "../diagnostics.ts";
import { type KubeObject, labelOf } from "../kube/object/identity.ts";
import { type ReleaseName, withoutRepeats } from "./objects.ts";
import { type RecordedRelease, recordIn, releaseIn } from "./record.ts";

/** A release as Helm has recorded it. */
export interface HelmRelease extends RecordedRelease {
  revision: number;
  /** False if a later attempt failed, or is under way. */
  isSettled: boolean;
}

export function releaseSelectorOf(name: string): string {
  return `owner=helm,name=${name}`;
}

/** Reads the Secrets that hold a release's revisions. */
export function readRelease(secrets: readonly KubeObject[], id: ReleaseName): HelmRelease {
  const revisionOf = (secret: KubeObject): number => Number(labelOf(secret, "version") ?? 0);
  const revisions = secrets.toSorted((a, b) => revisionOf(b) - revisionOf(a));
  const [latest] = revisions;
  if (latest === undefined || labelOf(latest, "status") === "uninstalled") {
    throw new Problem(
      `There is no Helm release ${id.name} in the namespace ${id.namespace}`,
      "It is read from Helm's release Secret. Check the name with `helm list --all-namespaces`.",
    );
  }
  const deployed = revisions.findIndex((secret) => labelOf(secret, "status") === "deployed");
  const release = releaseIn(recordIn(latest));
  // A failed upgrade may have made some of its objects, and has pruned none.
  const earlier = revisions.slice(1, deployed + 1).map((secret) => releaseIn(recordIn(secret)));
  const objects = [...earlier.toReversed(), release].flatMap((one) => one.objects);
  const isSettled = labelOf(latest, "status") === "deployed";
  return { ...release, revision: revisionOf(latest), isSettled, objects: withoutRepeats(objects, id.namespace) };
}
