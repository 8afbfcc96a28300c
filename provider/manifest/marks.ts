import { annotationOf, type KubeObject } from "./identity.ts";
import { isObject, type JsonObject, parseJson, textAt, withAt } from "./json.ts";

export const OWNER = "terraform-provider-k8s/owner";
export const ADOPTED = "terraform-provider-k8s/adopted";
export const PART_OF = "applyset.kubernetes.io/part-of";
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** What this provider writes on an object beside its content. */
export interface Marks {
  owner?: string;
  adopted?: boolean;
  /** The ApplySet id of its application. */
  app?: string;
}

export function marksOf(object: KubeObject | undefined): Marks {
  return {
    owner: annotationOf(object, OWNER),
    adopted: annotationOf(object, ADOPTED) === "true",
    app: textAt(object, "metadata", "labels", PART_OF),
  };
}

/** The marks as metadata. Undefined means that the key must be absent. */
export function metadataOf(marks: Marks): Record<"annotations" | "labels", Record<string, string | undefined>> {
  return {
    annotations: { [OWNER]: marks.owner, [ADOPTED]: marks.adopted ? "true" : undefined },
    labels: { [PART_OF]: marks.app },
  };
}

export function withMarks(object: KubeObject, marks: Marks): KubeObject {
  let marked: JsonObject = object;
  for (const [section, entries] of Object.entries(metadataOf(marks))) {
    for (const [key, value] of Object.entries(entries)) marked = withAt(marked, ["metadata", section, key], value);
  }
  return marked as KubeObject;
}

/** What kubectl apply was last given, if the object says so. */
export function lastAppliedOf(live: KubeObject): KubeObject | undefined {
  try {
    const value = parseJson(annotationOf(live, LAST_APPLIED) ?? "null");
    return isObject(value) && isObject(value.metadata) ? (value as KubeObject) : undefined;
  } catch {
    return undefined;
  }
}
