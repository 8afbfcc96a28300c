import { decideRestarts, isConfig, type Restart, rollsAnyway } from "../changeset/restarts.ts";
import type { WriteChange } from "../changeset/writes.ts";
import { inState, isMissing } from "../inventory/entry.ts";
import { restartAnnotationFor } from "../kube/object/restart.ts";
import { rollsOut } from "../kube/object/workload.ts";
import type { Applied } from "./applied.ts";
import type { Operation } from "./operation.ts";
import { recordWritten } from "./wait/ready.ts";

/** The restarts of one apply that are still to be done. */
export class Restarts {
  /** The last phase whose writes have begun. */
  private reached = -1;

  private constructor(
    private readonly operation: Operation,
    private readonly pending: Set<Restart>,
  ) {}

  /** Call before the first write: it compares the documents with what the cluster holds until then. */
  static async prepare(operation: Operation, writes: readonly WriteChange[]): Promise<Restarts> {
    const { options } = operation;
    const configs = writes.filter((change) => isConfig(change) && change.due !== undefined);
    const isPossible = configs.length > 0 || writes.some(({ entry }) => entry?.traits.owesRestart);
    if (!options.restartOnConfigChange || !isPossible) return new Restarts(operation, new Set());
    const involved = [...configs, ...writes.filter(({ object }) => rollsOut(object))];
    const observed = await operation.attemptEach(involved, "read", async (change) => ({
      ...change,
      observation: { live: await operation.read(change.ref) },
    }));
    return new Restarts(operation, new Set(decideRestarts(observed, options)));
  }

  /** The workloads that restart after the writes of a phase. */
  workloadsAfter(phase: readonly WriteChange[]): WriteChange[] {
    return this.after(phase).map(({ workload }) => workload);
  }

  begin([first]: readonly WriteChange[]): void {
    this.reached = first?.phase ?? this.reached;
  }

  /** Restarts the workloads of a phase, and puts the result in `applied`, which holds each declared object by its key. */
  async carryOut(phase: readonly WriteChange[], applied: Map<string, Applied>): Promise<void> {
    const { operation } = this;
    const time = new Date().toISOString();
    const items = this.after(phase).map((restart) => ({ restart, ref: restart.workload.ref }));
    await operation.attemptEach(items, "restart", async ({ restart, ref }) => {
      const own: Applied = applied.get(restart.workload.key) ?? restart.workload;
      if (!rollsAnyway(restart, own.live)) {
        const annotations = { [restartAnnotationFor(own.object)]: time };
        const restarted = { ...own, live: await operation.write({ verb: "restart", ref, annotations }) };
        applied.set(own.key, restarted);
        recordWritten(operation, restarted);
      }
      this.pending.delete(restart);
    });
  }

  /** After a failure, the next apply finds the configuration unchanged, so the entries must remember. */
  recordDebts(): void {
    for (const { workload, causes } of this.pending) {
      if (!workload.entry?.traits.owesRestart && causes.every((cause) => cause.phase > this.reached)) continue;
      this.operation.inventory.update(workload.ref, (entry) =>
        isMissing(entry) ? entry : inState({ ...entry, traits: { ...entry.traits, owesRestart: true } }, "unwritten"),
      );
    }
  }

  private after([first]: readonly WriteChange[]): Restart[] {
    return [...this.pending].filter((restart) => restart.phase === first?.phase);
  }
}
