import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { diagnosticOf } from "../../../provider/diagnostics.ts";
import { ClusterContext } from "../../../provider/engine/context.ts";
import { Session } from "../../../provider/lifecycle/session.ts";
import { Unknown } from "../../../provider/plugin/values.ts";
import { createManifestResource } from "../../../provider/resources/manifest/resource.ts";

const HALTED = { severity: "error", summary: "execution halted", detail: "" };

const errorsIn = ({ diagnostics = [] }) => diagnostics.filter(({ severity }) => severity === "error");
const caught = (call) => call.catch((error) => ({ values: null, diagnostics: [diagnosticOf(error)] }));

/** The k8s_manifest of a new provider process. */
export function startProvider(cluster, stopped) {
  const session = new Session(stopped);
  const context = new ClusterContext(cluster, cluster.writer, stopped);
  session.configure({});
  session.connect = async () => context;
  return createManifestResource(session);
}

/** Refreshes and plans. `configs` and `states` are by resource name, and a state is `{ values, private, isTainted }`. */
export async function plan(provider, configs, states, order) {
  const changes = [];
  const errors = [];
  for (const name of order.filter((one) => configs[one] || states[one])) {
    const config = configs[name] ?? null;
    const read = states[name] && (await caught(provider.read(states[name])));
    errors.push(...errorsIn(read ?? {}));
    if (errors.length > 0) break;
    const state = read && { ...states[name], values: read.values, private: read.private };
    const prior = state?.isTainted && config ? undefined : state;
    const planned = await caught(
      provider.plan({ prior: prior?.values ?? null, config, private: prior?.private ?? "" }),
    );
    errors.push(...errorsIn(planned));
    changes.push({ name, config, state, planned, action: actionOf(state, config, planned) });
  }
  return { changes, errors };
}

function actionOf(state, config, planned) {
  if (!config) return "delete";
  if (!state) return "create";
  if (state.isTainted) return "replace";
  return isDeepStrictEqual(planned.values, state.values) ? "none" : "update";
}

/**
 * Carries out one resource's change as Terraform does. Returns its new state, and its errors and warnings.
 * `isForgotten`: Ctrl-C came between the halves of a replacement, so Terraform has dropped the state and calls no more.
 */
export async function apply(provider, { action, config, state, planned }, stopped) {
  const diagnostics = [];
  const end = (last) => ({ state: last, diagnostics, errors: errorsIn({ diagnostics }) });
  const call = async (promise) => {
    const result = await caught(promise);
    diagnostics.push(...(result.diagnostics ?? []));
    return { ...result, hasFailed: errorsIn(result).length > 0 };
  };
  const stateAfter = ({ values, private: text }, before) => (values ? { ...before, values, private: text } : before);

  if (action === "none") return end(state);
  if (action === "delete" || action === "replace") {
    const request = { prior: state.values, planned: null, config: null, private: planned.private };
    const deleted = await call(provider.apply(request));
    if (deleted.hasFailed) return end(stateAfter(deleted, state));
    if (action === "delete") return end(undefined);
  }

  const before = action === "update" ? state : undefined;
  const prior = before?.values ?? null;
  const again = await call(provider.plan({ prior, config, private: before?.private ?? "" }));
  if (stopped.aborted) diagnostics.push(HALTED);
  if (again.hasFailed || stopped.aborted)
    return { ...end(before), isForgotten: action === "replace" && stopped.aborted };
  assert.deepEqual(again.values, planned.values, "the plan changed during the apply");
  const applied = await call(provider.apply({ prior, planned: again.values, config, private: again.private }));
  if (applied.hasFailed) return end(stateAfter(applied, before ?? (applied.values ? { isTainted: true } : undefined)));
  assertAsPlanned(applied.values, again.values);
  return end(stateAfter(applied, before));
}

function assertAsPlanned(actual, planned) {
  if (planned instanceof Unknown) {
    for (const [key, member] of Object.entries(planned.members() ?? {})) assertAsPlanned(actual[key], member);
  } else if (typeof planned === "object" && planned !== null) {
    assert.deepEqual(Object.keys(actual).sort(), Object.keys(planned).sort(), "the result is not the planned one");
    for (const [key, member] of Object.entries(planned)) assertAsPlanned(actual[key], member);
  } else {
    assert.equal(actual, planned, "the result is not the planned one");
  }
}
