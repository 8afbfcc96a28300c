import type { Diagnostic } from "../../diagnostics.ts";
import { annotationOf, type KubeObject, refOf } from "../object/identity.ts";
import { ObjectWarnings } from "../object/warnings.ts";

/** The events at which Helm runs a hook only when the release is deleted or tested. Helm 2 spelt tests in two ways. */
const UNTIMELY = ["pre-delete", "post-delete", "test", "test-success", "test-failure"];
const TIMELY = ["pre-install", "post-install", "pre-upgrade", "post-upgrade"];

/** `helm template` prints hooks among the other objects, and a delete hook may well undo the release. */
export function warnOfHelmHooks(objects: readonly KubeObject[]): Diagnostic[] {
  const warnings = new ObjectWarnings();
  for (const object of objects) {
    const events = (annotationOf(object, "helm.sh/hook") ?? "").split(",").map((event) => event.trim().toLowerCase());
    const untimely = events.filter((event) => UNTIMELY.includes(event));
    if (untimely.length === 0 || events.some((event) => TIMELY.includes(event))) continue;
    warnings.add(
      refOf(object),
      "is a Helm delete or test hook, and will be applied now",
      "Helm would hold it back, but here it is an object like any other. List it in exclude, render with helm template --no-hooks, or use k8s_chart.",
      `helm.sh/hook: ${untimely.join(", ")}`,
    );
  }
  return warnings.diagnostics();
}
