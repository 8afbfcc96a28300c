import { type Block, blankOf } from "../../schema/block.ts";
import { Problem } from "../diagnostics.ts";
import { upgradeManifests } from "../kube/mask/display.ts";
import { objectAt, parseJson } from "../kube/object/json.ts";
import type { Declared } from "../kube/parse/declared.ts";
import type { Stored } from "../plugin/api.ts";
import type { Content } from "./content.ts";
import { displaysOf } from "./shown.ts";
import type { Source } from "./source.ts";
import { readState, type State } from "./state.ts";
import type { SharedValues } from "./values.ts";

/** Runs before every plan, which so starts without `changes`. Attributes that were added since are null. */
export function upgradeValues<V extends SharedValues>(
  block: Block,
  stateJson: string,
  contentOf: Source<V>["contentOf"],
): V {
  const stored = objectAt(parseJson(stateJson));
  const values = { ...blankOf(block), ...stored, changes: null } as V;
  // The releases without `changes` masked less.
  if ("changes" in stored || !values.manifests) return values;
  return { ...values, manifests: withNewMasks(values.manifests, contentOf({ values, owner: "", entries: [] })) };
}

/** As `readState`. An upgrade is given no private data, so the texts and documents there are dealt with here. */
export function openState<V extends SharedValues>(stored: Stored<V>, contentOf: Source<V>["contentOf"]): State<V> {
  const state = readState(stored, contentOf);
  if (!state.hasOldMasks) return state;
  const texts = withNewMasks(Object.fromEntries(state.entries.map(({ key, shown }) => [key, shown])), state.content);
  return { ...state, entries: state.entries.map((entry) => ({ ...entry, shown: texts[entry.key] ?? entry.shown })) };
}

function withNewMasks(manifests: Record<string, string>, content: Content): Record<string, string> {
  const declared = readable(content);
  if (declared === undefined) return upgradeManifests(manifests, content.rules());
  const displayFor = displaysOf(content);
  const upgraded = Object.entries(manifests).map(([key, shown]) => {
    const document = declared.get(key)?.object;
    return [key, (document && displayFor(document)?.upgrade(shown, document)) ?? shown];
  });
  return Object.fromEntries(upgraded);
}

/** A content that this release refuses must not keep its state from opening. */
function readable(content: Content): Declared | undefined {
  try {
    return content.declared();
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}
