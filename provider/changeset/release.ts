import { Problem } from "../diagnostics.ts";
import type { ReleaseName } from "../helm/objects.ts";
import type { ReleaseRecord, ReleaseStatus } from "../helm/record.ts";
import type { HookProgress } from "../inventory/private-state.ts";
import { fieldOwnersOf } from "../kube/merge/managed-fields.ts";
import { type KubeObject, labelOf } from "../kube/object/identity.ts";
import { listAt, textAt } from "../kube/object/json.ts";

/** What a chart asks for beside its objects. */
export interface DesiredRelease extends ReleaseName {
  /** A repair makes no revision, and runs no hooks. */
  action: "install" | "upgrade" | "rollback" | "repair" | "delete";
  revision: number;
  createsNamespace?: boolean;
  /** Of every event, after `overrides` and `exclude`. */
  hooks: readonly KubeObject[];
  /** Names this attempt in its record and on its hooks. An attempt that is taken up keeps its name. */
  run: string;
  /** How far the hooks of that attempt have got. */
  progress?: HookProgress;
  /** Undefined in a plan, and where no record is written. */
  record?: ReleaseRecord;
  /** 0 for all. */
  maxHistory: number;
}

/** One record of a release, as its metadata describes it. */
export interface Revision {
  secret: KubeObject;
  number: number;
  status: string;
  /** Only if this provider wrote it: the resource that did, its attempt, and how far that has got. */
  holder?: string;
  run?: string;
  progress?: HookProgress;
}

export type RecordChange = { reason: string } & (
  | { action: "write"; status: ReleaseStatus; over?: Revision }
  | { action: "restate"; status: ReleaseStatus; revision: Revision }
  | { action: "delete"; revision: Revision }
);

const LABELS = {
  holder: "terraform-provider-k8s/holder",
  run: "terraform-provider-k8s/run",
  hooks: "terraform-provider-k8s/hooks",
  /** Helm copies a revision's labels to the next one, where this no longer matches. */
  revision: "terraform-provider-k8s/revision",
};

export function formatRelease({ namespace, name }: ReleaseName): string {
  return `${namespace}/${name}`;
}

/** Oldest first. */
export function revisionsIn(secrets: readonly KubeObject[]): Revision[] {
  const revisions = secrets.map((secret): Revision => {
    const label = (name: string): string | undefined => labelOf(secret, name);
    const revision = { secret, number: Number(label("version") ?? 0), status: label("status") ?? "" };
    if (label(LABELS.revision) !== label("version")) return revision;
    const [event, count] = label(LABELS.hooks)?.split(".") ?? [];
    const progress = event ? { event, count: Number(count) } : undefined;
    return { ...revision, holder: label(LABELS.holder), run: label(LABELS.run), progress };
  });
  return revisions.sort((a, b) => a.number - b.number);
}

/** The labels that `revisionsIn` reads. */
export function labelsFor(
  { revision, run, progress }: Pick<DesiredRelease, "revision" | "run" | "progress">,
  holder: string,
): Record<string, string> {
  return {
    [LABELS.holder]: holder,
    [LABELS.run]: run,
    [LABELS.revision]: String(revision),
    [LABELS.hooks]: progress ? `${progress.event}.${progress.count}` : "",
  };
}

export function isPending({ status }: Revision): boolean {
  return status.startsWith("pending") || status === "uninstalling";
}

/** Throws if someone else's install, upgrade or rollback is under way, or has died. */
export function refusePending(release: ReleaseName, history: readonly Revision[]): void {
  const latest = history.at(-1);
  if (latest === undefined || !isPending(latest) || latest.holder !== undefined) return;
  const { secret, number, status } = latest;
  const who = fieldOwnersOf(secret).at(-1)?.manager ?? "someone else";
  const since = textAt(listAt(secret, "metadata", "managedFields").at(-1), "time") ?? secret.metadata.creationTimestamp;
  throw new Problem(
    `Another operation on the release ${formatRelease(release)} is in progress`,
    `Revision ${number} has been ${status} since ${since}, and was written by ${who}. Wait until that ends. If it has died, remove its record:\n  kubectl delete secret ${secret.metadata.name} --namespace ${release.namespace}`,
  );
}

export function changedSincePlan(release: ReleaseName, latest: Revision | undefined): Problem {
  return new Problem(
    `The release ${formatRelease(release)} has changed since it was read`,
    `Someone else has made revision ${latest?.number}. Plan again, with a refresh.`,
  );
}

/** What becomes of a release's records when its new revision gets a status, in groups that run one after another. */
export function decideRecords(
  history: readonly Revision[],
  release: DesiredRelease,
  status: ReleaseStatus,
): RecordChange[][] {
  const over = history.find(({ number }) => number === release.revision);
  const isOvertaken = history.some(({ number }) => number > release.revision) || (over && over.holder === undefined);
  refusePending(release, history);
  if (isOvertaken) throw changedSincePlan(release, history.at(-1));
  const older = history.filter((one) => one !== over);
  const restate = (revisions: Revision[], to: ReleaseStatus, reason: string): RecordChange[] =>
    revisions.map((revision) => ({ action: "restate", status: to, revision, reason }));
  const write: RecordChange = { action: "write", status, over, reason: `revision ${release.revision} is ${status}` };
  if (status !== "deployed") return [[...restate(older.filter(isPending), "failed", "its run has died"), write]];

  const deployed = older.filter((one) => one.status === "deployed");
  const excess = release.maxHistory > 0 ? older.slice(0, Math.max(0, older.length + 1 - release.maxHistory)) : [];
  const staying = deployed.filter((one) => !excess.includes(one));
  return [
    [write, ...restate(staying, "superseded", "a later revision is deployed")],
    excess.map((revision) => ({ action: "delete", revision, reason: "it is past max_history" })),
  ];
}

/** The latest goes last: while it is there, the next destroy knows how far this one has got. */
export function decideUninstall(history: readonly Revision[]): RecordChange[][] {
  const all = history.map((revision): RecordChange => ({ action: "delete", revision, reason: "its release goes" }));
  return [all.slice(0, -1), all.slice(-1)];
}

export function releaseSelectorOf(name: string): string {
  return `owner=helm,name=${name}`;
}
