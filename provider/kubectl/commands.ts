import { type KubeObject, type Ref, stubOf } from "../manifest/identity.ts";
import { equal, withoutNulls } from "../manifest/json.ts";
import { type Marks, metadataOf } from "../manifest/marks.ts";
import { Batcher } from "./batch.ts";
import { BatchRunner } from "./batch-runner.ts";
import type { Connection } from "./connection.ts";
import { unlessGone } from "./failure.ts";

// With the default, kubectl parses the OpenAPI document again for each object. The merge is the same.
const APPLY = ["apply", "--openapi-patch=false"];
const APPLY_MANAGER = "kubectl-client-side-apply";
const PRINT_OBJECTS = "--output=json";
const PRINT_NAMES = "--output=name";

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
  private readonly batcher: Batcher;

  constructor(connection: Connection) {
    const runner = new BatchRunner(connection);
    this.batcher = new Batcher((batch) => runner.run(batch));
  }

  /**
   * As `apply`, for an object that does not exist. `kubectl create` stores the same, in one request instead of two,
   * and fails if somebody else has made the object meanwhile.
   */
  create(object: KubeObject, mode: ApplyMode, signal: AbortSignal, flags: string[]): Promise<KubeObject | undefined> {
    // Only apply drops nulls, or goes server-side.
    if (mode.serverSide || !equal(object, withoutNulls(object))) return this.apply(object, mode, signal, flags);
    const manager = `--field-manager=${mode.fieldManager || APPLY_MANAGER}`;
    return this.batcher.submit(["create", "--save-config", manager, ...flags, PRINT_OBJECTS], object, signal);
  }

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
    await this.batcher.submit([...APPLY, ...modeFlags(mode), "--dry-run=server", PRINT_NAMES], object, signal);
  }

  async setLastApplied(object: KubeObject, signal: AbortSignal): Promise<void> {
    await this.batcher.submit(["apply", "set-last-applied", "--create-annotation", PRINT_NAMES], object, signal);
  }

  /** Starts the deletion. kubectl's own waiting is throttled to five objects a second. */
  async delete(ref: Ref, cascade: string, signal: AbortSignal): Promise<void> {
    // --ignore-not-found would also hide the 404 that a stale discovery cache leads to.
    await this.batcher
      .submit(["delete", "--wait=false", `--cascade=${cascade}`, PRINT_NAMES], stubOf(ref), signal)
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
      if (changes.length > 0)
        await this.batcher.submit([verb, "--overwrite", ...changes, PRINT_NAMES], stubOf(ref), signal);
    }
  }
}
