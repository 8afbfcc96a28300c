import type { ApplyMode } from "../kubectl/commands.ts";
import type { Field } from "../manifest/fields.ts";
import type { Selector } from "../manifest/selector.ts";
import type { Check } from "../manifest/wait-for.ts";

/** The owner in the plan of a resource that does not exist yet. */
export const UNBORN = "planned";

export interface WaitRule {
  selector: Selector;
  /** Undefined for "none". */
  check: Check | undefined;
}

/** How one set of objects is to be managed. */
export interface Policy extends ApplyMode {
  /** What the owner annotation holds. */
  owner: string;
  namespace: string | null;
  wait: boolean;
  /** The most specific selector comes first. */
  waitFor: WaitRule[];
  ignoreFields: Field[];
  keep: Selector[];
  allowPrune: Selector[];
  allowRecreate: Selector[];
  cascade: string;
  app: App | undefined;
  takeOwnership: boolean;
}

/** An application, and the namespace of its parent ConfigMap. */
export interface App {
  name: string;
  namespace: string;
}
