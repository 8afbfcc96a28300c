import { type Diagnostic, listSome, warning } from "../../diagnostics.ts";
import { formatRef, type Ref } from "./identity.ts";

const NAMES_BEFORE_PREDICATE = 3;
const NAMES_UNDER_HEADLINE = 20;

interface Group {
  isHeadline: boolean;
  detail: string;
  items: { ref: Ref; note?: string }[];
}

/** Gathers objects under shared warnings. Terraform folds equal summaries into one, so each names its objects. */
export class ObjectWarnings {
  private readonly groups = new Map<string, Group>();

  /** `predicate` follows the objects' names in the summary. `note` is about this object alone. */
  add(ref: Ref, predicate: string, detail: string, note?: string): void {
    this.group(predicate, { isHeadline: false, detail, items: [] }).items.push({ ref, note });
  }

  /** As `add`, for what a reader must not miss: the summary starts with `headline`, and names more objects. */
  addUnder(headline: string, ref: Ref, detail: string, note?: string): void {
    this.group(headline, { isHeadline: true, detail, items: [] }).items.push({ ref, note });
  }

  diagnostics(): Diagnostic[] {
    return [...this.groups].map(([text, { isHeadline, detail, items }]) => {
      const noted = items.filter(({ note }) => note);
      const summary = isHeadline
        ? `${text}: ${namesOf([...new Set([...noted, ...items])], NAMES_UNDER_HEADLINE)}`
        : `${namesOf(items)} ${text}`;
      const listed = !isHeadline && items.length > NAMES_BEFORE_PREDICATE ? items : noted;
      const lines = listed.map(({ ref, note }) => `  ${formatRef(ref)}${note ? `: ${note}` : ""}`);
      return warning(summary, lines.length > 0 ? `${detail}\n\n${lines.join("\n")}` : detail);
    });
  }

  private group(text: string, empty: Group): Group {
    const group = this.groups.get(text) ?? empty;
    this.groups.set(text, group);
    return group;
  }
}

export function namesOf(items: readonly { ref: Ref }[], most = NAMES_BEFORE_PREDICATE): string {
  return listSome(
    items.map(({ ref }) => formatRef(ref)),
    most,
  );
}
