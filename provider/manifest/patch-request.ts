import type { JsonObject } from "./json.ts";

/** What `kubectl patch` takes. */
export interface PatchRequest {
  type: "strategic" | "merge";
  body: JsonObject;
}
