import type { JsonObject } from "../manifest/json.ts";

/** What `kubectl patch` takes. */
export interface PatchRequest {
  type: "strategic" | "merge";
  body: JsonObject;
}
