import { PATCH_STATE_VERSION, type PatchValues } from "../../../schema/patch.ts";
import { Problem } from "../../diagnostics.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { Resource } from "../../plugin/api.ts";
import { applyPatch } from "./apply.ts";
import { validateArguments } from "./arguments.ts";
import { planPatch } from "./plan.ts";
import { readPatch } from "./read.ts";
import { newerProviderProblem, withCurrentMasks } from "./state.ts";

export function createPatchResource(session: Session): Resource<PatchValues> {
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
      const stored = JSON.parse(stateJson);
      // Each plan starts without `changes`. The releases that had none masked less.
      return { ...("changes" in stored ? stored : withCurrentMasks(stored)), changes: null };
    },
    read: ({ values }) => readPatch(session, values),
    plan: (request) => planPatch(session, request),
    apply: (request) => applyPatch(session, request),
    import: refuse,
    move: refuse,
  };
}
