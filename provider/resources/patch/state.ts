import type { PatchValues } from "../../../schema/patch.ts";
import { Problem } from "../../diagnostics.ts";
import { type KubeObject, type Ref, uidOf } from "../../kube/object/identity.ts";
import { type Json, parseJson, stringifyForTerraform } from "../../kube/object/json.ts";
import type { Change } from "../../kube/patch/change.ts";
import { patchOf } from "../../kube/patch/documents.ts";
import type { Applied } from "../../kube/patch/revise.ts";

const FORMAT = 1;

/** One document, and the object that it is for. */
export interface Wanted {
  /** In `manifests`. */
  key: string;
  ref: Ref;
  document: KubeObject;
  /** Its entry in `manifests`, without drift. */
  shown: string;
}

/** An object that has been patched. */
export interface Target extends Wanted {
  uid: string;
  change: Change;
}

/**
 * The content of `restore_data`. It is an attribute, because the delete of a tainted or replaced resource is not given
 * its private data.
 */
export interface PatchState {
  targets: Target[];
  /** The last apply failed, so the next plan has work to do. */
  isUnfinished: boolean;
}

export function readState(values: PatchValues | null): PatchState {
  if (!values?.restore_data) return { targets: [], isUnfinished: false };
  const { format, ...state } = parseJson(values.restore_data) as unknown as PatchState & { format: number };
  if (format !== FORMAT) throw newerProviderProblem();
  return state;
}

export function newerProviderProblem(): Problem {
  return new Problem("A newer provider wrote this k8s_patch", "Upgrade the provider.");
}

export function withState(values: PatchValues, state: PatchState): PatchValues {
  return {
    ...values,
    manifests: Object.fromEntries(state.targets.map(({ key, shown }) => [key, shown])),
    restore_data: stringifyForTerraform({ format: FORMAT, ...state } as unknown as Json),
  };
}

/** What is recorded says nothing about an object that has been recreated. */
export function appliedTo(live: KubeObject, target: Target | undefined): Applied | undefined {
  return target?.uid === uidOf(live) ? { patch: patchOf(target.document), change: target.change } : undefined;
}
