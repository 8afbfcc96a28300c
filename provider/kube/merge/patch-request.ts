import type { JsonObject } from "../object/json.ts";

/** A patch of either type that `kubectl patch` takes for an object. */
export interface PatchRequest {
  type: "strategic" | "merge";
  body: JsonObject;
}
