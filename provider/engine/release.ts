import {
  decideRecords,
  decideUninstall,
  formatRelease,
  labelsFor,
  type RecordChange,
  type Revision,
  releaseSelectorOf,
  revisionsIn,
} from "../changeset/release.ts";
import { deletionOf } from "../changeset/removals.ts";
import type { ApiResource, Cluster } from "../cluster/cluster.ts";
import { ClusterError, hasCause, unlessGone } from "../cluster/error.ts";
import type { ReleaseName } from "../helm/objects.ts";
import {
  fitsInSecret,
  type ReleaseRecord,
  type ReleaseStatus,
  recordIn,
  secretOf,
  withStatus,
} from "../helm/record.ts";
import type { HookProgress } from "../inventory/private-state.ts";
import { type KubeObject, refOf, resourceVersionOf } from "../kube/object/identity.ts";
import { objectAt } from "../kube/object/json.ts";
import type { Operation } from "./operation.ts";

const SECRETS: ApiResource = { apiVersion: "v1", kind: "Secret", plural: "secrets", isNamespaced: true };
const MANAGER = "terraform-provider-k8s-release";
const MODE = { serverSide: false, forceConflicts: false, fieldManager: MANAGER };

/** A release's revisions, oldest first, by their metadata alone. Undefined without the right to list Secrets. */
export async function readHistory(cluster: Cluster, { namespace, name }: ReleaseName): Promise<Revision[] | undefined> {
  try {
    return revisionsIn(await cluster.list(SECRETS, namespace, { labelSelector: releaseSelectorOf(name) }, "metadata"));
  } catch (error) {
    if (hasCause(error, "forbidden")) return undefined;
    throw error;
  }
}

export async function readRecord(cluster: Cluster, { secret }: Revision): Promise<ReleaseRecord> {
  const whole = await cluster.get(refOf(secret));
  if (whole) return recordIn(whole);
  throw new ClusterError("conflict", `Secret/${secret.metadata.name} has just been deleted.`);
}

/** Gives the release's new revision a status. Where no record can be written, the release goes on without one. */
export async function recordRevision(operation: Operation, status: ReleaseStatus): Promise<void> {
  const { release } = operation;
  const isFirst = status.startsWith("pending");
  if (!release?.record || (!isFirst && !operation.record)) return;
  const description = status === "failed" ? `The ${release.action} failed` : undefined;
  const secret = secretOf(withStatus(release.record, status, description), labelsFor(release, operation.options.owner));
  const goWithout = (why: string): void => {
    const detail = `${why}\n\nSo Helm does not see revision ${release.revision} of the release ${formatRelease(release)} as it is.`;
    operation.warnings.add(refOf(secret), "was not written", detail);
  };
  if (!fitsInSecret(secret)) return goWithout("The release is larger than a Secret may be.");
  await operation.attempt(refOf(secret), "recording the release", async () => {
    const history = await operation.race(readHistory(operation.cluster, release));
    if (history === undefined) return goWithout("These credentials may not list Secrets.");
    await changeRecords(operation, decideRecords(history, release, status), secret).catch((error) => {
      if (!hasCause(error, "forbidden", "denied", "missing prerequisite")) throw error;
      goWithout(error.detail);
    });
  });
}

/** Notes how far the hooks have got, so that the run after a kill repeats none. */
export async function recordProgress(operation: Operation, progress: HookProgress | undefined): Promise<void> {
  const { release, record } = operation;
  if (release === undefined) return;
  operation.release = { ...release, progress };
  if (record === undefined) return;
  const [ref, labels] = [refOf(record), labelsFor(operation.release, operation.options.owner)];
  await operation.attempt(ref, "recording the release", () =>
    operation.write({ verb: "mark", ref, labels, annotations: {} }).catch((error) => {
      if (!hasCause(error, "forbidden")) unlessGone(error);
    }),
  );
}

export async function deleteRecords(operation: Operation): Promise<void> {
  const { release, record } = operation;
  if (release === undefined || record === undefined) return;
  await operation.attempt(refOf(record), "removing the release", async () => {
    const history = await operation.race(readHistory(operation.cluster, release));
    await changeRecords(operation, decideUninstall(history ?? []), record).catch((error) => {
      if (!hasCause(error, "forbidden")) throw error;
      operation.warnings.add(refOf(record), "was not deleted, so Helm still lists the release", error.detail);
    });
  });
}

/** One attempt. `secret` is what a change writes as the release's own record. */
async function changeRecords(operation: Operation, groups: RecordChange[][], secret: KubeObject): Promise<void> {
  const overwrite = ({ secret: old }: Revision, { metadata, data = {} }: KubeObject): Promise<KubeObject> => {
    const patch = { metadata: { labels: objectAt(metadata, "labels") }, data };
    const resourceVersion = resourceVersionOf(old);
    return operation.write({ verb: "patch", ref: refOf(old), patch, resourceVersion, fieldManager: MANAGER });
  };
  const carryOutOne = async (change: RecordChange): Promise<void> => {
    if (change.action === "delete") {
      await operation.delete(deletionOf(change.revision.secret, change.reason));
    } else if (change.action === "restate") {
      const record = await operation.race(readRecord(operation.cluster, change.revision));
      await overwrite(change.revision, secretOf(withStatus(record, change.status), {}));
    } else {
      operation.record = await (change.over
        ? overwrite(change.over, secret)
        : operation.write({ verb: "create", object: secret, mode: MODE, isPlain: true }));
    }
  };
  for (const group of groups) {
    const failure = (await Promise.allSettled(group.map(carryOutOne))).find(({ status }) => status === "rejected");
    if (failure) throw (failure as PromiseRejectedResult).reason;
  }
}
