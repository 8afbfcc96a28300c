import { type Diagnostic, listSome, warning } from "../diagnostics.ts";
import { formatRef, type Ref } from "./identity.ts";

/** Gathers objects under shared warnings. Terraform folds equal summaries into one, so each names its objects. */
export class ObjectWarnings {
  private readonly groups = new Map<string, { detail: string; items: { ref: Ref; note?: string }[] }>();

  /** `predicate` follows the objects' names in the summary. `note` is about this object alone. */
  add(ref: Ref, predicate: string, detail: string, note?: string): void {
    const group = this.groups.get(predicate) ?? { detail, items: [] };
    this.groups.set(predicate, group);
    group.items.push({ ref, note });
  }

  diagnostics(): Diagnostic[] {
    return [...this.groups].map(([predicate, { detail, items }]) => {
      const lines = items.map(({ ref, note }) => `  ${formatRef(ref)}${note ? `: ${note}` : ""}`);
      const isListed = items.length > 3 || items.some(({ note }) => note);
      return warning(`${namesOf(items)} ${predicate}`, isListed ? `${detail}\n\n${lines.join("\n")}` : detail);
    });
  }
}

export function namesOf(items: readonly { ref: Ref }[], most?: number): string {
  return listSome(
    items.map(({ ref }) => formatRef(ref)),
    most,
  );
}
