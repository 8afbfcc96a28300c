import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { diagnosticOf } from "../../../provider/diagnostics.ts";
import { ClusterContext } from "../../../provider/engine/context.ts";
import { Session } from "../../../provider/lifecycle/session.ts";
import { Unknown } from "../../../provider/plugin/values.ts";
import { createChartResource } from "../../../provider/resources/chart/resource.ts";
import { createManifestResource } from "../../../provider/resources/manifest/resource.ts";
import { createPatchResource } from "../../../provider/resources/patch/resource.ts";
import { blankOf } from "../../../schema/block.ts";
import { chartBlock } from "../../../schema/chart.ts";
import { manifestBlock } from "../../../schema/manifest.ts";
import { patchBlock } from "../../../schema/patch.ts";

const TYPES = {
  manifest: { block: manifestBlock, create: createManifestResource },
  chart: { block: chartBlock, create: createChartResource },
  patch: { block: patchBlock, create: createPatchResource },
};

const HALTED = { severity: "error", summary: "execution halted", detail: "" };

const errorsIn = ({ diagnostics = [] }) => diagnostics.filter(({ severity }) => severity === "error");
const caught = (call) => call.catch((error) => ({ values: null, diagnostics: [diagnosticOf(error)] }));

/** A resource's name starts with its type, unless it is a manifest. */
export const typeOf = (name) => Object.keys(TYPES).find((type) => name.startsWith(type)) ?? "manifest";

/** A resource's configuration, with null for all that `args` lack. */
export const configOf = (name, args) => ({ ...blankOf(TYPES[typeOf(name)].block), ...args });

/** A new provider process. Returns a function from a resource's name to the code behind its type. */
export function startProvider(cluster, stopped) {
  const session = new Session(stopped);
  const context = new ClusterContext(cluster, cluster.writer, stopped);
  session.configure({});
  session.connect = async () => context;
  const resources = {};
  return (name) => {
    resources[typeOf(name)] ??= TYPES[typeOf(name)].create(session);
    return resources[typeOf(name)];
  };
}

/** Refreshes and plans. `configs` and `states` are by resource name, and a state is `{ values, private, isTainted }`. */
export async function plan(provider, configs, states, order) {
  const changes = [];
  const errors = [];
  for (const name of order.filter((one) => configs[one] || states[one])) {
    const config = configs[name] ?? null;
    const read = states[name] && (await caught(provider(name).read(states[name])));
    errors.push(...errorsIn(read ?? {}));
    if (errors.length > 0) break;
    const state = read && { ...states[name], values: read.values, private: read.private };
    const prior = state?.isTainted && config ? undefined : state;
    const planned = await caught(
      provider(name).plan({ prior: prior?.values ?? null, config, private: prior?.private ?? "" }),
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
 * `isForgotten`: a replacement ended between its halves, so Terraform has dropped the state and has no new one.
 * `onDeleted` is called between those halves.
 */
export async function apply(provider, { name, action, config, state, planned }, stopped, onDeleted = () => {}) {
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
    const deleted = await call(provider(name).apply(request));
    if (deleted.hasFailed) return end(stateAfter(deleted, state));
    if (action === "delete") return end(undefined);
    onDeleted();
  }

  const before = action === "update" ? state : undefined;
  const prior = before?.values ?? null;
  const again = await call(provider(name).plan({ prior, config, private: before?.private ?? "" }));
  if (stopped.aborted) diagnostics.push(HALTED);
  if (again.hasFailed || stopped.aborted) return { ...end(before), isForgotten: action === "replace" };
  assertAsPlanned(again.values, planned.values, "the plan changed during the apply");
  const applied = await call(provider(name).apply({ prior, planned: again.values, config, private: again.private }));
  if (applied.hasFailed) return end(stateAfter(applied, before ?? (applied.values ? { isTainted: true } : undefined)));
  assertAsPlanned(applied.values, again.values, "the result is not the planned one");
  return end(stateAfter(applied, before));
}

function assertAsPlanned(value, planned, message) {
  const actual = value instanceof Unknown ? (value.members() ?? value) : value;
  if (planned instanceof Unknown) {
    for (const [key, member] of Object.entries(planned.members() ?? {})) assertAsPlanned(actual[key], member, message);
  } else if (typeof planned === "object" && planned !== null) {
    assert.deepEqual(Object.keys(actual).sort(), Object.keys(planned).sort(), message);
    for (const [key, member] of Object.entries(planned)) assertAsPlanned(actual[key], member, message);
  } else {
    assert.equal(actual, planned, message);
  }
}
