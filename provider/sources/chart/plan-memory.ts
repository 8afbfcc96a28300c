import { createHash } from "node:crypto";
import { version as providerVersion } from "../../../package.json";
import { typeOfBlock } from "../../../schema/block.ts";
import { chartBlock } from "../../../schema/chart.ts";
import { hashFiles } from "../../helm/chart.ts";
import type { Renderer } from "../../helm/render.ts";
import type { Computed } from "../../lifecycle/source.ts";
import { decodeBlock, encodeValue } from "../../plugin/values.ts";
import { Cache } from "../../system/cache.ts";
import type { Config } from "./arguments.ts";
import type { Prior } from "./content.ts";

const [, TYPES] = typeOfBlock(chartBlock);
const COMPUTED = Object.entries(TYPES).filter(([name]) =>
  ["changes", "manifests", "inventory", "exported"].includes(name),
);
const COMPUTED_TYPE = ["object", Object.fromEntries(COMPUTED)] as const;

/**
 * Terraform plans again before it applies, and rejects any difference. Two renderings can agree by chance, as when a
 * chart lists a map's keys in Go's random order. So the first plan's values, which are masked, are kept for the second.
 */
export class PlanMemory {
  private readonly cache = new Cache("plans");
  private readonly key: string;

  constructor(config: Config, prior: Prior | undefined, { chart }: Renderer, helmVersion: string) {
    const { rendering = "", revision, latest } = prior?.release ?? {};
    const hash = createHash("sha256").update(JSON.stringify([providerVersion, helmVersion, revision, latest]));
    hash.update(rendering);
    // What becomes of an object depends on its entry. A fingerprint changes with every status.
    for (const { status, helmDocument, ...entry } of prior?.entries ?? []) {
      hash.update(JSON.stringify([entry, status.state, helmDocument !== undefined]));
    }
    for (const values of [{ ...config, repository_password: null, set_wo: null }, prior?.values ?? null]) {
      hash.update(encodeValue(values, typeOfBlock(chartBlock)));
    }
    this.key = hashFiles(hash, chart.files).digest("hex");
  }

  async recall(): Promise<Computed | undefined> {
    try {
      return (decodeBlock(await this.cache.read(this.key), COMPUTED_TYPE) as Computed | null) ?? undefined;
    } catch {
      // A damaged file is as good as none.
      return undefined;
    }
  }

  keep(computed: Computed): Promise<void> {
    return this.cache.write(this.key, encodeValue(computed, COMPUTED_TYPE));
  }
}
