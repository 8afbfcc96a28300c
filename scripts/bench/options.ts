import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "../paths.ts";
import { TOOL_NAMES, type ToolName } from "./contenders.ts";
import { SCENARIO_NAMES, type ScenarioName } from "./scenarios.ts";

export const USAGE = `npm run bench -- [OPTIONS]
  --scenarios A,B  Of ${SCENARIO_NAMES.join(", ")}. Default: all
  --tools A,B      Of ${TOOL_NAMES.join(", ")}. Default: all
  --rounds N       Default: 3
  --size N         Objects in "file" and "each". The other sizes scale with it. Default: 300
  --argo-cd FILE   Argo CD's manifests/install.yaml
  --charts DIR     A folder with the archives of podinfo and kube-prometheus-stack
  --write          Put the figures, the method and a chart into the page
  --page FILE      Default: docs/guides/performance.md`;

export interface Options {
  scenarios: ScenarioName[];
  tools: ToolName[];
  rounds: number;
  size: number;
  argoCdFile: string;
  chartsFolder: string;
  /** Where to write, if anywhere. */
  page: string | undefined;
  wantsHelp: boolean;
}

export function parseOptions(args: string[]): Options {
  const text = { type: "string" } as const;
  const flag = { type: "boolean" } as const;
  const { values } = parseArgs({
    args,
    options: {
      scenarios: text,
      tools: text,
      rounds: text,
      size: text,
      "argo-cd": text,
      charts: text,
      page: text,
      write: flag,
      help: flag,
    },
  });
  return {
    scenarios: pick("--scenarios", values.scenarios, SCENARIO_NAMES),
    tools: pick("--tools", values.tools, TOOL_NAMES),
    rounds: positive("--rounds", values.rounds ?? "3"),
    size: positive("--size", values.size ?? "300"),
    argoCdFile: values["argo-cd"] ?? join(ROOT, "../shared/corpus/argo-cd/install.yaml"),
    chartsFolder: resolve(values.charts ?? join(ROOT, "../shared/corpus/charts")),
    page: values.write ? (values.page ?? join(ROOT, "docs/guides/performance.md")) : undefined,
    wantsHelp: values.help ?? false,
  };
}

function pick<Name extends string>(flag: string, list: string | undefined, names: readonly Name[]): Name[] {
  const picked: readonly string[] = list?.split(",") ?? names;
  const unknown = picked.find((name) => !names.includes(name as Name));
  if (unknown !== undefined) throw new Error(`${flag} has no "${unknown}". It takes ${names.join(", ")}.`);
  return names.filter((name) => picked.includes(name));
}

function positive(flag: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${flag} takes a whole number above 0, not "${text}".`);
  return Number(text);
}
