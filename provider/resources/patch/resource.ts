import { PATCH_STATE_VERSION, type PatchValues } from "../../../schema/patch.ts";
import { Problem } from "../../diagnostics.ts";
import type { ClusterName, Session } from "../../lifecycle/session.ts";
import type { Resource } from "../../plugin/api.ts";
import { applyPatch } from "./apply.ts";
import { validateArguments } from "./arguments.ts";
import { planPatch } from "./plan.ts";
import { readPatch } from "./read.ts";
import { SharedPatches } from "./shared.ts";
import { newerProviderProblem } from "./state.ts";

export function createPatchResource(session: Session): Resource<PatchValues> {
  const shared = new Map<ClusterName, SharedPatches>();
  const sharedOn = (cluster: ClusterName): SharedPatches => {
    const patches = shared.get(cluster) ?? new SharedPatches();
    shared.set(cluster, patches);
    return patches;
  };
  const refuse = (): never => {
    throw new Problem(
      "A k8s_patch cannot be imported, or moved from another type",
      "The earlier values would be unknown. Declare it and apply: a field that has its value already stays as it is.",
    );
  };
  return {
    validate: validateArguments,
    upgrade(version, stateJson) {
      if (version > PATCH_STATE_VERSION) throw newerProviderProblem();
      return JSON.parse(stateJson);
    },
    read: ({ values }) => readPatch(session, values),
    plan: (request) => planPatch(session, sharedOn, request),
    apply: (request) => applyPatch(session, sharedOn, request),
    import: refuse,
    move: refuse,
  };
}
