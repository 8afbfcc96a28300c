import { annotationOf, type KubeObject } from "../object/identity.ts";
import { at, listAt, textAt } from "../object/json.ts";
import { isBuiltIn, isKind } from "../object/kinds.ts";
import { conditionOf } from "./readiness.ts";

const READY_COLUMN = /^\.status\.conditions\[\?\(@\.type\s*==\s*["']Ready["']\)\]/;

/** Objects to which even a running operator gives no Ready condition. */
const NEVER_ANSWERED: readonly ((live: KubeObject) => boolean)[] = [
  (live) => at(live, "spec", "suspend") === true || at(live, "spec", "paused") === true,
  (live) => annotationOf(live, "crossplane.io/paused") === "true",
  // Flux treats it as a plain address, and does not reconcile it.
  (live) => isKind(live, "helmrepository.source.toolkit.fluxcd.io") && at(live, "spec", "type") === "oci",
];

/** Whether a custom resource has no Ready condition, and may yet get one. Its CRD decides: see `versionsReportingReady`. */
export function mayAwaitOperator(live: KubeObject): boolean {
  return !isBuiltIn(live) && conditionOf(live, "Ready") === undefined && !NEVER_ANSWERED.some((holds) => holds(live));
}

/** The `apiVersion`s in which a CRD has a status subresource, and a printer column for the Ready condition. */
export function versionsReportingReady(definition: KubeObject | undefined): string[] {
  return listAt(definition, "spec", "versions")
    .filter((version) => at(version, "subresources", "status") !== undefined)
    .filter((version) =>
      listAt(version, "additionalPrinterColumns").some((column) => READY_COLUMN.test(textAt(column, "jsonPath") ?? "")),
    )
    .map((version) => `${textAt(definition, "spec", "group")}/${textAt(version, "name")}`);
}
