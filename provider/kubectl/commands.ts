import type { ApplyMode, DocumentWrite, Write } from "../cluster/cluster.ts";
import { unlessGone } from "../cluster/error.ts";
import { type KubeObject, type Ref, stubOf } from "../manifest/identity.ts";
import { equal, withoutNulls } from "../manifest/json.ts";
import { isBuiltIn } from "../manifest/kinds.ts";
import { type Marks, metadataOf } from "../manifest/marks.ts";
import { Batcher } from "./batch.ts";
import { BatchRunner } from "./batch-runner.ts";
import type { Connection } from "./connection.ts";

// With the default, kubectl parses the OpenAPI document again for each object. The merge is the same.
const APPLY = ["apply", "--openapi-patch=false"];
const APPLY_MANAGER = "kubectl-client-side-apply";
const RESTART_MANAGER = "terraform-provider-k8s-restart";
const PRINT_OBJECTS = "--output=json";
const PRINT_NAMES = "--output=name";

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

  async run(write: Write, signal: AbortSignal): Promise<KubeObject | undefined> {
    const submit = (args: string[], object: KubeObject): Promise<KubeObject | undefined> =>
      this.batcher.submit(args, object, signal);
    switch (write.verb) {
      case "create":
      case "apply":
        return submit([...commandFor(write), ...validationFlags(write), PRINT_OBJECTS], write.object);
      case "set-last-applied":
        return submit(["apply", "set-last-applied", "--create-annotation", PRINT_NAMES], write.object);
      case "mark":
        return this.changeMarks(write.ref, write.from, write.to, signal);
      case "restart": {
        // kubectl rollout restart refuses a paused Deployment, and a second restart within a second.
        const patch = JSON.stringify({ spec: { template: { metadata: { annotations: write.annotations } } } });
        return submit(
          ["patch", "--type=merge", `--patch=${patch}`, `--field-manager=${RESTART_MANAGER}`, PRINT_NAMES],
          stubOf(write.ref),
        );
      }
      case "delete":
        // kubectl's own waiting is throttled, and --ignore-not-found would hide the 404 of a stale discovery cache.
        return submit(["delete", "--wait=false", `--cascade=${write.cascade}`, PRINT_NAMES], stubOf(write.ref)).catch(
          unlessGone,
        );
    }
  }

  async dryRunApply(object: KubeObject, mode: ApplyMode, signal: AbortSignal): Promise<void> {
    await this.batcher.submit([...APPLY, ...modeFlags(mode), "--dry-run=server", PRINT_NAMES], object, signal);
  }

  private async changeMarks(ref: Ref, from: Marks, to: Marks, signal: AbortSignal): Promise<undefined> {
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

/** `kubectl create` stores what apply would, in one request instead of two, and fails if the object has appeared. */
function commandFor({ verb, object, mode }: DocumentWrite): string[] {
  // Only apply drops nulls, or goes server-side.
  if (verb === "apply" || mode.serverSide || !equal(object, withoutNulls(object)))
    return [...APPLY, ...modeFlags(mode)];
  return ["create", "--save-config", `--field-manager=${mode.fieldManager || APPLY_MANAGER}`];
}

/** Checking field names costs kubectl more than its whole start. A built-in kind's need checking only once. */
function validationFlags({ object, isValidated }: DocumentWrite): string[] {
  return isValidated && isBuiltIn(object) ? ["--validate=false"] : [];
}
