import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { namingSource } from "../diagnostics.ts";
import { type KubeObject, keyOf, refOf } from "../kube/object/identity.ts";
import { stringify, textAt, withUnicodeEscapes } from "../kube/object/json.ts";
import { scratchPath } from "../system/janitor.ts";
import { additionsFor, REPORT } from "./additions.ts";
import type { Capabilities } from "./capabilities.ts";
import { type Chart, isTemplate } from "./chart.ts";
import { type Output, type ReleaseName, readOutput, withOwnership, withoutRepeats } from "./objects.ts";
import {
  checkChartBytes,
  checkChartObjects,
  manifestAndHooks,
  type Piece,
  piecesOf,
  readWritten,
  type Written,
} from "./output.ts";
import { type PostRenderer, postRender } from "./postrender.ts";
import { type Helm, HelmError } from "./program.ts";
import type { Values } from "./values.ts";

export interface Release extends ReleaseName {
  revision: number;
  isUpgrade: boolean;
  values: Values;
  skipCrds: boolean;
  skipSchemaValidation?: boolean;
  postRenderer?: PostRenderer;
}

export interface Rendering {
  /** From crds/. */
  crds: KubeObject[];
  /** With Helm's ownership marks. */
  objects: KubeObject[];
  /** Tests too. */
  hooks: KubeObject[];
  /** The file that each object comes from, by its key. */
  sources: ReadonlyMap<string, string>;
  notes: string;
  capabilities: Capabilities;
}

/** The variables that point helm at a cluster. */
export type Access = Record<string, string>;

const VALUES_SCHEMA = /^(?:charts\/[^/]+\/)*values\.schema\.json$/;
/** JSON may hold these as they are. YAML refuses them, or takes them for line breaks. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Renders one release of a chart, as often as needed, from a private copy. */
export class Renderer {
  private readonly folder = scratchPath("release");
  private readonly args: string[];
  /** Most files come out the same each time, and CRDs can be megabytes. */
  private readonly parsed = new Map<string, Output>();

  constructor(
    private readonly helm: Helm,
    readonly chart: Chart,
    readonly release: Release,
  ) {
    const { name, namespace, revision, values, skipCrds, skipSchemaValidation } = release;
    const additions = additionsFor(revision, values.settings, chart.files.has("templates/NOTES.txt"));
    for (const [path, data] of [...chart.files, ...additions]) {
      // Helm has a flag for this only from 3.16.
      if (skipSchemaValidation && VALUES_SCHEMA.test(path)) continue;
      // A folder's has been applied already, and Helm does not apply an archive's.
      if (path !== ".helmignore") this.write(join("chart", path), data);
    }
    const files = [...values.documents, values.settings].map((document, index) =>
      this.write(`values-${index}.json`, withUnicodeEscapes(stringify(document), UNSAFE_IN_YAML)),
    );
    this.args = [
      ...["template", name, join(this.folder, "chart"), `--namespace=${namespace}`],
      ...files.map((file) => `--values=${file}`),
      ...(skipCrds ? [] : ["--include-crds"]),
    ];
  }

  /** Asks no cluster, so `lookup` finds nothing. */
  offline({ kubeVersion, apiVersions }: Capabilities, isUpgrade: boolean, timeZone?: string): Promise<Rendering> {
    const flags = [`--kube-version=${kubeVersion}`, ...apiVersions.map((version) => `--api-versions=${version}`)];
    return this.render(flags, timeZone ? { TZ: timeZone } : {}, isUpgrade);
  }

  /** With true `lookup` and capabilities. It writes nothing to the cluster. */
  async against(access: Access, timeZone?: string): Promise<Rendering> {
    const flags = [
      "--dry-run=server",
      // Without it, Helm 3 keeps its built-in capabilities. Helm 4 refuses it.
      ...((await this.helm.supportedVersion()).startsWith("3.") ? ["--validate"] : []),
    ];
    return this.render(flags, timeZone ? { ...access, TZ: timeZone } : access, this.release.isUpgrade);
  }

  /** What is in crds/, even if the templates cannot be rendered without it. */
  async crds(access: Access): Promise<KubeObject[]> {
    const files = new Map([...this.chart.files].filter(([path]) => !isTemplate(path)));
    const release = { ...this.release, postRenderer: undefined };
    return (await new Renderer(this.helm, { ...this.chart, files }, release).against(access)).crds;
  }

  private async render(flags: string[], env: NodeJS.ProcessEnv, isUpgrade: boolean): Promise<Rendering> {
    // With --output-dir, Helm does not refuse kinds that are not served yet, or objects that it does not own.
    const output = scratchPath("rendering");
    const args = [...this.args, ...flags, `--output-dir=${output}`, ...(isUpgrade ? ["--is-upgrade"] : [])];
    try {
      const printed = await this.helm.run(`The chart ${this.chart.name} cannot be rendered`, args, env);
      return await this.read(readWritten(this.chart.name, output, printed));
    } catch (error) {
      if (!(error instanceof HelmError)) throw error;
      throw new HelmError(error.summary, error.detail.replaceAll(`${this.folder}/`, ""));
    } finally {
      rmSync(output, { recursive: true, force: true });
    }
  }

  private async read(written: Written): Promise<Rendering> {
    const sources = new Map<string, string>();
    let count = 0;
    const parse = ({ path, text }: Piece): Output => {
      const found = this.parsed.get(text) ?? readOutput(text, path);
      this.parsed.set(text, found);
      count += found.objects.length + found.hooks.length;
      checkChartObjects(this.chart.name, count);
      for (const object of [...found.objects, ...found.hooks]) sources.set(keyOf(refOf(object)), path);
      return found;
    };
    // In crds/, and in what a post-renderer prints, the annotations of a hook mean nothing.
    const allIn = (pieces: Piece[]): KubeObject[] => pieces.map(parse).flatMap((one) => [...one.objects, ...one.hooks]);
    const { namespace, postRenderer } = this.release;
    const crds = allIn(written.definitions);
    let templated: Output[];
    if (postRenderer) {
      const { manifest, hooks } = manifestAndHooks(written);
      const printed = await postRender(postRenderer, manifest, this.helm.stopped);
      checkChartBytes(this.chart.name, Buffer.byteLength(printed));
      const pieces = piecesOf(printed, `${this.chart.name}/postrender`);
      templated = [{ objects: namingSource("postrender", () => allIn(pieces)), hooks: allIn(hooks) }];
    } else {
      templated = written.templates.map(parse);
    }
    const objects = templated.flatMap((one) => one.objects).map((object) => withOwnership(object, this.release));
    const [report] = readOutput(written.report, REPORT).objects;
    const reported = (key: string): string => textAt(report, "data", key) ?? "";
    return {
      crds: withoutRepeats(crds, namespace),
      objects: withoutRepeats(objects, namespace),
      hooks: templated.flatMap((one) => one.hooks),
      sources,
      // Helm takes these out of a template's output, but not out of what `include` returns.
      notes: Buffer.from(reported("notes"), "base64").toString().replaceAll("<no value>", ""),
      capabilities: { kubeVersion: reported("kubeVersion"), apiVersions: JSON.parse(reported("apiVersions")).sort() },
    };
  }

  private write(name: string, data: Buffer | string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, data, { mode: 0o600 });
    return path;
  }
}
