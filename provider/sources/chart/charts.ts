import type { ChartValues } from "../../../schema/chart.ts";
import { addressOf, checkVersion } from "../../helm/address.ts";
import { type Chart, isMissing } from "../../helm/chart.ts";
import { digestOfLocalChart, loadLocalChart } from "../../helm/local.ts";
import { Helm } from "../../helm/program.ts";
import { type Download, pullChart } from "../../helm/pull.ts";
import { type Access, Renderer } from "../../helm/render.ts";
import { verifyArchive } from "../../helm/verify.ts";
import { loginOf, registriesIn } from "../../lifecycle/registries.ts";
import type { Session } from "../../lifecycle/session.ts";
import { expandHome } from "../../system/home.ts";
import { namespaceOf, valuesOf } from "./arguments.ts";

/** What the charts of one provider block share, for the life of the process. */
export class Charts {
  private program: Helm | undefined;
  /** Terraform plans again just before it applies, in the same process. Both must see one chart. */
  private readonly pulled = new Map<string, Promise<Chart>>();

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
    await Promise.all([cluster.context(), cluster.api.open()]);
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
