import type { Diagnostic } from "../diagnostics.ts";
import type { Cluster } from "../kubectl/cluster.ts";
import { hasCause } from "../kubectl/failure.ts";
import { isTerminating, type KubeObject, keyOf, refOf, uidOf } from "../manifest/identity.ts";
import { textAt } from "../manifest/json.ts";
import { expiresByItself, isKind } from "../manifest/kinds.ts";
import { marksOf } from "../manifest/marks.ts";
import { membersOf } from "./app.ts";
import { parentRefOf } from "./app-parent.ts";
import { confirmDrift, hasLeftApp, type Suspect } from "./drift.ts";
import type { App, Policy } from "./policy.ts";
import { forEachObject, Notices } from "./report.ts";
import { fingerprintOf } from "./request.ts";
import { unlessAborted } from "./retry.ts";
import { sighted, type Tracked } from "./tracked.ts";

export interface Refreshed {
  records: Tracked[];
  /** By key: the document with live values in place of the declared ones. */
  drift: Map<string, KubeObject>;
  findings: Diagnostic[];
}

/** Reads every object. `documentOf` is asked only about those that have changed at all, so most plans parse nothing. */
export async function refresh(
  cluster: Cluster,
  policy: Policy,
  prior: readonly Tracked[],
  documentOf: (record: Tracked) => KubeObject | undefined,
): Promise<Refreshed> {
  const notices = new Notices();
  const suspects: Suspect[] = [];
  const drift = new Map<string, KubeObject>();

  async function look(known: Tracked): Promise<Tracked> {
    // Another provider's state may not say which namespace it meant.
    const ref = known.uid === "" && known.imported ? await cluster.locate(known.ref) : known.ref;
    const live = (await metadataOfUnchangedCrd(cluster, known)) ?? (await cluster.reader.readRecent(ref));
    const expires = known.expires ?? (known.imported ? expiresByItself(documentOf(known)) || undefined : undefined);
    if (live === undefined || (isTerminating(live) && expires)) {
      return { ...known, ref, expires, drifted: undefined, absent: !expires || Boolean(known.pending) || undefined };
    }

    const record: Tracked = { ...sighted({ ...known, ref, expires }, live, policy.owner), drifted: undefined };
    // Its write never happened, and what is there is somebody else's.
    if (record.standing === "foreign" && record.uid === "") return { ...known, absent: true };
    if (record.standing === "foreign") noteStranger(notices, record, live);
    const version = textAt(live.metadata, "resourceVersion");
    if (version === record.version && !known.drifted) return record;
    // It is as good as gone, but it stays tracked until it is.
    if (isTerminating(live) || hasLeftApp(record, live, policy)) return { ...record, drifted: true };

    const object = documentOf(record);
    if (object === undefined) return record;
    const suspect = { object, ref, prior: record, live };
    if (fingerprintOf(suspect, live, policy) === record.seen) return { ...record, version };
    suspects.push(suspect);
    return record;
  }

  const records = await forEachObject(prior, "refresh failed", (record) =>
    unlessAborted(cluster.stopped, look(record)).catch((error) => {
      if (!hasCause(error, "forbidden") || !isKind(record.ref, "secret")) throw error;
      notices.add(record.ref, "may not be read", "Its state is kept as it was, so drift in it goes unseen.");
      return record;
    }),
  );

  const confirmed = await confirmDrift(cluster, policy, suspects);
  for (const suspect of suspects) {
    const { prior: record, live } = suspect;
    const document = confirmed.get(suspect);
    if (document) drift.set(record.key, document);
    const version = textAt(live.metadata, "resourceVersion");
    Object.assign(record, document ? { drifted: true } : { version, seen: fingerprintOf(suspect, live, policy) });
  }
  if (policy.app) await checkApp(cluster, policy.app, records, notices);
  return { records, drift, findings: notices.findings() };
}

/** A CRD's schema can be megabytes, and nothing looks at it while the resource version stands. */
async function metadataOfUnchangedCrd(cluster: Cluster, known: Tracked): Promise<KubeObject | undefined> {
  if (known.defines === undefined || known.version === undefined || known.drifted) return undefined;
  const live = await cluster.reader.readMetadata(known.ref);
  return live && textAt(live.metadata, "resourceVersion") === known.version ? live : undefined;
}

function noteStranger(notices: Notices, record: Tracked, live: KubeObject): void {
  if (marksOf(live).owner === undefined && record.uid !== uidOf(live)) {
    notices.add(
      record.ref,
      "was recreated outside Terraform",
      "This resource did not create it, and will not delete it.",
    );
  } else {
    const detail =
      "Another resource applied it last, so this one will not delete it. Declare each object in one resource only.";
    notices.add(record.ref, "has another owner", detail);
  }
}

async function checkApp(cluster: Cluster, app: App, records: Tracked[], notices: Notices): Promise<void> {
  const members = await membersOf(cluster, app).catch((error) => {
    if (hasCause(error, "forbidden")) return [];
    throw error;
  });
  const [first] = records;
  if (members === undefined && first && !first.absent) {
    notices.add(parentRefOf(app), "is missing", "It records the application. The next apply writes it again.");
    first.pending ??= "not written";
  }
  const listed = new Set(records.map(({ ref }) => keyOf(ref)));
  for (const ref of (members ?? []).map(refOf).filter((member) => !listed.has(keyOf(member)))) {
    const detail = `It is neither changed nor deleted. To recover all members, import app:${app.namespace}/${app.name}.`;
    notices.add(ref, `is a member of the application ${app.name}, but not in this resource's state`, detail);
  }
}
