import { gunzipSync } from "node:zlib";
import { type KubeObject, keyOf, type Ref, refOf, stubOf } from "../kube/object/identity.ts";
import { parseJson } from "../kube/object/json.ts";
import type { Traits } from "./entry.ts";
import {
  PRIVATE_FORMAT,
  type PrivateState,
  refuseNewerFormat,
  type StoredEntry,
  type StoredRelease,
  UNREAD_RELEASE,
} from "./private-state.ts";
import { packRendering, type StoredRendering } from "./stored-rendering.ts";

// Private data of every earlier format becomes that of today here, so that no other code knows another shape.

/** Another provider's private data, or none, reads as empty. */
export function parsePrivateState(text: string): PrivateState {
  const { format = PRIVATE_FORMAT, ...state } = text.startsWith('{"format":') ? JSON.parse(text) : {};
  refuseNewerFormat(format, PRIVATE_FORMAT);
  return format === 1 ? fromFormat1(state) : state;
}

interface Format1 extends Pick<PrivateState, "appNamespace" | "server"> {
  objects?: Entry1[];
  /** A `Chart1` on one line and then the content, gzipped, in base64. */
  chart?: string;
  awaitsRelease?: boolean;
}

interface Entry1
  extends Pick<StoredEntry, "key" | "ref" | "uid" | "shown" | "sharedWith">,
    Pick<Traits, "serverSide" | "expires" | "defines" | "owesRestart"> {
  standing?: "own" | "adopted" | "kept" | "foreign";
  adopted?: boolean;
  imported?: boolean;
  /** Ids, joined by commas. */
  formerOwner?: string;
  byLabel?: boolean;
  applyOnly?: boolean;
  version?: string;
  seen?: string;
  absent?: boolean;
  drifted?: boolean;
  pending?: "not written" | "not ready";
}

interface Chart1
  extends Pick<StoredRelease, "revision" | "files" | "isStale">,
    Pick<StoredRendering, "capabilities" | "origin"> {
  intended?: string;
  /** As kind.group/name. */
  crds: string[];
  hooks?: Ref[];
  deleteHooks: KubeObject[];
  hasRunPreDelete?: boolean;
}

function fromFormat1({ objects, appNamespace, server, chart, awaitsRelease }: Format1): PrivateState {
  const state = { objects: objects?.map(fromEntry1), appNamespace, server, hasOldMasks: true };
  if (awaitsRelease) return { release: UNREAD_RELEASE };
  if (chart === undefined) return state;
  const text = String(gunzipSync(Buffer.from(chart, "base64")));
  const end = text.indexOf("\n");
  const record = parseJson(text.slice(0, end)) as unknown as Chart1;
  const withTraits = (entry: StoredEntry): StoredEntry => {
    const isFromCrds = record.crds.includes(entry.key.replace(/\/.*\//, "/")) || undefined;
    return { ...entry, traits: { ...entry.traits, isFromCrds, wasAppliedByHelm: record.origin && true } };
  };
  return { ...state, objects: state.objects?.map(withTraits), release: fromChart1(record, text.slice(end + 1)) };
}

function fromEntry1(entry: Entry1): StoredEntry {
  const { key, ref, uid, shown, sharedWith, standing, serverSide, expires, defines, owesRestart } = entry;
  const { version: resourceVersion, seen: digest, pending, byLabel, applyOnly } = entry;
  const unfinished = pending && (pending === "not ready" ? "unready" : "unwritten");
  const fingerprint = (resourceVersion ?? digest) === undefined ? undefined : { resourceVersion, digest };
  return {
    ...{ key, ref, uid, shown, sharedWith },
    status: entry.absent
      ? { state: "missing", unfinished }
      : { state: unfinished ?? (entry.drifted ? "drifted" : "synced"), fingerprint },
    origin: entry.imported
      ? { type: "imported", formerHolders: entry.formerOwner?.split(","), byLabel, applyOnly }
      : { type: entry.adopted || standing === "adopted" ? "adopted" : standing ? "created" : "unknown" },
    ownership: standing === "foreign" ? "foreign" : "owned",
    traits: { hasKeepPolicy: standing === "kept" || undefined, serverSide, expires, defines, owesRestart },
  };
}

function fromChart1(record: Chart1, content: string): StoredRelease {
  const { revision, files, isStale, intended, capabilities, origin, deleteHooks, hooks = [] } = record;
  const documentsIn = (text: string): KubeObject[] =>
    text ? text.split("\n---\n").map((line) => parseJson(line) as KubeObject) : [];
  // Of the other hooks only the names were stored, which is all that selectors need.
  const named = hooks.filter((ref) => !deleteHooks.some((hook) => keyOf(refOf(hook)) === keyOf(ref))).map(stubOf);
  const rendering = packRendering({
    documents: documentsIn(content),
    intended: intended === undefined ? undefined : documentsIn(intended),
    hooks: [...deleteHooks, ...named],
    capabilities,
    origin,
  });
  const progress = record.hasRunPreDelete ? { event: "post-delete", count: 0 } : undefined;
  return { revision, rendering, files, isStale, isImported: origin && true, progress };
}
