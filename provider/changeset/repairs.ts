import { outgrowsAnnotation, repeatsPort, withoutDroppedFields } from "../kube/merge/client-side.ts";
import type { Gap } from "../kube/merge/merger.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { at, equal, listAt } from "../kube/object/json.ts";
import { isKind } from "../kube/object/kinds.ts";
import { lastAppliedOf } from "../kube/object/last-applied.ts";
import { holdersOf } from "../kube/object/marks.ts";

/** What is done in place of a plain `kubectl apply`. */
type Remedy =
  /** `kubectl apply --server-side --force-conflicts`. */
  | "server-side"
  /** `kubectl create` or `kubectl patch`, with the object as it should be. */
  | "direct"
  /** kubectl is shown a last-applied annotation that it can work with. */
  | "remind"
  /** The update counts as a change to an immutable field. */
  | "recreate";

export interface Facts {
  object: KubeObject;
  live: KubeObject | undefined;
  isServerSide: boolean;
  /** What was declared before. */
  previous?: KubeObject;
  gaps?: ReadonlySet<Gap>;
  /** Its replica count is leaving the document, and an autoscaler sets it. */
  keepsReplicas?: boolean;
  /** Other resources hold it too. */
  isShared?: boolean;
  wasAppliedByHelm?: boolean;
}

interface Repair {
  remedy: Remedy;
  when: (facts: Facts) => unknown;
}

const whereMergeFinds = (gap: Gap): Repair => ({ remedy: "direct", when: ({ gaps }) => gaps?.has(gap) });

/** Each case in which `kubectl apply` would not reach the content, or would copy a Secret into its annotation. */
export const REPAIRS = {
  "the annotation would be too large": {
    remedy: "server-side",
    when: ({ object, live }) => outgrowsAnnotation(object, live),
  },
  "a port has two protocols": {
    remedy: "server-side",
    when: ({ object, live }) => repeatsPort(object) || (live && repeatsPort(live)),
  },
  "a Secret would be copied": {
    remedy: "direct",
    // Server-side apply keeps an annotation that is there up to date.
    when: ({ object, live, isServerSide }) =>
      isKind(object, "secret") && (!isServerSide || (live && lastAppliedOf(live))),
  },
  "an autoscaler's count would be reset": {
    remedy: "direct",
    // Server-side, another field manager takes the count over.
    when: ({ keepsReplicas, isServerSide }) => keepsReplicas && !isServerSide,
  },
  "a merge key repeats": whereMergeFinds("a merge key repeats"),
  "fields exclude each other": whereMergeFinds("fields exclude each other"),
  "others' entries would go": whereMergeFinds("others' entries would go"),
  "an integer would be rounded": whereMergeFinds("an integer would be rounded"),
  "a field that left would stay": whereMergeFinds("a field that left would stay"),
  "an addition is reverted": whereMergeFinds("an addition is reverted"),
  "the annotation is gone": {
    remedy: "remind",
    when: ({ live, previous }) => live && previous && !lastAppliedOf(live),
  },
  "Helm has left the annotation stale": {
    remedy: "remind",
    when: ({ previous, wasAppliedByHelm }) => previous && wasAppliedByHelm,
  },
  "another holder's mark would go": {
    remedy: "remind",
    when: ({ previous, isShared }) => isShared && holdersOf(previous).length > 0,
  },
  // kubectl cannot compare two versions of a map that the kind does not have.
  "the server has dropped a field": {
    remedy: "remind",
    when: ({ live, previous }) => live && previous && !equal(withoutDroppedFields(previous, live), previous),
  },
  // The server carries a Service's address over. Any other is one that it might have chosen itself.
  "spec.clusterIP: None would stay": {
    remedy: "recreate",
    when: ({ object, live, previous }) =>
      isKind(object, "service") &&
      [previous, live].every((one) => addressOf(one) === "None") &&
      addressOf(object) === undefined &&
      at(object, "spec", "type") !== "ExternalName",
  },
} satisfies Record<string, Repair>;

/** The names of the repairs with one remedy that an object needs. */
export function repairsBy(remedy: Remedy, facts: Facts): string[] {
  return Object.entries<Repair>(REPAIRS).flatMap(([name, row]) =>
    row.remedy === remedy && row.when(facts) ? name : [],
  );
}

export function needs(remedy: Remedy, facts: Facts): boolean {
  return repairsBy(remedy, facts).length > 0;
}

function addressOf(service: KubeObject | undefined): unknown {
  return at(service, "spec", "clusterIP") || listAt(service, "spec", "clusterIPs")[0];
}
