import type { ServerWarning } from "../cluster/cluster.ts";
import { keyOf, type Ref } from "../kube/object/identity.ts";

/** Collects the Warning headers of writes and dry runs, such as Pod Security's and those on deprecated versions. */
export class ServerWarnings {
  private readonly pending = new Map<string, Ref>();
  private readonly given = new Set<string>();

  /** Takes values of the Warning header, as in `299 - "text"`. */
  add(headers: readonly string[], ref: Ref): void {
    for (const header of headers) {
      const text = header.replace(/^\d+ \S+ "(.*)"$/s, "$1").replace(/\\(.)/g, "$1");
      if (!this.given.has(text) && !this.pending.has(text)) this.pending.set(text, ref);
    }
  }

  take(refs: readonly Ref[]): ServerWarning[] {
    const keys = new Set(this.pending.size > 0 ? refs.map(keyOf) : []);
    const taken = [...this.pending].filter(([, ref]) => keys.has(keyOf(ref)));
    return taken.map(([text, ref]) => {
      this.pending.delete(text);
      this.given.add(text);
      return { text, ref };
    });
  }
}
