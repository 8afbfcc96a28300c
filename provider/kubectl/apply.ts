import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ApiResource } from "../cluster/cluster.ts";
import type { ClusterError } from "../cluster/error.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { stringify } from "../kube/object/json.ts";
import { type ProgramResult, succeeded } from "../system/program.ts";
import { Batcher, type Job } from "./batch.ts";
import type { Connection } from "./connection.ts";
import { discoveryDocumentsFor } from "./discovery.ts";
import { failureFrom, failureOf, splitMessages } from "./failure.ts";
import type { Handler, Relay } from "./relay.ts";
import { responseWith } from "./response.ts";

/** Longer than the slowest webhook may take. */
const BASE_TIMEOUT_MS = 35_000;
const TIMEOUT_PER_OBJECT_MS = 1000;
const NAMED_FILE = /\/objects\/(\d+)\.json"/;

export interface Application extends Job {
  object: KubeObject;
  resource: ApiResource;
  /** Answers kubectl's requests about the object. */
  serve: Handler;
}

interface Pending extends Application {
  /** kubectl has sent a patch, so its merge has worked. */
  isPatched: boolean;
  settle: (error?: unknown) => void;
}

/** Runs `kubectl apply` against the relay, on many objects at once. Each caller plays the server for its own object. */
export class Applier {
  private readonly batcher = new Batcher<Pending>((batch) =>
    this.run(batch).catch((error) => {
      for (const one of batch) one.settle(error);
    }),
  );

  /** `forward` answers what concerns no object, such as a request for the server's schema. */
  constructor(
    private readonly connection: Connection,
    private readonly relay: Relay,
    private readonly forward: Handler,
    private readonly stopped: AbortSignal,
  ) {}

  /** Resolves when kubectl is done with the object. Rejects if it has failed without sending a patch. */
  apply(application: Application): Promise<void> {
    return new Promise((resolve, reject) =>
      this.batcher.add({ ...application, isPatched: false, settle: (error) => (error ? reject(error) : resolve()) }),
    );
  }

  private async run(batch: Pending[]): Promise<void> {
    const result = await this.start(batch);
    const errors = errorsByIndex(result);
    const unclear = batch.filter((one, index) => {
      const isClear = one.isPatched || succeeded(result) || errors.has(index);
      if (isClear) one.settle(one.isPatched ? undefined : errors.get(index));
      return !isClear;
    });
    // An object that needs no patch cannot be told from one whose error names no file, except in a smaller batch.
    if (result.ending !== "exited" || batch.length === 1) for (const one of unclear) one.settle(failureOf(result));
    else for (const half of halvesOf(unclear)) await this.run(half);
  }

  private async start(batch: Pending[]): Promise<ProgramResult> {
    // kubectl escapes fewer characters of a name than `objectPath` does.
    const byPath = new Map(batch.map((one) => [decodeURIComponent(one.path), one]));
    // With only these kinds to learn, kubectl starts fast, and no cache of its own can be stale.
    const documents = discoveryDocumentsFor(batch.map(({ resource }) => resource));
    const pass = await this.relay.admit(async (request) => {
      const [path = ""] = request.path.split("?");
      const [one, document] = [byPath.get(decodeURIComponent(path)), documents.get(path)];
      if (!one) return document ? responseWith(document) : this.forward(request);
      one.isPatched ||= request.method === "PATCH";
      return one.serve(request);
    });
    try {
      const folder = join(pass.folder, "objects");
      mkdirSync(folder);
      for (const [index, { object }] of batch.entries()) {
        writeFileSync(join(folder, `${String(index).padStart(3, "0")}.json`), stringify(object), { mode: 0o600 });
      }
      // The server checks field names when the patch reaches it.
      const args = ["apply", ...(batch[0]?.flags ?? []), "--validate=false", "--output=name", "-f", folder];
      const timeoutMs = BASE_TIMEOUT_MS + batch.length * TIMEOUT_PER_OBJECT_MS;
      return await this.connection.kubectl.runLocally(args, { env: pass.env, signal: this.stopped, timeoutMs });
    } finally {
      pass.revoke();
    }
  }
}

/** An error goes to the object whose file it names, and never by its position. */
function errorsByIndex({ ending, stderr }: ProgramResult): Map<number, ClusterError> {
  const messages = ending === "exited" ? splitMessages(stderr) : [];
  return new Map(
    messages.flatMap((message): [number, ClusterError][] => {
      const index = NAMED_FILE.exec(message)?.[1];
      return index === undefined ? [] : [[Number(index), failureFrom(message)]];
    }),
  );
}

function halvesOf<T>(items: readonly T[]): T[][] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)].filter((half) => half.length > 0);
}
