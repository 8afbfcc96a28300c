import type { ApiResource, ApplyWrite, DocumentWrite } from "../cluster/cluster.ts";
import { managerOf } from "../cluster/mode.ts";
import { fieldOwnersOf } from "../kube/merge/managed-fields.ts";
import { type KubeObject, refOf } from "../kube/object/identity.ts";
import { at, stringifyAsGo, withAt } from "../kube/object/json.ts";
import { LAST_APPLIED } from "../kube/object/last-applied.ts";
import type { Api, Change } from "./api.ts";
import type { Applier } from "./apply.ts";
import { objectPath } from "./discovery.ts";
import type { Handler } from "./relay.ts";
import { responseWith } from "./response.ts";

/** No object has this resource version, so a server-side apply with it can only create. */
const ONLY_IF_ABSENT = "1";

/** The one request that `kubectl apply --server-side` sends, unless it has fields to migrate. */
export function serverSideApply({ verb, object, mode }: DocumentWrite, resource: ApiResource): Change {
  const ref = refOf(object);
  const sent = verb === "create" ? withAt(object, ["metadata", "resourceVersion"], ONLY_IF_ABSENT) : object;
  return {
    method: "PATCH",
    path: objectPath(resource, ref),
    ref,
    query: { fieldManager: managerOf(mode), force: String(mode.forceConflicts) },
    contentType: "application/apply-patch+yaml",
    // The server reads it as YAML, in which two of the characters that Go escapes break a line.
    body: stringifyAsGo(sent),
  };
}

/** Whether a client-side apply still holds fields, which kubectl hands to the server-side manager. */
export function needsMigration({ live }: ApplyWrite): boolean {
  return fieldOwnersOf(live).some(
    ({ operation, fields }) => operation === "Update" && at(fields, "f:metadata", "f:annotations", `f:${LAST_APPLIED}`),
  );
}

/** Lets kubectl apply and migrate, and passes each of its requests on. Returns the stored object. */
export async function applyAndMigrate(
  { api, applier }: { api: Api; applier: Applier },
  { object, mode }: ApplyWrite,
  resource: ApiResource,
  signal: AbortSignal,
): Promise<KubeObject> {
  const ref = refOf(object);
  const path = objectPath(resource, ref);
  const answers: Promise<KubeObject>[] = [];
  const serve: Handler = async (request) => {
    if (request.method === "GET") return api.forward(request);
    const { fieldManager = "", force } = Object.fromEntries(new URLSearchParams(request.path.split("?")[1]));
    const answer = api.change({ ...request, path, ref, query: { fieldManager, ...(force && { force }) } }, signal);
    answers.push(answer);
    return responseWith(await answer);
  };
  const flags = ["--server-side", `--force-conflicts=${mode.forceConflicts}`, `--field-manager=${managerOf(mode)}`];
  await applier.apply({ object, resource, path, serve, flags });
  // kubectl only warns of a step that fails after the first. The write is then repeated, or fails.
  return (await Promise.all(answers)).at(-1) as KubeObject;
}
