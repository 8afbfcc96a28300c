import type { ManifestValues } from "../../../schema/manifest.ts";
import { diagnosticOf, warning } from "../../diagnostics.ts";
import { type ContentCache, readContent } from "../../kube/parse/declared.ts";
import { validateArguments } from "../../lifecycle/arguments.ts";
import { lifecycleOf } from "../../lifecycle/resource.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { Resource } from "../../plugin/api.ts";
import { createTextSource } from "../../sources/text/source.ts";
import { importManifest } from "./import.ts";
import { moveManifest } from "./move.ts";
import { readMoved } from "./typed.ts";
import { upgradeManifest } from "./upgrade.ts";

/** Terraform validates before every plan, in a process of its own. Longer contents are parsed by the plan alone. */
const LONGEST_VALIDATED_CONTENT = 100_000;

export function createManifestResource(session: Session): Resource<ManifestValues> {
  const cache: ContentCache = new Map();
  const source = createTextSource(cache);
  return {
    validate(config, warn) {
      source.validate(config);
      validateArguments(config);
      // A plan follows, which parses the content only if it has changed.
      if (session.isConfigured) return session.warmUp(config.cluster);
      const { content } = config;
      try {
        if (typeof content === "string" && content.length <= LONGEST_VALIDATED_CONTENT) readContent(content, cache);
      } catch (error) {
        // An error here would block every destroy too. The plan fails on it.
        const { summary, detail } = diagnosticOf(error);
        warn(warning(`The content will fail the plan: ${summary}`, detail));
      }
    },
    upgrade: upgradeManifest,
    ...lifecycleOf(session, {
      ...source,
      refresh: async (state, context) => ({ state: await readMoved(state, context, source.contentOf), warnings: [] }),
    }),
    import: (id) => importManifest(session, id),
    move: moveManifest,
  };
}
