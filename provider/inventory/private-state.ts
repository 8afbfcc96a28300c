import { Problem } from "../diagnostics.ts";
import type { Ref } from "../kube/object/identity.ts";
import type { InventoryEntry } from "./entry.ts";

export const PRIVATE_FORMAT = 2;

/**
 * The JSON that Terraform stores beside a resource's attributes, and passes from a plan to its apply. Every later
 * release reads it, so the names and meanings of its fields are fixed, and so are those of the types within it.
 */
export interface PrivateState {
  objects?: StoredEntry[];
  appNamespace?: string;
  /** The address of the API server at which the objects were last written. */
  server?: string;
  /** The argument, where the attribute still holds an import's guess. */
  wait?: boolean;
  release?: StoredRelease;
  /** An earlier release wrote the texts of its entries, and no refresh has stored them anew. */
  hasOldMasks?: boolean;
  /** In the plan of a create: what it declares, for the delete that runs before it. */
  successor?: Successor;
  /** In a plan: the id under which it has claimed its objects, and which a create then takes. */
  claimant?: string;
}

export interface Successor {
  refs: Ref[] | "unknown";
  /** Undefined if it is unknown. */
  cluster?: string | null;
  release?: string;
}

/**
 * An inventory entry, less what goes without saying: `ref` and `uid` if `inventory` has them, `shown` if `manifests` has
 * it, and the rest if it is the usual. Terraform writes all of its state after each resource, so every byte costs.
 */
export type StoredEntry = Pick<InventoryEntry, "key"> &
  Partial<Omit<InventoryEntry, "document" | "helmDocument">> & {
    /** As JSON text, because it may hold integers that a double cannot. */
    helmDocument?: string;
  };

/** What a chart knows of its release. */
export interface StoredRelease {
  /** Counts the install and each upgrade, as Helm does. */
  revision: number;
  /** That revision's record, if it has one. */
  record?: { uid: string; holder?: string };
  /** A `StoredRendering`, packed. */
  rendering: string;
  /** The digest of a local chart. */
  files?: string;
  /** An install or upgrade has failed halfway, so the rendering is not that of any arguments. */
  isStale?: boolean;
  /** It comes from an import or a move, and has not been upgraded since. */
  isImported?: boolean;
  /** It has write-only values. What was rendered from them is concealed in `rendering`, and no digest is kept. */
  isConcealed?: boolean;
  /** In the run that moves it from a helm_release: that one's settings which the configuration should match. */
  movedSettings?: string[];
  /** How far the hooks of a destroy have got. */
  progress?: HookProgress & { run?: string };
  /** What the last refresh found in the cluster, where that is not `record`. "own": a run that died has left it. */
  latest?: { revision: number; state: "own" | "outside" | "uninstalled" };
}

/** An import or a move only names a release. The refresh that follows reads it. */
export const UNREAD_RELEASE: StoredRelease = { revision: 0, rendering: "" };

/** The first `count` hooks of an event have succeeded, and so have those of the event before it. */
export interface HookProgress {
  event: string;
  count: number;
}

export function refuseNewerFormat(stored: number, known: number): void {
  if (stored > known) {
    throw new Problem("The state is from a newer release of the k8s provider", "Upgrade the provider.");
  }
}

export function formatPrivateState(state: PrivateState): string {
  return JSON.stringify({ format: PRIVATE_FORMAT, ...state });
}
