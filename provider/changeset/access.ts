import { Problem } from "../diagnostics.ts";
import { isHook } from "../helm/hooks.ts";
import { type App, appIdOf } from "../inventory/application.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { isOwned } from "../inventory/ownership.ts";
import { formatRef, type KubeObject, type Ref } from "../kube/object/identity.ts";
import { isKind } from "../kube/object/kinds.ts";
import { helmReleaseOf, holdersOf, marksOf } from "../kube/object/marks.ts";
import type { ApplyOptions } from "./options.ts";

/** What is known of an object's holders, beyond its marks. */
export interface Ownership {
  /** It comes from a create that has failed or died, and which this resource carries on. */
  isResumed?: boolean;
  /** In a plan: its holders are being destroyed or replaced. */
  isBeingLeft?: boolean;
  /** The application that it belongs to, if that is another's and could be found. */
  application?: App;
}

type Facts = Ownership & {
  ref: Ref;
  isFromCrds?: boolean;
  entry: InventoryEntry | undefined;
  live: KubeObject;
  options: ApplyOptions;
};

/** Throws unless this resource may write an object that exists. */
export function requireAccess(facts: Facts): void {
  const { ref, live, application, options } = facts;
  if (isOthersMember(live, options)) {
    const advice = application
      ? `It is a member of ${application.name}, in the namespace ${application.namespace}.`
      : `To see which it is, run:\n  kubectl get configmaps,secrets -A -l applyset.kubernetes.io/id=${marksOf(live).app}`;
    throw new Problem(
      `${formatRef(ref)} belongs to another application${application ? `, ${application.name}` : ""}`,
      `Name that application in app, or set take_ownership = true to take the object from it. ${advice}`,
    );
  }
  if (!isRefusedToRelease(facts)) return;
  const other = otherReleaseOf(live, options);
  const advice = "To make it a part of this release, set take_ownership = true. To leave it alone, list it in exclude.";
  throw new Problem(
    `${formatRef(ref)} ${other ? `belongs to the release ${other}` : `exists, and is no part of the release ${options.release}`}`,
    other
      ? `${advice} To manage that release here, import it with the id ${other}.`
      : `${advice} An import takes only a whole release.`,
  );
}

/** Whether an object belongs to an application that this resource may not take it from. */
export function isOthersMember(live: KubeObject, options: ApplyOptions): boolean {
  const { app } = marksOf(live);
  if (app === undefined || holdersOf(live).includes(options.owner) || options.takeOwnership) return false;
  return options.app === undefined || app !== appIdOf(options.app);
}

/** Whether an object's only holders are creates that may not have ended. */
export function isProvisional(live: KubeObject): boolean {
  const holds = Object.values(marksOf(live).holders ?? {});
  return holds.length > 0 && holds.every(({ confirmedOn }) => confirmedOn !== undefined);
}

/** As in Helm, a release takes no object of another release, or of nobody. It may share one with a k8s_manifest. */
function isRefusedToRelease({ ref, entry, live, isResumed, isBeingLeft, isFromCrds, options }: Facts): boolean {
  const { release, takeOwnership } = options;
  if (release === undefined || takeOwnership || isResumed || isBeingLeft) return false;
  if (isOwned(entry?.traits.isGuest ? undefined : entry, live, options)) return false;
  if (otherReleaseOf(live, options)) return true;
  const isItsNamespace = isKind(ref, "namespace") && release.startsWith(`${ref.name}/`);
  return holdersOf(live).length === 0 && !isItsNamespace && !isHook(live) && entry === undefined && !isFromCrds;
}

function otherReleaseOf(live: KubeObject, { release }: ApplyOptions): string | undefined {
  const { holders = {}, hook } = marksOf(live);
  const held = Object.values(holders).flatMap((hold) => (hold.isGuest || hold.isAbandoned ? [] : (hold.release ?? [])));
  return [helmReleaseOf(live), hook?.release, ...held].find((name) => name !== undefined && name !== release);
}
