import { annotationOf, type KubeObject } from "../kube/object/identity.ts";
import { type Json, type JsonObject, mapObject, objectAt, textAt, withAt } from "../kube/object/json.ts";
import { compareKinds, compareTexts } from "./order.ts";

export type HookEvent = `${"pre" | "post"}-${"install" | "upgrade" | "delete" | "rollback"}` | "test";
export type DeletePolicy = "before-hook-creation" | "hook-succeeded" | "hook-failed";

const HOOK = "helm.sh/hook";
/** On each item of a List that is a hook: the List's name. Helm runs such a List as one hook. */
const LIST = "terraform-provider-k8s/hook-list";
const KNOWN_EVENT = /^(?:(?:pre|post)-(?:install|upgrade|delete|rollback)|test)$/;
const AWAITED_KINDS = ["Job", "Pod"];

/** Helm asks this of a whole document, so the annotations of a List's items do not count. */
export function isHook(document: Json): boolean {
  return textAt(document, "metadata", "annotations", HOOK) !== undefined;
}

/** Whether only `helm test` runs it. */
export function isTestOnly(hook: Json): boolean {
  return isHook(hook) && eventsOf(hook).every((event) => event === "test");
}

/** The hooks of an event, in the order in which they run. Helm drops a hook that also names an unknown event. */
export function hooksFor(event: HookEvent, hooks: readonly KubeObject[]): KubeObject[] {
  const nameOf = (hook: KubeObject): string => annotationOf(hook, LIST) ?? hook.metadata.name;
  // Helm creates all items of a List before it waits for any.
  const isLast = (hook: KubeObject): number =>
    Number(annotationOf(hook, LIST) !== undefined && AWAITED_KINDS.includes(hook.kind));
  return hooks
    .filter((hook) => eventsOf(hook).includes(event) && eventsOf(hook).every((one) => KNOWN_EVENT.test(one)))
    .sort(
      (a, b) =>
        weightOf(a) - weightOf(b) ||
        compareTexts(nameOf(a), nameOf(b)) ||
        isLast(a) - isLast(b) ||
        compareKinds(a.kind, b.kind),
    );
}

export function hasDeletePolicy(hook: KubeObject, policy: DeletePolicy): boolean {
  const policies = listIn(hook, `${HOOK}-delete-policy`);
  return policies.length === 0 ? policy === "before-hook-creation" : policies.includes(policy);
}

/** What a release record says of a hook, besides its text. */
export function describeHook(hook: KubeObject): JsonObject {
  return {
    name: hook.metadata.name,
    kind: hook.kind,
    events: eventsOf(hook),
    ...(weightOf(hook) !== 0 && { weight: weightOf(hook) }),
    delete_policies: listIn(hook, `${HOOK}-delete-policy`),
    output_log_policies: listIn(hook, `${HOOK}-output-log-policy`),
  };
}

/** An item of a List that is a hook, with the List's events, weight and policies in place of its own. */
export function asItemOf(list: Json, item: KubeObject): KubeObject {
  const annotations = {
    ...otherAnnotationsOf(item),
    ...hookAnnotationsOf(list),
    [LIST]: textAt(list, "metadata", "name") ?? "",
  };
  return withAt(item, ["metadata", "annotations"], annotations) as KubeObject;
}

/** The hooks as Helm knows them, each with the first object that it holds. A List's items are one List again. */
export function withListsRestored(hooks: readonly KubeObject[]): { document: KubeObject; first: KubeObject }[] {
  const documents = new Map<string | number, { document: KubeObject; first: KubeObject }>();
  for (const [index, hook] of hooks.entries()) {
    const name = annotationOf(hook, LIST);
    if (name === undefined) {
      documents.set(index, { document: hook, first: hook });
      continue;
    }
    const metadata = { name, annotations: hookAnnotationsOf(hook) };
    const key = JSON.stringify(metadata);
    const list = documents.get(key) ?? {
      document: { apiVersion: "v1", kind: "List", metadata, items: [] },
      first: hook,
    };
    (list.document.items as Json[]).push(withAt(hook, ["metadata", "annotations"], otherAnnotationsOf(hook)));
    documents.set(key, list);
  }
  return [...documents.values()];
}

function hookAnnotationsOf(hook: Json): JsonObject {
  return mapObject(objectAt(hook, "metadata", "annotations"), (value, key) =>
    key.startsWith(HOOK) ? value : undefined,
  );
}

function otherAnnotationsOf(hook: Json): JsonObject {
  return mapObject(objectAt(hook, "metadata", "annotations"), (value, key) =>
    key.startsWith(HOOK) || key === LIST ? undefined : value,
  );
}

function eventsOf(hook: Json): string[] {
  return listIn(hook, HOOK).map((event) => (event === "test-success" ? "test" : event));
}

function weightOf(hook: KubeObject): number {
  const weight = annotationOf(hook, `${HOOK}-weight`) ?? "";
  return /^[-+]?\d{1,15}$/.test(weight) ? Number(weight) : 0;
}

function listIn(hook: Json, annotation: string): string[] {
  const entries = textAt(hook, "metadata", "annotations", annotation)?.split(",") ?? [];
  return entries.map((entry) => entry.trim().toLowerCase());
}
