import { gzipSync } from "node:zlib";
import { Header } from "tar";
import { describe, expect, test } from "vitest";
import { ASSUMED_CAPABILITIES } from "../../../provider/helm/capabilities.ts";
import { readChart, unpackChart } from "../../../provider/helm/chart.ts";
import { Helm } from "../../../provider/helm/program.ts";
import { Renderer } from "../../../provider/helm/render.ts";
import { readValues } from "../../../provider/helm/values.ts";
import { archiveOf, chartFiles, HELMS } from "../../support/charts.ts";
import { createFolder } from "../../support/folder.ts";

const MEGABYTE = 1024 * 1024;

/** An archive of one entry of zeros. gzip's members may follow one another, so it is never whole in memory. */
function zeros(megabytes, type = "File") {
  const header = new Header({ path: "shop/zeros", type, mode: 0o644, size: megabytes * MEGABYTE });
  header.encode();
  const megabyte = gzipSync(Buffer.alloc(MEGABYTE));
  return Buffer.concat([gzipSync(header.block), ...Array(megabytes).fill(megabyte), gzipSync(Buffer.alloc(1024))]);
}

test("an archive is refused while it is read, for all that it holds", async () => {
  const subcharts = { "charts/a.tgz": zeros(60), "charts/b.tgz": zeros(60) };
  const archives = [zeros(6000), zeros(600, "ExtendedHeader"), await archiveOf(chartFiles({}, subcharts))];
  for (const archive of archives) expect(() => unpackChart(archive, "a.tgz")).toThrow("The chart a.tgz is too large");
  const folder = await createFolder(chartFiles({}, subcharts));
  expect(() => readChart(folder)).toThrow("more than 100 MB");
  expect(() => unpackChart(gzipSync(zeros(600)), "a.tgz")).toThrow("compressed twice");

  let nested = await archiveOf(chartFiles({}));
  for (let depth = 0; depth <= 20; depth++) nested = await archiveOf(chartFiles({}, { "charts/a.tgz": nested }));
  expect(() => unpackChart(nested, "a.tgz")).toThrow("nested too deeply");
});

const many = (prefix, count, metadata = "") =>
  `apiVersion: v1\nkind: List\nmetadata: { ${metadata} }\nitems:\n{{- range until ${count} }}
- { apiVersion: v1, kind: ConfigMap, metadata: { name: ${prefix}{{ . }} } }{{ end }}`;
const large = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\n#{{ repeat 34000000 "x" }}`;

async function render(program, templates) {
  const release = { name: "a", namespace: "a", revision: 1, values: readValues([], []) };
  const chart = readChart(await createFolder(chartFiles(templates)));
  const helm = new Helm(program, new AbortController().signal);
  return new Renderer(helm, chart, release).offline(ASSUMED_CAPABILITIES, false);
}

test("the limits on objects and on size are for the whole chart", async () => {
  const [[, program]] = HELMS;
  const templates = { "a.yaml": many("a", 10_000), "b.yaml": many("b", 10_000) };
  expect((await render(program, templates)).objects).toHaveLength(20_000);
  const hook = many("c", 1, "annotations: { helm.sh/hook: pre-install }");
  await expect(render(program, { ...templates, "c.yaml": hook })).rejects.toThrow("shop has too many objects");
  await expect(render(program, { "a.yaml": large("a"), "b.yaml": large("b") })).rejects.toThrow("renders too much");
});

describe.for(HELMS)("%s", ([, program]) => {
  test("a template that prints without end is stopped", async () => {
    const endless = '{{ range until 99999 }}{{ range until 99999 }}{{ repeat 9999 "x" }}{{ end }}{{ end }}';
    await expect(render(program, { "a.yaml": endless })).rejects.toThrow("needs too much memory");
  });
});
