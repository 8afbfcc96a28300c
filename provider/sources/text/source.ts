import type { ManifestValues } from "../../../schema/manifest.ts";
import type { KubeObject } from "../../kube/object/identity.ts";
import { stringifyForTerraform } from "../../kube/object/json.ts";
import { type ContentCache, readContent } from "../../kube/parse/declared.ts";
import { warnOfHelmHooks } from "../../kube/parse/hook-warning.ts";
import { refuseFaults } from "../../lifecycle/arguments.ts";
import { Content, type Documents, objectsOf } from "../../lifecycle/content.ts";
import type { Source } from "../../lifecycle/source.ts";
import { known, type Pending } from "../../plugin/values.ts";
import { hasSameContent, isUnchanged, isWriteOnlyDue, keptValues } from "./unchanged.ts";

type Config = Pending<ManifestValues>;

/** No configuration has this version, so write-only content is due again. */
const RETRY_VERSION = "(unfinished)";

/** The documents of a k8s_manifest: a text. */
export function createTextSource(cache: ContentCache): Source<ManifestValues> {
  const contentIn = (values: Config): Content => {
    const text = values.content ?? values.content_wo;
    const read = (): Documents | undefined =>
      typeof text === "string" ? { written: readContent(text, cache) } : undefined;
    return new Content(values, read, values.content === null);
  };
  return {
    validate,
    contentOf: ({ values }) => contentIn(values),

    async propose(prior, config) {
      const content = contentIn(config);
      const isSame = prior !== undefined && hasSameContent(prior, config, contentIn);
      if (prior && isUnchanged(prior, config, content, isSame)) {
        if (config.content !== prior.values.content) content.checkCustomisation();
        return { changes: "nothing" };
      }
      const values = { ...config, ...(prior && keptValues(prior, config, isSame)), content_wo: null };
      if (prior && content.isWriteOnly && !isWriteOnlyDue(prior, config)) return { changes: "arguments", values };
      const warnings = warnOfHelmHooks(objectsOf(content.declared()));
      return { changes: "objects", values, planned: { content }, expected: { content }, warnings };
    },

    rollout(prior, planned, config) {
      if (prior && planned.content === null && known(planned.manifests)) return undefined;
      // A plan keeps the prior text while that means the same, but ignored fields count when an object is created.
      const isSame =
        prior &&
        planned.content === prior.values.content &&
        hasSameContent(prior, { ...planned, content: config.content }, contentIn);
      const content = contentIn({
        ...planned,
        content: isSame ? config.content : planned.content,
        content_wo: config.content_wo,
      });
      return {
        target: async () => ({ content }),
        stateAfter(_operation, sent) {
          const values = planned as ManifestValues;
          if (sent === undefined) return { values };
          // After a failure the content is what was really sent: a mix of old and new documents, overrides included.
          const text = content.isWriteOnly ? { content_wo_version: RETRY_VERSION } : { content: textOf(sent) };
          return { values: { ...values, ...text, overrides: null, exclude: null } };
        },
      };
    },
  };
}

export function textOf(documents: readonly KubeObject[]): string {
  return documents.map((document) => `${stringifyForTerraform(document)}\n`).join("---\n");
}

function validate(config: Config): void {
  const { content, content_wo, content_wo_version } = config;
  const isWriteOnly = known(content_wo) != null;
  refuseFaults([
    [content === null && content_wo === null, "No content", "Set content or content_wo."],
    [known(content) != null && isWriteOnly, "content and content_wo conflict", "Set only one."],
    [
      known(content_wo_version) && content_wo === null,
      "content_wo_version needs content_wo",
      "It has no effect on content.",
    ],
    [
      known(config.rollback) && isWriteOnly,
      "rollback needs content",
      "Write-only content leaves no previous objects to apply.",
    ],
    [
      known(config.export) && isWriteOnly,
      "export needs content",
      "Every field of write-only content is masked. Read one with the k8s_object data source.",
    ],
  ]);
}
