import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type KubeObject, keyOf, refOf } from "../kube/object/identity.ts";
import { stringify, textAt, withUnicodeEscapes } from "../kube/object/json.ts";
import { scratchPath } from "../system/janitor.ts";
import { additionsFor, REPORT } from "./additions.ts";
import type { Capabilities } from "./capabilities.ts";
import { type Chart, isTemplate } from "./chart.ts";
import { type Output, type ReleaseName, readOutput, withOwnership, withoutRepeats } from "./objects.ts";
import { type Helm, HelmError } from "./program.ts";
import type { Values } from "./values.ts";

export interface Release extends ReleaseName {
  revision: number;
  isUpgrade: boolean;
  values: Values;
  skipCrds: boolean;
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

const IN_CRDS_FOLDER = /^[^/]+\/(?:charts\/[^/]+\/)*crds\//;
/** Charts keep one in crds/ for kustomize's users, and count on `helm package` to leave it out. */
const KUSTOMIZATION = /\/kustomization\.ya?ml$/;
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
    const { name, namespace, revision, values, skipCrds } = release;
    const additions = additionsFor(revision, values.settings, chart.files.has("templates/NOTES.txt"));
    for (const [path, data] of [...chart.files, ...additions]) {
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
  async against(access: Access): Promise<Rendering> {
    const flags = [
      "--dry-run=server",
      // Without it, Helm 3 keeps its built-in capabilities. Helm 4 refuses it.
      ...((await this.helm.supportedVersion()).startsWith("3.") ? ["--validate"] : []),
    ];
    return this.render(flags, access, this.release.isUpgrade);
  }

  /** What is in crds/, even if the templates cannot be rendered without it. */
  async crds(access: Access): Promise<KubeObject[]> {
    const files = new Map([...this.chart.files].filter(([path]) => !isTemplate(path)));
    return (await new Renderer(this.helm, { ...this.chart, files }, this.release).against(access)).crds;
  }

  private async render(flags: string[], env: NodeJS.ProcessEnv, isUpgrade: boolean): Promise<Rendering> {
    // With --output-dir, Helm does not refuse kinds that are not served yet, or objects that it does not own.
    const output = scratchPath("rendering");
    const args = [...this.args, ...flags, `--output-dir=${output}`, ...(isUpgrade ? ["--is-upgrade"] : [])];
    try {
      const printed = await this.helm.run(`The chart ${this.chart.name} cannot be rendered`, args, env);
      const written = printed.split("\n").filter((line) => line.startsWith(`wrote ${output}/`));
      return this.read(output, new Set(written.map((line) => line.slice(`wrote ${output}/`.length))));
    } catch (error) {
      if (!(error instanceof HelmError)) throw error;
      throw new HelmError(error.summary, error.detail.replaceAll(`${this.folder}/`, ""));
    } finally {
      rmSync(output, { recursive: true, force: true });
    }
  }

  private read(output: string, paths: ReadonlySet<string>): Rendering {
    const definitions: Output[] = [];
    const templated: Output[] = [];
    const sources = new Map<string, string>();
    let report: KubeObject | undefined;
    for (const path of paths) {
      if (IN_CRDS_FOLDER.test(path) && KUSTOMIZATION.test(path)) continue;
      const text = readFileSync(join(output, path), "utf8");
      const found = this.parsed.get(text) ?? readOutput(text, path);
      this.parsed.set(text, found);
      for (const object of [...found.objects, ...found.hooks]) sources.set(keyOf(refOf(object)), path);
      if (path.endsWith(REPORT)) report = found.objects[0];
      else (IN_CRDS_FOLDER.test(path) ? definitions : templated).push(found);
    }
    const { namespace } = this.release;
    const reported = (key: string): string => textAt(report, "data", key) ?? "";
    const objects = templated.flatMap((one) => one.objects).map((object) => withOwnership(object, this.release));
    // In crds/, the annotations of a hook mean nothing.
    const crds = definitions.flatMap((one) => [...one.objects, ...one.hooks]);
    return {
      crds: withoutRepeats(crds, namespace),
      objects: withoutRepeats(objects, namespace),
      hooks: templated.flatMap((one) => one.hooks),
      sources,
      notes: Buffer.from(reported("notes"), "base64").toString(),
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
