import { hasCause } from "../cluster/error.ts";
import { type Ref, refOf, stubOf } from "../manifest/identity.ts";
import { succeeded } from "../system/program.ts";
import { attributeOutcomes, failureOf } from "./attribute.ts";
import type { Answer, Batch } from "./batch.ts";
import type { Connection } from "./connection.ts";
import { runOnFiles, timeoutFor } from "./files.ts";
import { findPrinted } from "./printed.ts";
import { Streams } from "./stream.ts";
import type { ServerWarnings } from "./warnings.ts";

/** Gives a batch to kubectl, and repeats parts of it until each object has an answer of its own. */
export class BatchRunner {
  private readonly streams: Streams;

  constructor(
    private readonly connection: Connection,
    private readonly warnings: ServerWarnings,
  ) {
    this.streams = new Streams(connection);
  }

  /** Runs a command that names its object by a path, and so prints nothing to attribute. */
  async runRaw(args: string[], ref: Ref, signal: AbortSignal): Promise<void> {
    const result = await this.connection.run(args, { signal, timeoutMs: timeoutFor([stubOf(ref)]) });
    this.warnings.addPrinted(result.stderr, [ref]);
    if (!succeeded(result)) throw failureOf(result);
  }

  async run(batch: Batch): Promise<Answer[]> {
    await Promise.all([this.connection.defaultNamespace(), this.connection.requireSupportedVersion()]);
    const { args, objects, signal, isStreamed } = batch;
    const result = isStreamed
      ? await this.streams.run(args, objects, signal)
      : await runOnFiles(this.connection, args, objects, () => ({ signal }));
    this.warnings.addPrinted(result.stderr, objects.map(refOf));
    const printed = findPrinted(objects, result.stdout);
    // A stream's errors do not say which object they concern, so files get the last word.
    const outcomes =
      isStreamed && result.ending === "exited"
        ? printed.map((one) => (one ? undefined : "unclear"))
        : attributeOutcomes(objects, result);
    if (outcomes.some((outcome) => hasCause(outcome, "kind not served"))) this.connection.dropDiscoveryCache();

    // Every command here is safe to repeat. At worst, a create finds its own object.
    const unclear = objects.filter((_object, index) => outcomes[index] === "unclear");
    const half = isStreamed ? unclear.length : Math.ceil(unclear.length / 2);
    const repeated: Answer[] = [];
    for (const part of [unclear.slice(0, half), unclear.slice(half)]) {
      if (part.length > 0) repeated.push(...(await this.run({ ...batch, objects: part, isStreamed: false })));
    }
    return outcomes.map((outcome, index) => {
      if (outcome === "unclear") return repeated.shift();
      return outcome ?? (printed[index] === true ? undefined : printed[index]);
    });
  }
}
