import type { ApiResource, ApplyWrite } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import type { PatchRequest } from "../kube/merge/patch-request.ts";
import { refOf, resourceVersionOf, stubOf } from "../kube/object/identity.ts";
import { digestOf, objectAt, parseJson, withAt } from "../kube/object/json.ts";
import type { Applier } from "./apply.ts";
import { objectPath } from "./discovery.ts";
import type { Handler } from "./relay.ts";
import { responseWith } from "./response.ts";

// With the default, kubectl parses the OpenAPI document again for each object. The merge is the same.
const WITHOUT_OPENAPI = "--openapi-patch=false";
const NO_CHANGE: PatchRequest = { type: "merge", body: {} };

/**
 * The patches of client-side apply. kubectl is shown the live object, and its patch is kept and not passed on: by
 * itself, it would wait for two round trips for each object, one object after another.
 */
export class ClientSidePatches {
  /** A repair of drift is tried twice, and a write is tried before it is sent. */
  private readonly tried = new Map<string, Promise<PatchRequest>>();

  constructor(private readonly applier: Applier) {}

  /** The patch for a dry run, which is remembered. */
  toTry(write: ApplyWrite, resource: ApiResource): Promise<PatchRequest> {
    const key = keyOf(write);
    const patch = this.tried.get(key) ?? this.compute(write, resource);
    this.tried.set(key, patch);
    patch.catch(() => this.tried.delete(key));
    return patch;
  }

  toSend(write: ApplyWrite, resource: ApiResource): Promise<PatchRequest> {
    const key = keyOf(write);
    const patch = this.tried.get(key) ?? this.compute(write, resource);
    this.tried.delete(key);
    return patch;
  }

  /** Resolves as soon as kubectl has sent the patch, while it goes on with other objects. */
  private compute({ object, live }: ApplyWrite, resource: ApiResource): Promise<PatchRequest> {
    const ref = refOf(object);
    return new Promise((resolve, reject) => {
      const serve: Handler = async ({ method, body = "", contentType = "" }) => {
        if (method === "GET") return responseWith(withAt(live, ["metadata", "managedFields"], undefined));
        resolve({ type: contentType.includes("strategic") ? "strategic" : "merge", body: objectAt(parseJson(body)) });
        return responseWith(stubOf(ref));
      };
      const application = { object, resource, path: objectPath(resource, ref), serve };
      this.applier
        .apply({ ...application, flags: [WITHOUT_OPENAPI] })
        .catch((error) => {
          // Without the server's schema, kubectl can merge only the fields that it was compiled with.
          if (!hasCause(error, "newer than kubectl")) throw error;
          return this.applier.apply({ ...application, flags: [] });
        })
        .then(() => resolve(NO_CHANGE), reject);
    });
  }
}

function keyOf({ object, live }: ApplyWrite): string {
  return `${resourceVersionOf(live)} ${digestOf(object)}`;
}
