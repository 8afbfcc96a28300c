import type { ServerWarning } from "../cluster/cluster.ts";
import { keyOf, type Ref } from "../manifest/identity.ts";

/** kubectl prints these of its own accord, about things that the provider sees to. */
const KUBECTLS_OWN = [
  /is missing the kubectl\.kubernetes\.io\/last-applied-configuration annotation/,
  /^Detected changes to resource/,
  /^deleting cluster-scoped resources/,
  /^failed to (?:migrate|re-apply)/,
  /^(?:error calculating patch from|OpenAPI V3 patch is enabled)/i,
];

/** Collects the Warning headers of writes and dry runs, such as Pod Security's and those on deprecated versions. */
export class ServerWarnings {
  private readonly pending = new Map<string, readonly Ref[]>();
  private readonly given = new Set<string>();

  /** Takes values of the Warning header, as in `299 - "text"`. */
  addHeaders(headers: readonly string[], ref: Ref): void {
    for (const header of headers) this.add(header.replace(/^\d+ \S+ "(.*)"$/s, "$1").replace(/\\(.)/g, "$1"), [ref]);
  }

  /** Takes kubectl's standard error, which does not say which object a warning is about. */
  addPrinted(stderr: string, refs: readonly Ref[]): void {
    for (const [text] of stderr.matchAll(/(?<=^Warning: ).*/gm)) {
      if (!KUBECTLS_OWN.some((pattern) => pattern.test(text))) this.add(text, refs);
    }
  }

  take(refs: readonly Ref[]): ServerWarning[] {
    const keys = new Set(this.pending.size > 0 ? refs.map(keyOf) : []);
    const taken = [...this.pending].filter(([, suspects]) => suspects.some((ref) => keys.has(keyOf(ref))));
    return taken.map(([text, suspects]) => {
      this.pending.delete(text);
      this.given.add(text);
      return { text, refs: suspects };
    });
  }

  private add(text: string, refs: readonly Ref[]): void {
    if (!this.given.has(text) && !this.pending.has(text)) this.pending.set(text, refs);
  }
}
