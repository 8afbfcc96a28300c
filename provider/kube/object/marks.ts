import { annotationOf, type KubeObject, labelOf } from "./identity.ts";
import { type JsonObject, objectAt, withAt } from "./json.ts";

const OWNER = "terraform-provider-k8s/owner";
const ADOPTED = "terraform-provider-k8s/adopted";
/** One annotation for each holder, so that resources can join and leave at the same moment and lose no one. */
export const HOLDER_PREFIX = "holder.terraform-provider-k8s/";
export const PART_OF = "applyset.kubernetes.io/part-of";

/** What this provider writes on an object beside its content. */
export interface Marks {
  /** The id of the resource that wrote it last. */
  owner?: string;
  /** The ids of the resources that declare it, once there has been more than one. */
  holders?: readonly string[];
  adopted?: boolean;
  /** The ApplySet id of its application. */
  app?: string;
}

const SECTIONS = ["labels", "annotations"] as const;
type Metadata = Record<(typeof SECTIONS)[number], Record<string, string | undefined>>;

export function marksOf(object: KubeObject | undefined): Marks {
  const names = Object.keys(objectAt(object, "metadata", "annotations"));
  return {
    owner: annotationOf(object, OWNER),
    holders: names.flatMap((name) => (name.startsWith(HOLDER_PREFIX) ? name.slice(HOLDER_PREFIX.length) : [])),
    adopted: annotationOf(object, ADOPTED) === "true",
    app: labelOf(object, PART_OF),
  };
}

/** The ids of all resources that an object says declare it. */
export function holdersOf(object: KubeObject | undefined): string[] {
  const { owner, holders = [] } = marksOf(object);
  return [...new Set(owner === undefined ? holders : [owner, ...holders])];
}

export function isMark(name: string): boolean {
  return [OWNER, ADOPTED, PART_OF].includes(name) || name.startsWith(HOLDER_PREFIX);
}

/** The labels and annotations that differ. Null means that the key goes. */
export function markChanges(from: Marks, to: Marks): Record<keyof Metadata, Record<string, string | null>> {
  const [before, after] = [metadataOf(from), metadataOf(to)];
  const changesIn = (section: keyof Metadata): Record<string, string | null> =>
    Object.fromEntries(
      Object.keys({ ...before[section], ...after[section] })
        .filter((key) => before[section][key] !== after[section][key])
        .map((key) => [key, after[section][key] ?? null]),
    );
  return { labels: changesIn("labels"), annotations: changesIn("annotations") };
}

export function areSameMarks(a: Marks, b: Marks): boolean {
  return Object.values(markChanges(a, b)).every((changes) => Object.keys(changes).length === 0);
}

export function withMarks(object: KubeObject, marks: Marks): KubeObject {
  const wanted = metadataOf(marks);
  const present = metadataOf(marksOf(object));
  let marked: JsonObject = object;
  for (const section of SECTIONS) {
    for (const key of Object.keys({ ...present[section], ...wanted[section] })) {
      marked = withAt(marked, ["metadata", section, key], wanted[section][key]);
    }
  }
  return marked as KubeObject;
}

function metadataOf({ owner, holders = [], adopted, app }: Marks): Metadata {
  const held = Object.fromEntries(holders.map((id) => [HOLDER_PREFIX + id, ""]));
  return {
    annotations: { ...held, [OWNER]: owner, [ADOPTED]: adopted ? "true" : undefined },
    labels: { [PART_OF]: app },
  };
}
