import { createHash } from "node:crypto";
import type { ChartValues } from "../../../schema/chart.ts";
import { addressOf, checkVersion } from "../../helm/address.ts";
import { type Chart, isMissing } from "../../helm/chart.ts";
import { digestOfLocalChart, loadLocalChart } from "../../helm/local.ts";
import { Helm } from "../../helm/program.ts";
import { type Download, pullChart } from "../../helm/pull.ts";
import { type Access, Renderer, type Rendering } from "../../helm/render.ts";
import { verifyArchive } from "../../helm/verify.ts";
import { expandHome } from "../../system/home.ts";
import { loginOf, registriesIn } from "../registries.ts";
import type { Session } from "../session.ts";
import { INPUTS, namespaceOf, valuesOf } from "./arguments.ts";
import type { Prior } from "./as-manifest.ts";

/** An install or an upgrade, from its plan to its apply. */
export interface Attempt {
  renderer: Renderer;
  localDigest: string | undefined;
  /** What the plan got from the cluster. Terraform plans again just before it applies, in the same process. */
  rendering?: Rendering;
}

/** What the charts of one provider block share, for the life of the process. */
export class Charts {
  private program: Helm | undefined;
  /** Terraform plans again just before it applies, in the same process. Both must see one chart. */
  private readonly pulled = new Map<string, Promise<Chart>>();
  private readonly attempts = new Map<string, Attempt>();

  constructor(readonly session: Session) {}

  get helm(): Helm {
    this.program ??= new Helm(this.session.helmPath() ?? "", this.session.stopped);
    return this.program;
  }

  /** False while `helm_path` or `registries` is unknown. */
  get hasHelm(): boolean {
    return this.session.helmPath() !== undefined && this.session.registries() !== undefined;
  }

  async access(values: ChartValues): Promise<Access> {
    const { cluster } = await this.session.connect(values.cluster);
    await cluster.api.open();
    return cluster.readOnlyAccess();
  }

  /** `version` is one version, a range, or null for the latest. `fresh` asks the repository, whatever is cached. */
  async load(config: ChartValues, version: string | null, { fresh = false } = {}): Promise<Chart> {
    const source = addressOf(config.chart, config.repository);
    const verification = config.verify ? { keyring: config.keyring && expandHome(config.keyring) } : undefined;
    if (source.type === "local") {
      if (verification) await verifyArchive(this.helm, source.path, source.label, verification);
      return loadLocalChart(source.path, (source, version) => this.pull({ source, version, fresh }));
    }
    const login = loginOf(config.repository_username, config.repository_password);
    const chart = await this.pull({ source, version, login, verification, fresh });
    checkVersion(chart, config.version, source.label);
    return chart;
  }

  private pull({ fresh = false, ...download }: Download): Promise<Chart> {
    const keyOf = (isFresh: boolean): string => JSON.stringify([download, isFresh]);
    const pulled =
      this.pulled.get(keyOf(true)) ??
      this.pulled.get(keyOf(fresh)) ??
      pullChart(this.helm, { ...download, fresh, registries: registriesIn(this.session.registries()) });
    this.pulled.set(keyOf(fresh), pulled);
    pulled.catch(() => this.pulled.delete(keyOf(fresh)));
    return pulled;
  }

  renderer(config: ChartValues, chart: Chart, revision: number, isUpgrade: boolean): Renderer {
    const { postrender } = config;
    return new Renderer(this.helm, chart, {
      name: config.name,
      namespace: namespaceOf(config),
      revision,
      isUpgrade,
      values: valuesOf(config),
      skipCrds: config.skip_crds ?? false,
      skipSchemaValidation: config.skip_schema_validation ?? false,
      postRenderer: postrender
        ? { program: expandHome(postrender.binary_path), args: postrender.args ?? [] }
        : undefined,
    });
  }

  async attempt(config: ChartValues, prior: Prior | undefined): Promise<Attempt> {
    const key = attemptKeyOf(config, prior);
    const known = this.attempts.get(key);
    if (known) return known;
    const chart = await this.load(config, versionToPull(config, prior), { fresh: !prior });
    const renderer = this.renderer(config, chart, prior ? (prior.record?.revision ?? 1) + 1 : 1, prior !== undefined);
    const attempt = { renderer, localDigest: localDigestOf(config) };
    this.attempts.set(key, attempt);
    return attempt;
  }

  forget(config: ChartValues, prior: Prior | undefined): void {
    this.attempts.delete(attemptKeyOf(config, prior));
  }
}

/** The digest of a local chart's files. Undefined for any other. */
export function localDigestOf({ chart, repository }: ChartValues): string | undefined {
  const source = addressOf(chart, repository);
  return source.type === "local" ? digestOfLocalChart(source.path) : undefined;
}

/** Whether it names a local chart that is not there. An earlier resource of the same apply may write it. */
export function isChartMissing({ chart, repository }: ChartValues): boolean {
  const source = addressOf(chart, repository);
  return source.type === "local" && isMissing(source.path);
}

/** A range is resolved once. So is no version at all, which after an import or a move means the installed one. */
export function versionToPull(config: ChartValues, prior: Prior | undefined): string | null {
  if (!prior?.values.chart_version) return config.version;
  const { chart, version, chart_version: resolved } = prior.values;
  const isAsBefore = chart === config.chart && version === config.version;
  return isAsBefore || (prior.record?.origin && !config.version) ? resolved : config.version;
}

function attemptKeyOf(config: ChartValues, prior: Prior | undefined): string {
  const inputs = [...INPUTS.map((name) => config[name]), config.cluster, prior?.values.id];
  return createHash("sha256").update(JSON.stringify(inputs)).digest("hex");
}
