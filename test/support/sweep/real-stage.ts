import assert from "node:assert/strict";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { CHART_FILES } from "../model/charts.ts";
import { namespaceObject } from "../objects.ts";
import { startGateway } from "../servers.ts";
import { createWorkspace } from "../workspace.ts";
import { snapshotOf } from "./snapshot.ts";
import { reachGiven } from "./sweep.ts";

/** A case that has not met its fault by then never will. */
const QUIET_MS = 120_000;

const never = () => new Promise(() => {});

/** Where the sweep runs with real Terraform and a real API server. */
export async function createRealStage(context) {
  const workspace = await createWorkspace();
  const gateway = await startGateway(context, workspace);
  await workspace.configure("");
  await workspace.terraform.init();
  let opened = 0;
  return {
    /** Each case has a resource and a namespace of its own. They share Terraform and kubectl, whose starts cost most. */
    batchesOf: (faults) => [faults],
    async open(scenario, count) {
      const namespaces = Array.from({ length: count }, () => `${workspace.namespace}-${opened++}-x`);
      const batch = new Batch(workspace, gateway, scenario, namespaces);
      await batch.prepare();
      return batch;
    },
  };
}

class Batch {
  constructor(workspace, gateway, scenario, namespaces) {
    Object.assign(this, { workspace, gateway, scenario, namespaces });
  }

  async prepare() {
    const { existing, hasNamespace } = this.scenario;
    const { dir, kubectl } = this.workspace;
    for (const name of ["terraform.tfstate", "terraform.tfstate.backup"]) await rm(join(dir, name), { force: true });
    const objects = this.namespaces.flatMap((namespace) => [
      namespaceObject(namespace),
      ...existing.map((one) => ({ ...one, metadata: { ...one.metadata, namespace } })),
    ]);
    if (hasNamespace) await kubectl.run(["--namespace=", "create", "-f", "-"], { input: listOf(objects) });
    await reachGiven(this, this.scenario, this.namespaces.length);
  }

  /** A signal ends all that one Terraform does, so there is a run for each. */
  async run(declaration, faults = []) {
    if (declaration) await this.#configure(declaration);
    const cases = this.namespaces.map((namespace, index) => ({ namespace, fault: faults[index] }));
    const results = new Map();
    for (const signal of new Set(cases.map(({ fault }) => fault?.ends))) {
      const some = cases.filter(({ fault }) => fault?.ends === signal);
      const outcomes = await this.#runTerraform(declaration ? "apply" : "destroy", some, signal);
      for (const [index, one] of some.entries()) results.set(one, outcomes[index]);
    }
    return cases.map((one) => results.get(one));
  }

  async #runTerraform(command, cases, signal) {
    const { terraform } = this.workspace;
    const results = cases.map(() => ({ writes: [], started: [] }));
    const targets = cases.map(({ namespace }) => `-target=k8s_${this.scenario.type}.${namespace}`);
    const args = [command, "-auto-approve", "-json", `-parallelism=${cases.length}`, ...targets];
    const running = terraform.start(args, { detached: true });
    let hasEnded = false;
    const end = () => {
      if (hasEnded || running.exitCode !== null || running.signalCode !== null) return;
      hasEnded = true;
      // Terraform leads a process group of its own, as a CI job does.
      process.kill(-running.pid, signal);
    };
    const quiet = signal && setTimeout(end, QUIET_MS);
    const proxies = results.map((result, index) =>
      injecting(cases[index].fault, result, {
        hasEnded: () => hasEnded,
        onFault() {
          quiet?.refresh();
          if (signal && results.every(({ hasMetFault }) => hasMetFault)) end();
        },
      }),
    );
    this.gateway.fault = (request) => {
      const text = request.url + request.body;
      return proxies[cases.findIndex(({ namespace }) => text.includes(namespace))]?.(request);
    };
    const { stdout, stderr } = await running;
    clearTimeout(quiet);
    assert(stdout, stderr);

