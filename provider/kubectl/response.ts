import { ClusterError } from "../cluster/error.ts";
import { at, isObject, type JsonObject, listAt, parseJson, stringify, textAt } from "../kube/object/json.ts";
import { failureFrom } from "./failure.ts";
import type { Request, Response } from "./message.ts";

/** A response, and what it means. */
export interface Answer extends Response {
  json?: JsonObject;
  failure?: ClusterError;
}

const UNREACHABLE = "Cannot reach the cluster";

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

/** What the gateway itself says to a request that it does not pass on. */
export function refusal(code: 404 | 405 | 410): Response {
  const body = {
    apiVersion: "v1",
    kind: "Status",
    status: "Failure",
    code,
    reason: REASONS[code],
    message: "withheld",
  };
  return { status: code, body: JSON.stringify(body) };
}

/** The body of a success. Anything else is thrown. */
export function decode({ json = {}, failure }: Answer): JsonObject {
  if (failure) throw failure;
  return json;
}

/** A body may be a Secret, so a failure quotes only the message of a Status, or the words of `kubectl proxy`. */
export function interpret(request: Request, response: Response, redact: (text: string) => string): Answer {
  const { status, contentType = "" } = response;
  const isSuccess = status >= 200 && status < 300;
  // Helm and kubectl ask for some documents as protobuf.
  if (isSuccess && request.accept?.includes("protobuf") && !/json|text/.test(contentType)) return response;
  const json = parseObject(String(response.body));
  if (isSuccess && json) return { ...response, json };
  const message = textAt(json, "message");
  const failure =
    json && message !== undefined && (status < 500 || json.kind === "Status")
      ? failureInStatus(status, json, redact(message))
      : failureOnTheWay(response, redact);
  return { ...response, json, failure };
}

function failureInStatus(status: number, body: JsonObject, message: string): ClusterError {
  // Only the server's own word about a named object means that it is gone.
  if (status === 404 && !(body.kind === "Status" && /" not found/.test(message))) {
    return new ClusterError("kind not served", `The server answered 404: ${message}`);
  }
  const reason = at(body, "reason") === "AlreadyExists" ? "AlreadyExists" : reasonOf(status);
  const causes = listAt(body, "details", "causes").map((cause) => ({
    field: textAt(cause, "field") ?? "",
    message: textAt(cause, "message") ?? "",
  }));
  return failureFrom(`Error from server (${reason}): ${message}`, causes);
}

/** These come from the proxy itself or from a load balancer, except for an unknown path and an aggregated API that is down. */
function failureOnTheWay(response: Response, redact: (text: string) => string): ClusterError {
  const { status, contentType = "", location } = response;
  if (status < 300) return new ClusterError("unreachable", "The answer was cut short, or is not JSON.", UNREACHABLE);
  if (status < 400) {
    const detail = `It answers ${status}, and points to ${redact(location?.split("?")[0] ?? "no address")}. Give the provider the address of the API server itself.`;
    return new ClusterError("setup", detail, "The cluster's address redirects");
  }
  if (status === 404) return new ClusterError("kind not served", "The server answered 404.");
  const text = String(response.body).trim();
  if (status < 500 || text === "service unavailable") {
    return failureFrom(`Error from server (${reasonOf(status)}): it answered ${status}`, []);
  }
  const isProxys = status === 500 && contentType.startsWith("text/plain") && /^\w/.test(text);
  const message = isProxys ? redact(text).slice(0, 500) : `HTTP ${status}`;
  const { cause } = failureFrom(message);
  return new ClusterError(cause === "setup" || cause === "login" ? cause : "unreachable", message, UNREACHABLE);
}

function reasonOf(status: number): string {
  return REASONS[status] ?? (status >= 500 ? "InternalError" : `HTTP ${status}`);
}

function parseObject(text: string): JsonObject | undefined {
  try {
    const value = parseJson(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
