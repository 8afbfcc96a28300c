import { Problem } from "../diagnostics.ts";
import type { Ref } from "../kube/object/identity.ts";

const FORMAT = 1;

/** The JSON that Terraform stores beside a resource's attributes, and passes from a plan to its apply. */
export interface PrivateState {
  objects?: StoredEntry[];
  appNamespace?: string;
  /** The address of the API server at which the objects were last found. */
  server?: string;
  /** In the plan of a create: what it declares, for the delete that runs before it. */
  successor?: Ref[] | "unknown";
  successorCluster?: string | null;
  /** In a plan: the id under which it has claimed its objects, and which a create then takes. */
  claimant?: string;
}

/**
 * An inventory entry as it is stored. Every later release reads these fields, so their names and meanings are fixed.
 * `ref` and `uid` are left out if `inventory` has them, and `shown` if `manifests` has it: Terraform writes all of its
 * state after each resource, so every byte costs many times over.
 */
export interface StoredEntry {
  key: string;
  ref?: Ref;
  uid?: string;
  shown?: string;
  standing?: "own" | "adopted" | "kept" | "foreign";
  adopted?: boolean;
  imported?: boolean;
  /** Ids, joined by commas. */
  formerOwner?: string;
  byLabel?: boolean;
  sharedWith?: readonly string[];
  applyOnly?: boolean;
  serverSide?: boolean;
  expires?: boolean;
  defines?: string;
  owesRestart?: boolean;
  /** The fingerprint's resource version and digest. */
  version?: string;
  seen?: string;
  absent?: boolean;
  drifted?: boolean;
  pending?: "not written" | "not ready";
}

/** What the replacing resource declares, unless it does so on another cluster. */
export function successorOn(cluster: string | null, state: PrivateState): PrivateState["successor"] {
  const { successor, successorCluster = cluster } = state;
  return successorCluster === cluster ? successor : undefined;
}

export function refuseNewerFormat(stored: number, known: number): void {
  if (stored > known) {
    throw new Problem("The state is from a newer release of the k8s provider", "Upgrade the provider.");
  }
}

/** Another provider's private data, or none, reads as empty. */
export function parsePrivateState(text: string): PrivateState {
  const { format = FORMAT, ...state } = text.startsWith('{"format":') ? JSON.parse(text) : {};
  refuseNewerFormat(format, FORMAT);
  return state;
}

export function formatPrivateState(state: PrivateState): string {
  return JSON.stringify({ format: FORMAT, ...state });
}
