import assert from "node:assert/strict";
import { ClusterError } from "../../../provider/cluster/error.ts";
import { refOf } from "../../../provider/kube/object/identity.ts";
import { chartArguments } from "../model/charts.ts";
import { MemoryCluster } from "../model/memory-cluster.ts";
import { apply, configOf, plan, startProvider } from "../model/terraform.ts";
import { namespaceObject } from "../objects.ts";
import { snapshotOf } from "./snapshot.ts";
import { reachGiven } from "./sweep.ts";

const NAMESPACE = "swept";
const READS = ["get", "list", "dryRun", "diff"];
const { signal: NEVER } = new AbortController();

/** Where the sweep runs against the model of the cluster, one case at a time. */
export function createModelStage({ failsReads }) {
  const prepared = new Map();
  return {
    batchesOf: (faults) => faults.map((fault) => [fault]),
    /** A read that fails may fail the run. In the plan between a delete and a create, that leaves no state. */
    moreFaults: ({ reads }) =>
      Array.from({ length: failsReads ? reads : 0 }, (_, read) => ({
        name: "a 503 for",
        label: `read ${read + 1}`,
        read,
        mayFail: true,
      })),
    async open(scenario) {
      if (!prepared.has(scenario)) prepared.set(scenario, await prepare(scenario));
      const { cluster, states } = prepared.get(scenario);
      return new Workspace(scenario.type, cluster.copy(), { ...states });
    },
  };
}

async function prepare(scenario) {
  const { type, existing, hasNamespace } = scenario;
  const workspace = new Workspace(type, new MemoryCluster(), {});
  const placed = existing.map((one) => ({ ...one, metadata: { ...one.metadata, namespace: NAMESPACE } }));
  for (const object of [...(hasNamespace ? [namespaceObject(NAMESPACE)] : []), ...placed]) {
    await workspace.cluster.writer.write({ verb: "create", object, isPlain: true }, NEVER);
  }
  await reachGiven(workspace, scenario, 1);
  await new Promise((resolve) => setTimeout(resolve, 1000));
  return workspace;
}

/** A cluster, and a Terraform with one resource, whose name is its type. */
class Workspace {
  constructor(name, cluster, states) {
    Object.assign(this, { name, cluster, states });
  }

  async run(declaration, [fault] = []) {
    const { name, states } = this;
    // Polls keep to the ticks of the clock, so their number depends on when a run starts.
    await new Promise((resolve) => setTimeout(resolve, 2000 - (Date.now() % 2000)));
    const { changes, errors } = await this.#plan(declaration);
    const stop = new AbortController();
    const result = { writes: [], started: [], reads: 0 };
    const diagnostics = changes.flatMap(({ planned }) => planned.diagnostics ?? []);
    const cluster = withFault(this.cluster, fault, stop, result);
    for (const change of errors.length > 0 ? [] : changes) {
      // Terraform may or may not have saved its state between the halves of a replacement. Each death takes one way.
      const onDeleted = () => fault?.lands && delete states[name];
      const applied = await apply(startProvider(cluster, stop.signal), change, stop.signal, onDeleted);
      if (fault?.ends !== "SIGKILL") states[name] = applied.state;
      diagnostics.push(...applied.diagnostics);
    }
    stop.abort();
    const texts = (wanted) =>
      [...new Set([...errors, ...diagnostics])].flatMap(({ severity, summary, detail }) =>
        severity === wanted ? `${summary}\n${detail}` : [],
      );
    assert.doesNotMatch(texts("error").join(), /failed unexpectedly/);
    return [{ ...result, errors: texts("error"), warnings: texts("warning"), hasState: states[name] !== undefined }];
  }

  async look() {
    const lives = this.cluster.objects.filter(({ kind }) => kind !== "Namespace");
    return [snapshotOf(lives, NAMESPACE)];
  }

  async hasChanges(declaration) {
    const { changes, errors } = await this.#plan(declaration);
    return [errors.length > 0 || changes.some(({ action }) => action !== "none")];
  }

  #plan(declaration) {
    const { name, cluster, states } = this;
    const configs = declaration ? { [name]: configOf(name, argumentsOf(name, declaration)) } : {};
    return plan(startProvider(cluster, new AbortController().signal), configs, states, [name]);
  }
}

function argumentsOf(type, { documents, args, crdsFor }) {
  const source =
    type === "chart"
      ? { name: "shop", ...chartArguments({ documents, crds: crdsFor?.(`${NAMESPACE}.example.com`) }) }
      : { content: documents.map((document) => JSON.stringify(document)).join("\n---\n") };
  return { ...source, ...args, namespace: NAMESPACE };
}

/** The cluster as one provider process sees it. `result` gathers what that process does. */
function withFault(cluster, fault, stop, result) {
  const meetFault = () => {
    result.hasMetFault = true;
    if (fault.ends) stop.abort();
    throw new ClusterError(fault.ends ? "cancelled" : fault.lands ? "unreachable" : "unavailable", "Injected.");
  };
  const refuseIfDead = () => fault?.ends === "SIGKILL" && result.hasMetFault && meetFault();

  const write = (method) => async (request, signal) => {
    refuseIfDead();
    const { kind, name } = request.ref ?? refOf(request.object);
    const isHit = result.writes.push(`${request.verb ?? method} ${kind}/${name}`) - 1 === fault?.at;
    if (isHit && !fault.lands) meetFault();
    const landing = cluster.writer[method](request, signal).then((stored) => {
      if (request.verb === "create" && kind === "Job") result.started.push(name);
      return stored;
    });
    return isHit ? landing.finally(meetFault) : landing;
  };
  const read =
    (method) =>
    async (...args) => {
      refuseIfDead();
      if (result.reads++ === fault?.read) meetFault();
      return cluster[method](...args);
    };
  const own = {
    writer: { write: write("write"), delete: write("delete") },
    ...Object.fromEntries(READS.map((method) => [method, read(method)])),
  };
  return new Proxy(cluster, { get: (_, key) => own[key] ?? cluster[key] });
}
