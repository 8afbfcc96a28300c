import { annotationOf, type KubeObject, labelOf, type Ref } from "./identity.ts";
import { type JsonObject, objectAt, withAt } from "./json.ts";

/** One annotation for each holder, so that resources can join and leave at the same moment and lose no one. */
export const HOLDER_PREFIX = "holder.terraform-provider-k8s/";
const ADOPTED = "terraform-provider-k8s/adopted";
const HOOK = "terraform-provider-k8s/hook";
export const PART_OF = "applyset.kubernetes.io/part-of";
/** Releases up to 0.2 named one holder here. It reads as a holder's mark, and goes with the next write. */
const OWNER = "terraform-provider-k8s/owner";

/** How a resource holds an object. It is the value of the holder's annotation, as JSON, or empty if it says nothing. */
export interface Hold {
  /** For this Helm release, as NAMESPACE/NAME. */
  release?: string;
  /** As a member of the application that the object's label names. */
  isMember?: boolean;
  /** It uses a CRD that another resource keeps up to date. */
  isGuest?: boolean;
  /** It comes from a create of several steps, which ends by taking this field out of its hold on that object. */
  confirmedOn?: Ref;
  /** The holders with a `confirmedOn` that were here first. Any of them may be a run that has died. */
  after?: string[];
  /** The delete that starts the retry of a failed create has left it for that retry. */
  isAbandoned?: boolean;
  /** The objects that an update of the resource was about to add. */
  added?: Ref[];
}

/** What this provider writes on an object beside its content. */
export interface Marks {
  /** By id, the resources that declare it. */
  holders?: Readonly<Record<string, Hold>>;
  adopted?: boolean;
  /** The ApplySet id of its application. */
  app?: string;
  /** Of a hook: the release that made it, and a token for that one run of the hook. */
  hook?: { release: string; run?: string };
}

const SECTIONS = ["labels", "annotations"] as const;
/** By key. Null removes one. */
export type MarkChanges = Record<(typeof SECTIONS)[number], Record<string, string | null>>;

export function marksOf(object: KubeObject | undefined): Marks {
  const app = labelOf(object, PART_OF);
  const holders: Record<string, Hold> = {};
  for (const [name, value] of Object.entries(objectAt(object, "metadata", "annotations"))) {
    if (name.startsWith(HOLDER_PREFIX)) holders[name.slice(HOLDER_PREFIX.length)] = parseHold(String(value));
  }
  const owner = annotationOf(object, OWNER);
  if (owner !== undefined) holders[owner] = { ...(app && { isMember: true }), ...holders[owner] };
  const [release, run] = annotationOf(object, HOOK)?.split(" ") ?? [];
  const hook = release ? { release, run } : undefined;
  return { holders, adopted: annotationOf(object, ADOPTED) === "true", app, hook };
}

/** The ids of all resources whose mark an object bears. */
export function holdersOf(object: KubeObject | undefined): string[] {
  return Object.keys(marksOf(object).holders ?? {});
}

/** The release, as NAMESPACE/NAME, that Helm's own annotations name. */
export function helmReleaseOf(object: KubeObject | undefined): string | undefined {
  const name = annotationOf(object, "meta.helm.sh/release-name");
  return name && `${annotationOf(object, "meta.helm.sh/release-namespace")}/${name}`;
}

export function isMark(name: string): boolean {
  return [OWNER, ADOPTED, HOOK, PART_OF].includes(name) || name.startsWith(HOLDER_PREFIX);
}

/** What must change for an object to bear exactly these marks. Undefined if nothing must. */
export function markChanges(object: KubeObject, marks: Marks): MarkChanges | undefined {
  const wanted = metadataOf(marks);
  const changesIn = (section: keyof MarkChanges): MarkChanges["labels"] => {
    const present = objectAt(object, "metadata", section);
    const keys = [...Object.keys(present).filter(isMark), ...Object.keys(wanted[section])];
    const changed = keys.filter((key) => (present[key] ?? null) !== (wanted[section][key] ?? null));
    return Object.fromEntries(changed.map((key) => [key, wanted[section][key] ?? null]));
  };
  const changes = { labels: changesIn("labels"), annotations: changesIn("annotations") };
  return SECTIONS.some((section) => Object.keys(changes[section]).length > 0) ? changes : undefined;
}

export function withMarks(object: KubeObject, marks: Marks): KubeObject {
  const changes = markChanges(object, marks);
  let marked: JsonObject = object;
  for (const section of SECTIONS) {
    for (const [key, value] of Object.entries(changes?.[section] ?? {})) {
      marked = withAt(marked, ["metadata", section, key], value ?? undefined);
    }
  }
  return marked as KubeObject;
}

function metadataOf({ holders = {}, adopted, app, hook }: Marks): MarkChanges {
  const holds = Object.entries(holders).map(([id, hold]) => [HOLDER_PREFIX + id, formatHold(hold)]);
  return {
    annotations: {
      ...Object.fromEntries(holds),
      [ADOPTED]: adopted ? "true" : null,
      [HOOK]: hook ? [hook.release, hook.run].filter(Boolean).join(" ") : null,
    },
    labels: { [PART_OF]: app ?? null },
  };
}

function formatHold({ release, isMember, isGuest, confirmedOn, after, isAbandoned, added }: Hold): string {
  const fields = { release, isMember, isGuest, confirmedOn, after, isAbandoned, added };
  return JSON.stringify(fields, (_key, value) => (value === false ? undefined : value)).replace(/^\{\}$/, "");
}

/** People set this annotation by hand, with any value. */
function parseHold(text: string): Hold {
  try {
    return text.startsWith("{") ? JSON.parse(text) : {};
  } catch {
    return {};
  }
}
