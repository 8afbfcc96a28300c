import pLimit from "p-limit";
import type { ApplyMode, Verdict } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import { parseDocuments } from "../manifest/documents.ts";
import { type KubeObject, keyOf, refOf } from "../manifest/identity.ts";
import { modeFlags } from "./commands.ts";
import type { Connection } from "./connection.ts";
import { failureFrom } from "./failure.ts";
import { runOnFiles } from "./files.ts";

/** With this much context, the output holds each differing object whole. */
const EXTERNAL_DIFF = "diff -N -U9999999";
const OBJECTS_PER_PROCESS = 25;
const PROCESSES = 2;

/** Asks `kubectl diff` what an apply would do. */
export class Differ {
  private readonly slots = pLimit(PROCESSES);

  constructor(
    private readonly connection: Connection,
    private readonly stopped: AbortSignal,
  ) {}

  async diff(objects: KubeObject[], mode: ApplyMode): Promise<Map<string, Verdict>> {
    const { connection, slots, stopped: signal } = this;
    const verdicts = new Map<string, Verdict>();
    let isHopeless = false;

    async function judge(part: KubeObject[]): Promise<void> {
      const result = await slots(() =>
        isHopeless
          ? undefined
          : runOnFiles(connection, ["diff", ...modeFlags(mode)], part, (folder) => ({
              signal,
              // kubectl writes both sides to its temporary folder.
              env: { KUBECTL_EXTERNAL_DIFF: EXTERNAL_DIFF, TMPDIR: folder },
            })),
      );
      if (result === undefined) return;
      const merged = result.exitCode === 1 ? mergedObjectsIn(result.stdout) : [];
      if (result.exitCode === 0 || merged.length > 0) {
        for (const object of part) verdicts.set(keyOf(refOf(object)), { differs: false });
        for (const object of merged) verdicts.set(keyOf(refOf(object)), { differs: true, merged: object });
      } else if (!hasCause(failureFrom(result.stderr), "invalid", "immutable", "denied", "webhook down", "allocated")) {
        isHopeless = true;
      } else if (part.length > 1) {
        // diff stops at the first object that the server refuses, and does not say which.
        await Promise.all([judge(part.slice(0, part.length >> 1)), judge(part.slice(part.length >> 1))]);
      }
    }

    const parts = Math.ceil(objects.length / OBJECTS_PER_PROCESS);
    await Promise.all(Array.from({ length: parts }, (_, part) => judge(objects.filter((_, i) => i % parts === part))));
    return verdicts;
  }
}

function mergedObjectsIn(unifiedDiff: string): KubeObject[] {
  try {
    const hunks = unifiedDiff.split(/^@@ .*\n/m).slice(1);
    return hunks.map((hunk) => {
      const lines = hunk.split("\n").filter((line) => /^(?: |\+(?!\+\+ \/))/.test(line));
      return parseDocuments(`${lines.map((line) => line.slice(1)).join("\n")}\n`)[0]?.value as KubeObject;
    });
  } catch {
    return [];
  }
}
