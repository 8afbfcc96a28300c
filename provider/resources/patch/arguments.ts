import type { PatchValues } from "../../../schema/patch.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { locate } from "../../cluster/locate.ts";
import { Problem } from "../../diagnostics.ts";
import { forEachObject } from "../../engine/failures.ts";
import type { Wanted } from "../../engine/patch.ts";
import { formatRef, keyOf, refOf } from "../../kube/object/identity.ts";
import { resolveNamespace } from "../../kube/object/namespace.ts";
import type { Declared } from "../../kube/parse/declared.ts";
import { readPatches } from "../../kube/patch/documents.ts";
import { DNS_LABEL, timeoutOf } from "../../lifecycle/arguments.ts";
import { objectsOf } from "../../lifecycle/content.ts";
import { known, type Pending } from "../../plugin/values.ts";
import { displayOf } from "./display.ts";
import { readState } from "./state.ts";

export function validateArguments(config: Pending<PatchValues>): void {
  const namespace = known(config.namespace);
  if (namespace && !DNS_LABEL.test(namespace)) {
    throw new Problem(`Invalid namespace "${namespace}"`, "Expected lower-case letters, digits and hyphens.");
  }
  for (const operation of ["create", "update", "delete"] as const) timeoutOf(config, operation);
  readPatches(known(config.content) ?? "");
  displayOf(config, []);
}

/** The documents with their entries in `manifests`, from the configuration and the prior state alone. */
export function wantedBy(config: Pending<PatchValues>, declared: Declared, prior: PatchValues | null): Wanted[] {
  const display = displayOf(config, objectsOf(declared));
  const { targets } = readState(prior);
  return [...declared].map(([key, { object: document }]) => {
    const before = targets.find((target) => target.key === key);
    const recorded = prior?.namespace ? undefined : before?.ref.namespace;
    const ref = resolveNamespace(refOf(document), { argument: known(config.namespace), recorded });
    return { key, ref, document, shown: display.show(document, before) };
  });
}

/** The same, each with the namespace that its kind and the context give it. */
export async function locateAll(cluster: Cluster, wanted: Wanted[]): Promise<Wanted[]> {
  const located = await forEachObject(wanted, "read failed", async (one) => ({
    ...one,
    ref: await locate(cluster, one.ref),
  }));
  const keys = located.map(({ ref }) => keyOf(ref));
  const twice = located.find(({ ref }, index) => keys.indexOf(keyOf(ref)) !== index);
  if (twice) throw new Problem(`${formatRef(twice.ref)} is declared twice`, "Merge the two documents.");
  return located;
}
