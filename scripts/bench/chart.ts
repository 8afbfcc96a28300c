import { CONTENDERS, type Contender, TOOL_NAMES } from "./contenders.ts";
import type { Results } from "./results.ts";
import type { Scenario, ScenarioName } from "./scenarios.ts";
import { STEPS, type Step } from "./workloads.ts";

const CHARTED_SCENARIOS: ScenarioName[] = ["far-one", "far-small", "far-each", "far-file"];
const CHARTED_STEPS: Step[] = ["create", "plan", "update", "destroy"];
const MARGIN = 16;
const LABEL_WIDTH = 150;
const COLUMN_WIDTH = 175;
const LONGEST_BAR = 120;
const ROW_HEIGHT = 20;
const LONGEST_TEXT_BAR = 40;
const WIDTH = 2 * MARGIN + LABEL_WIDTH + CHARTED_STEPS.length * COLUMN_WIDTH;

const columnX = (column: number): number => MARGIN + LABEL_WIDTH + column * COLUMN_WIDTH;
const text = (x: number, content: string, more = ""): string => `<text x="${x}" y="12"${more}>${content}</text>`;

/** An SVG with a panel for each comparison, a column for each step and a bar for each tool. */
export function drawChart(results: Results, scenarios: Record<ScenarioName, Scenario>): string {
  const rows = [
    text(MARGIN, "Median wall seconds. Shorter is better, and each panel has its own scale."),
    ...CHARTED_SCENARIOS.flatMap((name) => panelRows(results, name, scenarios[name].title)),
  ];
  const height = 2 * MARGIN + rows.length * ROW_HEIGHT;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="sans-serif" font-size="12" fill="#222">`,
    "<title>Wall time of each tool at each step</title>",
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    ...rows.map((row, index) => `<g transform="translate(0 ${MARGIN + index * ROW_HEIGHT})">${row}</g>`),
    "</svg>\n",
  ].join("\n");
}

/** The same comparisons in plain text, because a page in a registry can hold no image. */
export function printChart(results: Results, scenarios: Record<ScenarioName, Scenario>): string {
  const panels = CHARTED_SCENARIOS.flatMap((name) => {
    const series = seriesOf(results, name);
    const longest = Math.max(...series.flatMap(({ times }) => times));
    const bars = CHARTED_STEPS.flatMap((step, column) =>
      series.map(({ label, times }, row) => {
        const seconds = times[column] ?? 0;
        const bar = (row === 0 ? "█" : "░").repeat(Math.ceil((seconds / longest) * LONGEST_TEXT_BAR));
        return `  ${(row === 0 ? STEPS[step] : "").padEnd(11)} ${label.padEnd(14)} ${bar} ${seconds.toFixed(1)} s`;
      }),
    );
    return bars.length > 0 ? [scenarios[name].title, ...bars].join("\n") : [];
  });
  return ["```text", panels.join("\n\n"), "```"].join("\n");
}

function seriesOf(results: Results, scenario: ScenarioName): (Contender & { times: number[] })[] {
  return TOOL_NAMES.map((tool) => ({
    ...CONTENDERS[tool],
    times: CHARTED_STEPS.map((step) => results.medianSeconds(scenario, tool, step)),
  })).filter(({ times }) => !times.some(Number.isNaN));
}

function panelRows(results: Results, scenario: ScenarioName, title: string): string[] {
  const series = seriesOf(results, scenario);
  if (series.length === 0) return [];
  const longest = Math.max(...series.flatMap(({ times }) => times));
  const bar = (seconds: number, column: number, colour: string): string => {
    const width = Math.max(1, Math.round((seconds / longest) * LONGEST_BAR));
    const label = text(columnX(column) + width + 4, seconds.toFixed(seconds < 1 ? 2 : 1));
    return `<rect x="${columnX(column)}" width="${width}" height="15" fill="${colour}"/>${label}`;
  };
  return [
    "",
    text(MARGIN, title, ' font-weight="bold" font-size="14"'),
    CHARTED_STEPS.map((step, column) => text(columnX(column), STEPS[step], ' fill="#666"')).join(""),
    ...series.map(
      ({ label, colour, times }) =>
        text(MARGIN, label) + times.map((seconds, column) => bar(seconds, column, colour)).join(""),
    ),
  ];
}
