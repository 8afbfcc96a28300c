import type { ManifestValues } from "../../../schema/manifest.ts";
import { diagnosticsOf } from "../../diagnostics.ts";
import { destroy } from "../../engine/destroy.ts";
import { Operation } from "../../engine/operation.ts";
import { inState } from "../../inventory/entry.ts";
import type { PrivateState } from "../../inventory/private-state.ts";
import type { Result } from "../../plugin/api.ts";
import type { Session } from "../session.ts";
import { timeoutOf } from "./arguments.ts";
import { redacted } from "./documents.ts";
import { isAmong } from "./failed-create.ts";
import { type State, storedOptionsOf, UNFINISHED, writeState } from "./state.ts";

/** `successor` is what the resource that replaces this one declares. */
export async function destroyManifest(
  session: Session,
  state: State,
  successor: PrivateState["successor"],
): Promise<Result<ManifestValues | null>> {
  const { values, entries } = state;
  // The retry of a failed create is a delete and a create, of which the delete must lose nothing.
  const retried = values.id?.endsWith(UNFINISHED) ? (successor ?? []) : [];
  const remaining = retried === "unknown" ? entries.map(({ ref }) => ref) : retried;
  const isSpared = isAmong(remaining);
  const spared = entries.filter(({ ref }) => isSpared(ref));
  const departing = entries.filter(({ ref }) => !isSpared(ref));

  const context = await session.connect(values.cluster);
  const appNamespace =
    state.appNamespace ?? (values.app === null ? undefined : (await context.cluster.context()).namespace);
  const options = storedOptionsOf({ ...state, appNamespace });
  const operation = new Operation(context, options, entries, timeoutOf(values, "delete"));
  try {
    await destroy(operation, departing, [...remaining, ...spared.map(({ ref }) => ref)]);
    context.failedCreates.add({ ...state, appNamespace, entries: spared }, retried);
    if (spared.length > 0) context.run.failedCreates.add(state.owner);
    for (const { ref } of retried === "unknown" ? spared : []) {
      const detail =
        "A failed create made it, and the new content was unknown in the plan. If that lacks it, it stays in the cluster untracked: delete or import it.";
      operation.warnings.add(ref, "is left for the retry of a failed create", detail);
    }
    return { values: null, diagnostics: operation.warnings.diagnostics() };
  } catch (error) {
    // What has gone is remembered as missing, so that a plan without -destroy shows the way back.
    const left = entries.map((entry) => operation.inventory.get(entry.ref) ?? inState(entry, "missing"));
    const diagnostics = redacted(diagnosticsOf(error), session.contents, values);
    return { ...writeState({ ...state, entries: left }), diagnostics };
  } finally {
    operation.close();
  }
}
