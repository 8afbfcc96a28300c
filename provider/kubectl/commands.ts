import type { ApplyMode, DocumentWrite, PatchWrite, Write } from "../cluster/cluster.ts";
import { hasCause, unlessGone } from "../cluster/error.ts";
import { groupKindOf, type KubeObject, type Ref, stubOf } from "../manifest/identity.ts";
import { type JsonObject, stringify, withAt } from "../manifest/json.ts";
import { CRD, isBuiltIn } from "../manifest/kinds.ts";
import { type Marks, markChanges } from "../manifest/marks.ts";
import { Batcher } from "./batch.ts";
import { BatchRunner } from "./batch-runner.ts";
import type { Connection } from "./connection.ts";
import { type Discovery, objectPath } from "./discovery.ts";
import { withPrivateFile } from "./files.ts";
import type { ServerWarnings } from "./warnings.ts";

// With the default, kubectl parses the OpenAPI document again for each object. The merge is the same.
const WITHOUT_OPENAPI = "--openapi-patch=false";
const APPLY_MANAGER = "kubectl-client-side-apply";
const RESTART_MANAGER = "terraform-provider-k8s-restart";
const PRINT_OBJECTS = "--output=json";
const PRINT_NAMES = "--output=name";
/** No object has this resource version, so a server-side apply with it can only create. */
const ONLY_IF_ABSENT = "1";
/** A uid precondition costs a kubectl for each object, so it is for the kinds whose loss cannot be repaired. */
const DELETED_BY_UID = ["namespace", CRD, "persistentvolume", "persistentvolumeclaim", "statefulset.apps"];

type Answer = Promise<KubeObject | undefined>;

export function modeFlags({ serverSide, forceConflicts, fieldManager }: ApplyMode): string[] {
  return [
    ...(serverSide ? ["--server-side"] : []),
    ...(serverSide && forceConflicts ? ["--force-conflicts"] : []),
    ...(fieldManager ? [`--field-manager=${fieldManager}`] : []),
  ];
}

/** The kubectl commands that write. Each takes one object, and runs in a batch with whatever else is waiting. */
export class Commands {
  private readonly runner: BatchRunner;
  private readonly batcher = new Batcher((batch) => this.runner.run(batch));

  constructor(
    private readonly connection: Connection,
    private readonly discovery: Discovery,
    warnings: ServerWarnings,
  ) {
    this.runner = new BatchRunner(connection, warnings);
  }

  async run(write: Write, signal: AbortSignal): Answer {
    const submit = (args: string[], object: KubeObject): Answer => this.batcher.submit(args, object, signal);
    switch (write.verb) {
      case "create":
        return this.create(write, signal);
      case "apply":
        return this.apply(write, [...validationFlags(write), PRINT_OBJECTS], (args) => submit(args, write.object));
      case "patch":
        return this.patch(write, "merge", signal);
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
        return this.delete(write, signal).catch(unlessGone);
    }
  }

  async dryRunApply(write: DocumentWrite, isAlone: boolean, signal: AbortSignal): Promise<void> {
    await this.apply(write, ["--dry-run=server", PRINT_NAMES], (args) =>
      this.batcher[isAlone ? "submitAlone" : "submit"](args, write.object, signal),
    );
  }

  /** The patch goes through a file, because it may hold secrets. */
  patch(write: Omit<PatchWrite, "verb">, type: "merge" | "strategic", signal: AbortSignal): Answer {
    const { ref, patch, resourceVersion, fieldManager } = write;
    return withPrivateFile(stringify(withAt(patch, ["metadata", "resourceVersion"], resourceVersion)), (file) => {
      const args = ["patch", `--type=${type}`, `--patch-file=${file}`, `--field-manager=${fieldManager}`];
      return this.batcher.submitAlone([...args, PRINT_OBJECTS], stubOf(ref), signal);
    });
  }

  /** Unlike apply, it fails if somebody else has made the object meanwhile. */
  private create(write: DocumentWrite, signal: AbortSignal): Answer {
    const { object, mode } = write;
    const flags = [...validationFlags(write), PRINT_OBJECTS];
    if (!mode.serverSide) {
      return this.batcher.submit(
        ["create", `--field-manager=${mode.fieldManager || APPLY_MANAGER}`, ...flags],
        object,
        signal,
      );
    }
    const guarded = withAt(object, ["metadata", "resourceVersion"], ONLY_IF_ABSENT) as KubeObject;
    return this.apply(write, flags, (args) => this.batcher.submit(args, guarded, signal));
  }

  private apply({ mode }: DocumentWrite, flags: string[], submit: (args: string[]) => Answer): Answer {
    const rest = [...modeFlags(mode), ...flags];
    return submit(["apply", WITHOUT_OPENAPI, ...rest]).catch((error) => {
      // Without the server's schema, kubectl can merge only the fields that it was compiled with.
      if (!hasCause(error, "newer than kubectl")) throw error;
      return submit(["apply", ...rest]);
    });
  }

  private async delete({ ref, uid, cascade }: Extract<Write, { verb: "delete" }>, signal: AbortSignal): Answer {
    const resource = uid && DELETED_BY_UID.includes(groupKindOf(ref)) && (await this.discovery.findInAnyVersion(ref));
    // kubectl's own waiting is throttled, and --ignore-not-found would hide the 404 of a stale discovery cache.
    if (!resource)
      return this.batcher.submit(["delete", "--wait=false", `--cascade=${cascade}`, PRINT_NAMES], stubOf(ref), signal);

    const raw = await this.connection.rawFlag(objectPath(resource, ref));
    const propagationPolicy = cascade.replace(/^./, (initial) => initial.toUpperCase());
    const options: JsonObject = { apiVersion: "v1", kind: "DeleteOptions", preconditions: { uid }, propagationPolicy };
    await withPrivateFile(stringify(options), (file) =>
      this.batcher.withProcess(() => this.runner.runRaw(["delete", raw, "-f", file], ref, signal)),
    );
    return undefined;
  }

  private async changeMarks(ref: Ref, from: Marks, to: Marks, signal: AbortSignal): Answer {
    const changes = markChanges(from, to);
    let answer: KubeObject | undefined;
    // The owner goes last: while it is there, an interrupted release is tried again.
    for (const [verb, section] of [
      ["label", changes.labels],
      ["annotate", changes.annotations],
    ] as const) {
      const words = Object.entries(section).map(([key, value]) =>
        value === undefined ? `${key}-` : `${key}=${value}`,
      );
      if (words.length > 0)
        answer = await this.batcher.submit([verb, "--overwrite", ...words, PRINT_OBJECTS], stubOf(ref), signal);
    }
    return answer;
  }
}

/** Checking field names costs kubectl more than its whole start. A built-in kind's need checking only once. */
function validationFlags({ object, isValidated }: DocumentWrite): string[] {
  return isValidated && isBuiltIn(object) ? ["--validate=false"] : [];
}
