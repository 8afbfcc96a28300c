import { isMissing } from "../inventory/entry.ts";
import { ignoresEverything, withoutFields } from "../kube/fields/ignored.ts";
import { formatRef, groupKindOf, isTerminating, type KubeObject, keyOf, uidOf } from "../kube/object/identity.ts";
import { equal, type JsonObject, objectAt } from "../kube/object/json.ts";
import { lastAppliedOf } from "../kube/object/last-applied.ts";
import { configUsedBy, rollsOut, templateOf } from "../kube/object/workload.ts";
import { storedFormOf } from "../kube/parse/declared.ts";
import { readinessOf } from "../kube/status/readiness.ts";
import type { ApplyOptions } from "./options.ts";
import { unmanagedPathsOf } from "./request.ts";
import type { WriteChange } from "./writes.ts";

/** A workload whose pods must start again, to read their configuration anew. */
export interface Restart {
  workload: WriteChange;
  /** The ConfigMaps and Secrets whose values change. None, if a failed apply has changed them already. */
  causes: WriteChange[];
  reason: string;
  /** It follows the writes of this phase. */
  phase: number;
}

export function isConfig({ ref }: WriteChange): boolean {
  return ["configmap", "secret"].includes(groupKindOf(ref));
}

/** With `restart_on_config_change`. An object that has not been read is judged by its entry. */
export function decideRestarts(writes: readonly WriteChange[], options: ApplyOptions): Restart[] {
  if (!options.restartOnConfigChange) return [];
  const changing = writes.filter((change) => isConfig(change) && changesValues(change, options));
  const byKey = new Map(changing.map((change) => [keyOf(change.ref), change]));
  return writes.flatMap((workload) => {
    if (!rollsOut(workload.object) || !survives(workload)) return [];
    if (ignoresEverything(unmanagedPathsOf(workload, options))) return [];
    const used = configUsedBy(workload.object, workload.ref.namespace);
    const causes = [...new Set(used.flatMap((ref) => byKey.get(keyOf(ref)) ?? []))];
    if (causes.length === 0 && !workload.entry?.traits.owesRestart) return [];
    const reason =
      causes.map(({ ref }) => `${formatRef(ref)} changes`).join(", ") || "the last apply did not get to it";
    return { workload, causes, reason, phase: Math.max(workload.phase, ...causes.map(({ phase }) => phase)) };
  });
}

/** Whether the workload's own write, which left it as `written`, replaces every pod after the configuration changed. */
export function rollsAnyway({ workload, causes }: Restart, written: KubeObject | undefined): boolean {
  const before = workload.observation?.live;
  if (!before || !written || causes.some(({ phase }) => phase >= workload.phase)) return false;
  if (uidOf(before) !== uidOf(written)) return true;
  // In an unfinished rollout, the new template may be that of old pods which are still running.
  return readinessOf(before).state === "ready" && !equal(templateOf(before), templateOf(written));
}

/** Whether the object is there now, and the same one afterwards. */
function survives({ action, entry, observation }: WriteChange): boolean {
  if (action === "recreate") return false;
  if (observation === undefined) return entry !== undefined && !isMissing(entry);
  return observation.live !== undefined && !isTerminating(observation.live);
}

/** Labels, annotations, ignored fields and keys that others have added do not count. */
function changesValues(change: WriteChange, options: ApplyOptions): boolean {
  const { ref, object, entry, due, observation } = change;
  if (due === undefined) return false;
  const live = observation ? observation.live : entry && !isMissing(entry) ? entry.document : undefined;
  if (live === undefined) return true;
  const valuesOf = (document: KubeObject | undefined): JsonObject => {
    const stored = document && withoutFields(storedFormOf(document, ref.namespace), unmanagedPathsOf(change, options));
    return { ...objectAt(stored, "data"), ...objectAt(stored, "binaryData") };
  };
  const [now, wanted] = [valuesOf(live), valuesOf(object)];
  // Write-only content leaves no document, and every key may have been its own.
  const previous = valuesOf(entry?.document ?? lastAppliedOf(live) ?? (entry && live));
  const differs = (values: JsonObject): boolean =>
    Object.keys({ ...previous, ...wanted }).some((key) => (values[key] ?? null) !== (wanted[key] ?? null));
  // A run that was killed may have written the values, and not got to the restart.
  const mayBeUnrecorded = entry?.document !== undefined && !differs(valuesOf(lastAppliedOf(live) ?? live));
  return differs(now) || (mayBeUnrecorded && differs(previous));
}
