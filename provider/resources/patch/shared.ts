import pLimit, { type LimitFunction } from "p-limit";
import { keyOf, type Ref } from "../../kube/object/identity.ts";
import { patchOf } from "../../kube/patch/documents.ts";
import { fieldsOf } from "../../kube/patch/fields.ts";
import { overlap, type Path } from "../../kube/patch/path.ts";
import type { Wanted } from "./state.ts";

const CONCURRENT_WRITES = 8;

/** What the patches on one cluster know of each other, for the life of the process. */
export class SharedPatches {
  /** The fields that each resource has planned, by object. */
  private readonly claims = new Map<string, Map<string, Path[]>>();
  private readonly locks = new Map<string, LimitFunction>();
  private readonly limit = pLimit(CONCURRENT_WRITES);

  /** Returns those of a document's fields that another resource has planned too. */
  claim(claimant: string, { ref, document }: Wanted): Path[] {
    const paths = fieldsOf(patchOf(document)).flatMap(({ asks, path }) => (asks === "exist" ? [] : [path]));
    const claims = this.claims.get(keyOf(ref)) ?? new Map<string, Path[]>();
    this.claims.set(keyOf(ref), claims.set(claimant, paths));
    const others = [...claims].flatMap(([id, theirs]) => (id === claimant ? [] : theirs));
    return paths.filter((path) => others.some((other) => overlap(path, other)));
  }

  /** Patches of one object take turns. At once, all but one would meet a conflict and start again. */
  inTurn<T>(ref: Ref, action: () => Promise<T>): Promise<T> {
    const lock = this.locks.get(keyOf(ref)) ?? pLimit(1);
    this.locks.set(keyOf(ref), lock);
    return lock(() => this.limit(action));
  }
}
