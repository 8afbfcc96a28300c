import { mkdtemp, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { loadAll } from "js-yaml";
import { extract } from "tar";
import { readChart } from "../../provider/helm/chart.ts";
import { DEFAULT_SOURCE } from "../../schema/index.ts";
import { tool } from "../tools.ts";
import { differingPaths, hookJobsOf, type Manifest, type Objects, type Run, snapshot } from "./observe.ts";
import { type Comparable, differencesBetween, recordOf } from "./records.ts";

/** One cluster. */
export interface Side {
  env: Record<string, string>;
  signal: AbortSignal;
}

interface Subject {
  chart: string;
  values: string | undefined;
  helm: string;
  namespace: string;
  folder: string;
}

/** What one tool has done with the chart. */
interface Life {
  installHooks: string[];
  installed: Objects;
  deleteHooks: string[];
  left: Objects;
}

const NAME = "demo";
const TIMEOUT = "90s";
const MAX_OUTPUT_BYTES = 1e9;

export async function compareChart(
  theirs: Side,
  ours: Side,
  subject: Subject,
): Promise<{ summary: string; differences: string[] }> {
  const { chart, values, helm, namespace, folder } = subject;
  const [runTheirs, runOurs] = [runnerOf(theirs, folder), runnerOf(ours, folder)];
  const release = [NAME, `--namespace=${namespace}`];
  const unpacked = await asFolder(chart, folder);
  const source = [unpacked, ...(values ? [`--values=${values}`] : [])];
  const terraform = (...args: string[]): Promise<string> => runOurs(tool("terraform"), [...args, "-no-color"]);
  await writeFile(join(folder, "main.tf"), configurationOf(subject));
  await terraform("init");

  let plan = "";
  const records: (Comparable | undefined)[] = [];
  const byHelm = {
    async install(...flags: string[]) {
      await runTheirs(helm, ["install", ...release, ...source, "--create-namespace", `--timeout=${TIMEOUT}`, ...flags]);
      records.push(await recordOf(runTheirs, NAME, namespace));
    },
    destroy: (...flags: string[]) => runTheirs(helm, ["uninstall", ...release, `--timeout=${TIMEOUT}`, ...flags]),
  };
  const withHelm = await observeLife(runTheirs, byHelm);
  const withChart = await observeLife(runOurs, {
    async install() {
      await terraform("apply", "-auto-approve");
      records.push(await recordOf(runOurs, NAME, namespace));
      plan = await terraform("plan");
    },
    destroy: () => terraform("destroy", "-auto-approve"),
  });

  // What differs between two runs of Helm itself cannot be held against either side.
  const render = async (): Promise<Manifest[]> =>
    loadAll(await runTheirs(helm, ["template", ...release, ...source, "--kube-version=1.34.0"]), null, {
      json: true,
    }).filter(Boolean) as Manifest[];
  const [first, second] = [await render(), await render()];
  const isGenerated = ({ kind, metadata }: Manifest, path: string): boolean =>
    first.some(
      (one, index) =>
        one.kind === kind &&
        one.metadata?.name === metadata.name &&
        differingPaths(one, second[index]).some((varying) => varying.replace(/^\.stringData/, ".data") === path),
    );

  // A second record of Helm's shows which of its values are generated.
  await byHelm.install("--no-hooks");
  await byHelm.destroy("--no-hooks");
  const [theirRecord = {}, ourRecord, theirSecond = {}] = records;

  // Helm was given a folder, so its record lacks what an archive holds in spite of .helmignore.
  const { files } = readChart(unpacked);
  const ignored = [...readChart(chart).files.keys()].filter((name) => !files.has(name));

  const differences = [
    ...(ourRecord
      ? differencesBetween(theirRecord, theirSecond, ourRecord)
          .filter((path) => !ignored.some((name) => path === `.chart.files.${name}`))
          .map((path) => `The records differ in ${path}`)
      : ["k8s_chart writes no record"]),
    ...onlyIn(withHelm.installed, withChart.installed).map((key) => `Only Helm makes ${key}`),
    ...onlyIn(withChart.installed, withHelm.installed).map((key) => `Only k8s_chart makes ${key}`),
    ...[...withHelm.installed].flatMap(([key, object]) => {
      const other = withChart.installed.get(key) ?? object;
      const paths = differingPaths(object, other).filter((path) => !isGenerated(object, path));
      return paths.length > 0 ? `${key} differs in ${paths.join(", ")}` : [];
    }),
    ...(["installHooks", "deleteHooks"] as const).flatMap((hooks) => {
      const [expected, found] = [withHelm[hooks].join(", "), withChart[hooks].join(", ")];
      return expected === found ? [] : `Helm runs the Jobs [${expected}], and k8s_chart [${found}]`;
    }),
    ...(plan.includes("No changes.") ? [] : [`The plan afterwards is not empty:\n${plan}`]),
    ...onlyIn(withChart.left, withHelm.left).map((key) => `Only k8s_chart leaves ${key} behind`),
  ];
  const { installed, installHooks, deleteHooks, left } = withChart;
  const hooks = `${installHooks.length} install and ${deleteHooks.length} delete Jobs`;
  return {
    summary: `${installed.size} objects, ${hooks}, ${left.size} left where Helm leaves ${withHelm.left.size}`,
    differences,
  };
}

async function observeLife(run: Run, steps: Record<"install" | "destroy", () => Promise<unknown>>): Promise<Life> {
  const before = await snapshot(run);
  const added = async (): Promise<Objects> => new Map([...(await snapshot(run))].filter(([key]) => !before.has(key)));
  const installHooks = await hookJobsOf(run, steps.install);
  const installed = await added();
  const deleteHooks = await hookJobsOf(run, steps.destroy);
  return { installHooks, installed, deleteHooks, left: await added() };
}

/** Helm fails on some archives that tar made, as it heeds .helmignore only in a folder. k8s_chart gets them as they are. */
async function asFolder(chart: string, scratch: string): Promise<string> {
  if ((await stat(chart)).isDirectory()) return chart;
  const cwd = await mkdtemp(join(scratch, "unpacked-"));
  await extract({ file: chart, cwd, strip: 1 });
  return cwd;
}

function onlyIn(these: Objects, others: Objects): string[] {
  return [...these.keys()].filter((key) => !others.has(key));
}

function runnerOf({ env, signal }: Side, cwd: string): Run {
  const options = { cwd, env, extendEnv: false, cancelSignal: signal, maxBuffer: MAX_OUTPUT_BYTES, reject: false };
  return async (program, args) => {
    const { failed, command, stdout, stderr } = await execa(program, args, options);
    if (failed) throw new Error(`${command} failed:\n${stderr}`);
    return stdout;
  };
}

function configurationOf({ chart, values, helm, namespace }: Subject): string {
  const quoted = (text: string): string => JSON.stringify(text).replace(/([$%])\{/g, "$1$1{");
  return `terraform {
  required_providers {
    k8s = { source = "${DEFAULT_SOURCE}" }
  }
}
provider "k8s" { helm_path = ${quoted(helm)} }
resource "k8s_chart" "compared" {
  name             = "${NAME}"
  namespace        = "${namespace}"
  create_namespace = true
  chart            = ${quoted(chart)}
  values           = [${values ? `file(${quoted(values)})` : ""}]
  wait             = false
  timeouts {
    create = "${TIMEOUT}"
    delete = "${TIMEOUT}"
  }
}
`;
}
