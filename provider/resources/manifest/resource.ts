import type { ManifestValues } from "../../../schema/manifest.ts";
import { diagnosticOf, warning } from "../../diagnostics.ts";
import { parsePrivateState, successorOn } from "../../inventory/private-state.ts";
import { readContent } from "../../kube/parse/declared.ts";
import type { Resource } from "../../plugin/api.ts";
import type { Session } from "../session.ts";
import { applyManifest } from "./apply.ts";
import { validateArguments } from "./arguments.ts";
import { destroyManifest } from "./destroy.ts";
import { importManifest } from "./import.ts";
import { moveManifest } from "./move.ts";
import { planManifest } from "./plan.ts";
import { readManifest } from "./read.ts";
import { readState } from "./state.ts";
import { upgradeManifest } from "./upgrade.ts";

/** Terraform validates before every plan, in a process of its own. Longer contents are parsed by the plan alone. */
const LONGEST_VALIDATED_CONTENT = 100_000;

export function createManifestResource(session: Session): Resource<ManifestValues> {
  return {
    validate(config, warn) {
      validateArguments(config);
      // A plan follows, which parses the content only if it has changed.
      if (session.isConfigured) return session.warmUp(config.cluster);
      const { content } = config;
      try {
        if (typeof content === "string" && content.length <= LONGEST_VALIDATED_CONTENT)
          readContent(content, session.contents);
      } catch (error) {
        // An error here would block every destroy too. The plan fails on it.
        const { summary, detail } = diagnosticOf(error);
        warn(warning(`The content will fail the plan: ${summary}`, detail));
      }
    },
    upgrade: upgradeManifest,
    read: (stored) => readManifest(session, stored),
    plan: (request) => planManifest(session, request),
    async apply({ prior, planned, config, private: text }) {
      const state = prior ? readState({ values: prior, private: text }) : undefined;
      const stored = parsePrivateState(text);
      if (planned && config) return applyManifest(session, state, { planned, config, claimant: stored.claimant });
      if (state === undefined) return { values: null };
      return destroyManifest(session, state, successorOn(state.values.cluster, stored));
    },
    import: (id) => importManifest(session, id),
    move: moveManifest,
  };
}
