import { hasCause } from "../../cluster/error.ts";
import { groupKindOf, groupOf, type KubeObject } from "../../kube/object/identity.ts";
import { mayAwaitOperator, versionsReportingReady } from "../../kube/status/operator.ts";
import type { Deadline } from "../operation.ts";

/** Whether a custom resource lacks the Ready condition that its CRD promises. */
export async function awaitsOperator(deadline: Deadline, live: KubeObject): Promise<boolean> {
  if (!mayAwaitOperator(live)) return false;
  const { reportingReady } = deadline.context.run;
  const kind = groupKindOf(live);
  const versions = reportingReady.get(kind) ?? readDefinition(deadline, live).then(versionsReportingReady);
  reportingReady.set(kind, versions);
  versions.catch(() => reportingReady.delete(kind));
  return (await deadline.race(versions)).includes(live.apiVersion);
}

/** An aggregated API has no CRD, and credentials for one namespace may not read it. */
async function readDefinition({ cluster }: Deadline, live: KubeObject): Promise<KubeObject | undefined> {
  const name = `${(await cluster.findKind(live))?.plural}.${groupOf(live)}`;
  return cluster
    .get({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", namespace: "", name })
    .catch((error) => (hasCause(error, "forbidden") ? undefined : Promise.reject(error)));
}