    const diagnostics = stdout.split("\n").flatMap((line) => (line.endsWith("}") && JSON.parse(line).diagnostic) || []);
    const { resources = [] } = await terraform.state().catch(() => ({}));
    return cases.map(({ namespace }, index) => {
      const texts = (wanted) =>
        diagnostics.flatMap(({ severity, summary, detail, address = namespace }) =>
          severity === wanted && address.endsWith(namespace) ? `${summary}\n${detail}` : [],
        );
      const hasState = resources.some(({ name, instances }) => name === namespace && instances.length > 0);
      return { ...results[index], errors: texts("error"), warnings: texts("warning"), hasState };
    });
  }

  async look() {
    const { kubectl } = this.workspace;
    const { given, goal } = this.scenario;
    const kinds = `configmaps,secrets,deployments,jobs${(goal ?? given).crdsFor ? ",crds" : ""}`;
    // For many cases, one list of everything costs less than a kubectl for each.
    const where =
      this.namespaces.length > 2 ? ["--all-namespaces"] : this.namespaces.map((one) => `--namespace=${one}`);
    const lists = await Promise.all(where.map((flag) => kubectl.get(kinds, flag)));
    const lives = lists
      .flatMap((list) => list?.items ?? [])
      .filter(({ metadata }) => metadata.name !== "kube-root-ca.crt");
    return this.namespaces.map((namespace) => {
      const own = lives.filter(({ metadata }) => (metadata.namespace ?? metadata.name).includes(namespace));
      return snapshotOf(own, namespace);
    });
  }

  async #configure({ documents, args, crdsFor }) {
    const { write, configure } = this.workspace;
    const { type } = this.scenario;
    const resources = this.namespaces.map(async (namespace) => {
      const crds = crdsFor && { "crds/all.yaml": JSON.stringify(crdsFor(`${namespace}.example.com`)[0]) };
      const files = type === "chart" ? { ...CHART_FILES, ...crds } : {};
      for (const [path, text] of Object.entries(files)) await write(join(namespace, path), text);
      const source =
        type === "chart"
          ? { name: "shop", chart: `./${namespace}`, values: [JSON.stringify({ documents })] }
          : { content: documents.map((document) => JSON.stringify(document)).join("\n---\n") };
      const all = Object.entries({ ...source, ...args, namespace });
      const lines = all.map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`);
      return `resource "k8s_${type}" "${namespace}" {\n${lines.join("")}}\n`;
    });
    await configure((await Promise.all(resources)).join(""));
  }
}

const listOf = (items) => JSON.stringify({ apiVersion: "v1", kind: "List", items });

/**
 * What the proxy does with the requests of one case. `result` gathers what it has seen. One kubectl sends the writes of
 * many cases, so a case that waits for the signal is cut off from the server, and is not kept waiting for an answer.
 */
function injecting(fault, result, { onFault, hasEnded }) {
  const meetFault = () => {
    result.hasMetFault = true;
    onFault();
  };
  return ({ method, url, isWrite, socket }) => {
    const isPast = result.writes.length > fault?.at;
    if (isPast && (fault.ends === "SIGKILL" || (fault.ends && !hasEnded()) || (fault.failsReads && !isWrite)))
      return 503;
    if (!isWrite) return undefined;
    const path = url.replace(/\?.*/, "").replace(/.*\/namespaces\/[^/]+\//, "");
    const isHit = result.writes.push(`${method} ${path}`) - 1 === fault?.at;
    if (isHit && !fault.lands) {
      meetFault();
      return 503;
    }
    return (answer) => {
      const { kind, metadata } = JSON.parse(answer);
      if (method === "POST" && kind === "Job") result.started.push(metadata.name);
      if (isHit) meetFault();
      if (!isHit || fault.failsReads) return answer;
      if (!hasEnded()) socket.destroy();
      return never();
    };
  };
}
