import { type KubeObject, keyOf, type Ref, refOf, stubOf } from "../manifest/identity.ts";
import { isObject, listAt, parseJson } from "../manifest/json.ts";
import { type Marks, metadataOf } from "../manifest/marks.ts";
import { succeeded } from "../system/program.ts";
import { attributeOutcomes } from "./attribute.ts";
import { type Answer, Batcher } from "./batch.ts";
import type { Connection } from "./connection.ts";
import { hasCause, unlessGone } from "./failure.ts";
import { runOnFiles } from "./files.ts";

// With the default, kubectl parses the OpenAPI document again for each object. The merge is the same.
const APPLY = ["apply", "--openapi-patch=false"];
const PRINT_OBJECTS = "--output=json";

export interface ApplyMode {
  serverSide: boolean;
  forceConflicts: boolean;
  fieldManager: string | null;
}

export function modeFlags({ serverSide, forceConflicts, fieldManager }: ApplyMode): string[] {
  return [
    ...(serverSide ? ["--server-side"] : []),
    ...(serverSide && forceConflicts ? ["--force-conflicts"] : []),
    ...(fieldManager ? [`--field-manager=${fieldManager}`] : []),
  ];
}

/** The kubectl commands that write. Each takes one object, and runs in a batch with whatever else is waiting. */
export class Commands {
  private readonly batcher = new Batcher((args, objects, signal) => this.runBatch(args, objects, signal));

  constructor(private readonly connection: Connection) {}

  /** Returns the object as the server stored it. */
  apply(
    object: KubeObject,
    mode: ApplyMode,
    signal: AbortSignal,
    flags: string[] = [],
  ): Promise<KubeObject | undefined> {
    return this.batcher.submit([...APPLY, ...modeFlags(mode), ...flags, PRINT_OBJECTS], object, signal);
  }

  async dryRunApply(object: KubeObject, mode: ApplyMode, signal: AbortSignal): Promise<void> {
    await this.batcher.submit([...APPLY, ...modeFlags(mode), "--dry-run=server"], object, signal);
  }

  async setLastApplied(object: KubeObject, signal: AbortSignal): Promise<void> {
    await this.batcher.submit(["apply", "set-last-applied", "--create-annotation"], object, signal);
  }

  /** Starts the deletion. kubectl's own waiting is throttled to five objects a second. */
  async delete(ref: Ref, cascade: string, signal: AbortSignal): Promise<void> {
    // --ignore-not-found would also hide the 404 that a stale discovery cache leads to.
    await this.batcher
      .submit(["delete", "--wait=false", `--cascade=${cascade}`], stubOf(ref), signal)
      .catch(unlessGone);
  }

  /** Changes this provider's marks on an object, and nothing else. */
  async changeMarks(ref: Ref, from: Marks, to: Marks, signal: AbortSignal): Promise<void> {
    // The owner goes last: while it is there, an interrupted release is tried again.
    for (const [verb, section] of [
      ["label", "labels"],
      ["annotate", "annotations"],
    ] as const) {
      const changes = Object.entries(metadataOf(to)[section])
        .filter(([key, value]) => value !== metadataOf(from)[section][key])
        .map(([key, value]) => (value === undefined ? `${key}-` : `${key}=${value}`));
      if (changes.length > 0) await this.batcher.submit([verb, "--overwrite", ...changes], stubOf(ref), signal);
    }
  }

  private async runBatch(args: string[], objects: KubeObject[], signal: AbortSignal): Promise<Answer[]> {
    await Promise.all([this.connection.defaultNamespace(), this.connection.requireSupportedVersion()]);
    const printsObjects = args.includes(PRINT_OBJECTS);
    const command = printsObjects ? args : [...args, "--output=name"];
    const result = await runOnFiles(this.connection, command, objects, () => ({ signal }));
    if (printsObjects && succeeded(result)) return printedVersionsOf(objects, result.stdout);
    const outcomes = attributeOutcomes(objects, result);
    if (outcomes.some((outcome) => hasCause(outcome, "kind not served"))) this.connection.dropDiscoveryCache();

    // Every command here is safe to repeat.
    const unclear = objects.filter((_object, index) => outcomes[index] === "unclear");
    const half = Math.ceil(unclear.length / 2);
    const repeated: Answer[] = [];
    for (const part of [unclear.slice(0, half), unclear.slice(half)]) {
      if (part.length > 0) repeated.push(...(await this.runBatch(args, part, signal)));
    }
    return outcomes.map((outcome) => (outcome === "unclear" ? repeated.shift() : outcome));
  }
}

function printedVersionsOf(objects: KubeObject[], stdout: string): Answer[] {
  const printed = stdout.startsWith("{") ? parseJson(stdout) : null;
  const items = (objects.length === 1 ? [printed] : listAt(printed, "items")).filter(isObject) as KubeObject[];
  const byKey = new Map(items.map((item) => [keyOf(refOf(item)), item]));
  return objects.map((object) => byKey.get(keyOf(refOf(object))));
}
