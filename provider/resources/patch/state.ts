import type { PatchValues } from "../../../schema/patch.ts";
import { Problem } from "../../diagnostics.ts";
import type { Target } from "../../engine/patch.ts";
import { type Json, parseJson, stringifyForTerraform } from "../../kube/object/json.ts";
import { displayOf } from "./display.ts";

const FORMAT = 1;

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

/** An earlier release masked less. A plan that only changed a mask would print the value. */
export function withCurrentMasks(values: PatchValues): PatchValues {
  const state = readState(values);
  const documents = new Map(state.targets.map(({ key, document }) => [key, document]));
  const display = displayOf(values, [...documents.values()]);
  const targets = state.targets.map((one) => ({ ...one, shown: display.upgrade(one.shown, one.document) }));
  const entries = Object.entries(values.manifests ?? {}).map(([key, shown]) => [
    key,
    display.upgrade(shown ?? "{}", documents.get(key)),
  ]);
  return { ...withState(values, { ...state, targets }), manifests: Object.fromEntries(entries) };
}
