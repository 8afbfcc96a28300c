import type { ApplyMode } from "../cluster/mode.ts";
import type { App } from "../inventory/application.ts";
import type { Holder } from "../inventory/ownership.ts";
import type { Field } from "../kube/fields/fields.ts";
import { type Selector, selects } from "../kube/fields/selector.ts";
import type { Ref } from "../kube/object/identity.ts";
import type { Check } from "../kube/status/wait-for.ts";

/** How one resource manages its objects. */
export interface ApplyOptions extends Holder {
  namespace: string | null;
  app: App | undefined;
  takeOwnership: boolean;
  /** Of a chart that was imported: the CRDs that Helm once installed for it are its own, though they bear no mark. */
  takesUnmarkedCrds?: boolean;
  mode: ApplyMode;
  ignoreFields: Field[];
  /** Field managers whose additions are removed. */
  revertManagers: RegExp[];
  deletion: DeletionPolicy;
  wait: boolean;
  /** The most specific selector comes first. */
  waitFor: WaitRule[];
  /** How long a pod may be failing before the wait ends. Default: until the timeout. */
  failAfterMs?: number;
  restartOnConfigChange?: boolean;
}

export interface DeletionPolicy {
  keep: Selector[];
  allowPrune: Selector[];
  allowRecreate: Selector[];
  cascade: string;
}

/** One entry of `wait_for`. */
export interface WaitRule {
  selector: Selector;
  expression: string;
  /** Undefined for "none". */
  check: Check | undefined;
}

export function waitRuleFor({ waitFor }: ApplyOptions, ref: Ref): WaitRule | undefined {
  return waitFor.find(({ selector }) => selects(selector, ref));
}
