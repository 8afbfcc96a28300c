import { ClusterError } from "../cluster/error.ts";
import { at, type Json, type JsonObject, listAt, objectAt, parseJson, stringify, textAt } from "../kube/object/json.ts";
import { failureFrom } from "./failure.ts";

export interface Response {
  status: number;
  body: Buffer | string;
  contentType?: string;
  warnings?: string[];
  retryAfterMs?: number;
}

/** As kubectl prints them, so that one table classifies both. */
const REASONS: Record<number, string> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  409: "Conflict",
  413: "RequestEntityTooLarge",
  422: "Invalid",
  429: "TooManyRequests",
  503: "ServiceUnavailable",
};

export function responseWith(body: JsonObject): Response {
  return { status: 200, body: stringify(body) };
}

/** The body of a success. Anything else is thrown. */
export function decodeResponse(response: Response, redact: (text: string) => string): JsonObject {
  const [status, text] = [response.status, String(response.body)];
  const body = parseOrNull(text);
  if (status >= 200 && status < 300 && body !== null) return objectAt(body);
  const isStatus = at(body, "kind") === "Status";
  const message =
    textAt(body, "message") === undefined ? redact(text.trim()).slice(0, 500) : redact(String(at(body, "message")));
  // Only the server's own word about a named object means that it is gone.
  if (status === 404 && !(isStatus && /" not found/.test(message))) {
    throw new ClusterError("kind not served", `The server answered 404: ${message}`);
  }
  // These come from the proxy itself or from a load balancer, except the answer for an aggregated API that is down.
  if (!isStatus && status >= 500 && message !== "service unavailable") {
    const cause = failureFrom(message).cause === "setup" ? "setup" : "unreachable";
    throw new ClusterError(cause, message || `HTTP ${status}`, "Cannot reach the cluster");
  }
  const fallback = status >= 500 ? "InternalError" : `HTTP ${status}`;
  const reason = at(body, "reason") === "AlreadyExists" ? "AlreadyExists" : (REASONS[status] ?? fallback);
  const causes = listAt(body, "details", "causes").map((cause) => ({
    field: textAt(cause, "field") ?? "",
    message: textAt(cause, "message") ?? "",
  }));
  throw failureFrom(`Error from server (${reason}): ${message}`, causes);
}

function parseOrNull(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return null;
  }
}
