import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { KubeObject } from "../manifest/identity.ts";
import { stringify } from "../manifest/json.ts";
import { debug } from "../system/log.ts";
import { type ProgramResult, succeeded } from "../system/program.ts";
import type { Connection } from "./connection.ts";
import { timeoutFor } from "./files.ts";
import { findPrinted } from "./printed.ts";

/** These handle each object as it arrives. `apply` reads all of its input first. */
const STREAMING_VERBS = ["create", "delete"];
/** kubectl reads this much before it decides between JSON and YAML. */
const PEEKED_BYTES = 4096;
/**
 * kubectl keeps its errors until its input ends, so a silence ends the input. With a slow credential plugin or server,
 * the silence grows to twice what a success has taken.
 */
const SILENCE_MS = { least: 500, most: 5000 };
const IDLE_MS = 5000;

export function canStream([verb]: readonly string[]): boolean {
  return STREAMING_VERBS.includes(verb ?? "");
}

/** Keeps kubectl processes running between batches, so that many small ones cost one start. */
export class Streams {
  private readonly open = new Set<Stream>();
  private silenceMs = SILENCE_MS.least;

  constructor(private readonly connection: Connection) {}

  /** The result of a kubectl that had run on just these objects, except that its errors name no file. */
  async run(args: string[], objects: readonly KubeObject[], signal: AbortSignal): Promise<ProgramResult> {
    const idle = [...this.open].find((stream) => stream.isIdle && stream.command === args.join(" "));
    const stream = idle ?? new Stream(this.connection, args, () => this.open.delete(stream));
    this.open.add(stream);
    const startedAt = performance.now();
    const result = await stream.feed(objects, signal, this.silenceMs);
    const tookMs = Math.round(performance.now() - startedAt);
    if (succeeded(result)) this.silenceMs = Math.min(Math.max(this.silenceMs, 2 * tookMs), SILENCE_MS.most);
    debug(`kubectl ${stream.command} -f - (batch of ${objects.length}, ${tookMs} ms)`);
    return result;
  }
}

/** One `kubectl VERB -f -`, which works on one batch at a time. */
class Stream {
  readonly command: string;
  private readonly input = new PassThrough();
  private readonly killer = new AbortController();
  private readonly ended: Promise<ProgramResult>;
  private onOutput: ((chunk: Buffer) => void) | undefined;
  /** What it has written to standard error since the last batch ended. */
  private readonly errorChunks: Buffer[] = [];
  private closer: NodeJS.Timeout | undefined;

  constructor(
    private readonly connection: Connection,
    args: string[],
    onEnd: () => void,
  ) {
    this.command = args.join(" ");
    const onOutput = (chunk: Buffer): void => this.onOutput?.(chunk);
    const onErrorOutput = (chunk: Buffer): unknown => this.errorChunks.push(chunk);
    this.ended = connection.run([...args, "-f", "-"], {
      input: this.input,
      onOutput,
      onErrorOutput,
      signal: this.killer.signal,
    });
    this.ended.then(onEnd, onEnd);
  }

  get isIdle(): boolean {
    return this.onOutput === undefined && this.input.writable && !this.killer.signal.aborted;
  }

  async feed(objects: readonly KubeObject[], signal: AbortSignal, silenceMs: number): Promise<ProgramResult> {
    const chunks: Buffer[] = [];
    const output = (): string => Buffer.concat(chunks).toString();
    const allPrinted = new Promise<undefined>((resolve) => {
      this.onOutput = (chunk) => {
        chunks.push(chunk);
        this.closeAfter(silenceMs);
        if (findPrinted(objects, output()).every(Boolean)) resolve(undefined);
      };
    });
    const kill = (): void => this.killer.abort();
    const timer = setTimeout(kill, timeoutFor(objects));
    signal.addEventListener("abort", kill);
    this.closeAfter(silenceMs);
    if (signal.aborted) kill();
    else this.input.write(objects.map(stringify).join("\n").padEnd(PEEKED_BYTES));

    try {
      const result = await Promise.race([allPrinted, this.ended]);
      // A warning is written before its object, but the two pipes may be read in either order.
      await nextTurn();
      const stderr = this.connection.redact(Buffer.concat(this.errorChunks.splice(0)).toString());
      if (result === undefined) return { ending: "exited", exitCode: 0, stdout: output(), stderr };
      const ending = result.ending === "cancelled" && !signal.aborted ? "timed out" : result.ending;
      return { ...result, ending, stdout: output() };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", kill);
      this.onOutput = undefined;
      this.closeAfter(IDLE_MS);
    }
  }

  private closeAfter(delayMs: number): void {
    clearTimeout(this.closer);
    this.closer = setTimeout(() => this.input.end(), delayMs).unref();
  }
}
