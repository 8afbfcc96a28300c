// A chart's cost must grow in proportion to its inputs. Each scenario here has a twin with four times as much.
import { join } from "node:path";
import { ROOT } from "../paths.ts";
import type { Step, Workload } from "./workloads.ts";

export const GROWTH_NAMES = ["sets", "more-sets", "braces", "more-braces"] as const;
export const GROWTH = 4;

interface Growing {
  title: string;
  workload(): Workload;
  layout: { chart: string; more: string };
  tools: ["k8s"];
  steps: Step[];
  alternatesWith?: (typeof GROWTH_NAMES)[number];
}

/** With a `size` of 300: 1,000 `set` entries, and a value with 15,000 unclosed braces. */
export function growthScenarios(size: number): Record<(typeof GROWTH_NAMES)[number], Growing> {
  const [entries, braces] = [Math.ceil((size * 10) / 3), size * 50];
  return {
    sets: withSettings(entries),
    "more-sets": { ...withSettings(entries * GROWTH), alternatesWith: "sets" },
    braces: withBraces(braces),
    "more-braces": { ...withBraces(braces * GROWTH), alternatesWith: "braces" },
  };
}

function withSettings(count: number): Growing {
  const keys = Array.from({ length: count }, (_, index) => `entry${index}`).sort();
  const set = keys.map((key) => `{ name = "${key}", value = "1" },\n`).join("");
  const values = Object.fromEntries(keys.map((key) => [key, 1]));
  return echoing(`A chart with ${count.toLocaleString("en")} \`set\` entries`, {}, `set = [\n${set}]`, values);
}

function withBraces(count: number): Growing {
  const values = { text: "{{".repeat(count) };
  return echoing(`A chart value with ${count.toLocaleString("en")} unclosed braces`, values, "", values);
}

function echoing(title: string, values: object, more: string, echoed: object): Growing {
  const expected = { kind: "ConfigMap", metadata: { name: "echo" }, data: { values: JSON.stringify(echoed) } };
  return {
    title,
    workload: () => ({ documents: () => [JSON.stringify(values)], expected: () => [expected] }),
    layout: { chart: join(ROOT, "scripts/bench/echo"), more },
    tools: ["k8s"],
    steps: ["create", "plan", "destroy"],
  };
}
