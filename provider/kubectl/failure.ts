import { type Cause, ClusterError } from "../cluster/error.ts";
import type { FieldError } from "../kube/merge/transition-rules.ts";
import { describeEnding, type ProgramResult } from "../system/program.ts";

/** The first match decides. Messages of kubectl and of the API server both pass through here. */
const CAUSES: readonly [Cause, RegExp][] = [
  ["denied", /admission webhook "[^"]*" denied|ValidatingAdmissionPolicy '.*denied/],
  ["unknown field", /strict decoding error|field not declared in schema|ValidationError\(.*unknown field/],
  ["newer than kubectl", /unable to find api field in struct/],
  ["allocated", /provided (?:port|IP) is already allocated/],
  // Some of these arrive as 500, though time does not cure them.
  ["invalid", /\((?:Invalid|RequestEntityTooLarge)\)|" is invalid|^The request is invalid|cannot be handled as a/],
  [
    "invalid",
    /failed to create typed patch object|cannot unmarshal|cannot convert|(?:request is|message) (?:too )?large/,
  ],
  ["invalid", /does not contain declared merge key|unrecognized type|quantities must match|illegal base64/],
  ["webhook down", /failed calling webhook|conversion webhook for .* failed/],
  [
    "login",
    /getting credentials|exec plugin|failed to refresh token|^oidc: |No valid id-token|did not contain an id_token/,
  ],
  ["setup", /x509: |tls: |HTTP response to HTTPS client|Proxy Authentication Required/],
  ["unauthorized", /\(Unauthorized\)|must be logged in|asked for the client to provide credentials/],
  ["terminating", /because it is being terminated|custom resource definition is terminating|object is being deleted/],
  ["kind not served", /no matches for kind|could not find the requested resource|doesn't have a resource type/],
  ["missing prerequisite", /namespaces "[^"]*" not found|error looking up service account|status unknown for quota/],
  ["missing prerequisite", /no PriorityClass with name|RuntimeClass "[^"]*" not found/],
  // The server says this of a new binding too, when it means the binding's role.
  ["missing role", /role(?:binding)?s\.rbac\.authorization\.k8s\.io "[^"]*" not found/],
  ["forbidden", /is forbidden: [uU]ser "/],
  // Quotas, limit ranges and Pod Security refuse with the status that RBAC does.
  ["denied", /is forbidden: /],
  ["forbidden", /\(Forbidden\)/],
  ["field conflict", /Apply failed with \d+ conflict/],
  ["exists", /\(AlreadyExists\)/],
  ["conflict", /\(Conflict\)|the object has been modified/],
  ["not found", /\(NotFound\)/],
  ["unreachable", /connection refused|was refused|no such host|no route to host|network is unreachable|i\/o timeout/],
  ["unreachable", /connection reset|broken pipe|\bEOF\b|handshake timeout|Unable to connect|dial tcp|proxyconnect/],
  ["unreachable", /http2: |closed network connection|stream error|deadline exceeded|server closed idle connection/],
  ["unavailable", /\((?:TooManyRequests|InternalError|ServiceUnavailable|Timeout|ServerTimeout)\)|too many requests/i],
  ["unavailable", /unable to handle the request|an error on the server|Internal error|etcdserver:|is shutting down/],
  ["unavailable", /failed to download openapi|unable to retrieve the complete list|^Error from server: /],
];

/** A change is immutable only if every cause that the server gives is one of these. */
const IMMUTABLE = [
  /\b(?:is|are) immutable/,
  /may not change once set/,
  /(?:may not|cannot|can not) be (?:changed|modified|mutated|updated)/,
  /failed rule: (?:self == oldSelf|oldSelf == self)\s*(?:$|[,\]])/,
  // An indexed Job's completions.
  /can only be modified in tandem with/,
  /cannot change roleRef/,
  /updates to \w+ are forbidden/,
  /updates to statefulset spec for fields other than/,
  /pod updates may not (?:change fields|add or remove containers)/,
];

const CAUSE_START =
  /(?:^\* |, |: \[?)(?=[\w<][\w.[\]/<>-]*: (?:Invalid value|Forbidden|Required value|Unsupported value|Duplicate value|Not found|Too long|Too many)\b)/m;

/**
 * Classifies one error message, and cuts out the copies of the object that it holds. `causes` are those of the server's
 * Status, where that is at hand. kubectl prints only their text.
 */
export function failureFrom(message: string, causes?: readonly FieldError[]): ClusterError {
  const text = withoutEchoes(message);
  const [cause] = CAUSES.find(([, pattern]) => pattern.test(wordingOf(text))) ?? ["other"];
  const fieldErrors = causes ?? fieldErrorsIn(wordingOf(text));
  const isImmutable = ({ message: reason }: FieldError): boolean =>
    IMMUTABLE.some((pattern) => pattern.test(wordingOf(withoutEchoes(reason))));
  const areAllImmutable = cause === "invalid" && fieldErrors.length > 0 && fieldErrors.every(isImmutable);
  return new ClusterError(areAllImmutable ? "immutable" : cause, text, undefined, fieldErrors);
}

/** Why a command has failed, by its last message. `program` says which kubectl ran. */
export function failureOf(result: ProgramResult, program: string): ClusterError {
  const ending = `kubectl ended without an answer (${describeEnding(result)}). It is ${program}.`;
  if (result.ending !== "exited") return new ClusterError(result.ending === "cancelled" ? "cancelled" : "hung", ending);
  const last = splitMessages(result.stderr).at(-1);
  return last === undefined ? new ClusterError("other", ending) : failureFrom(last);
}

/** The user's own values must not decide the cause. */
function wordingOf(text: string): string {
  return text.replace(/(?<=value: )"(?:[^"\\]|\\.)*"/g, '""');
}

function fieldErrorsIn(text: string): FieldError[] {
  const [, ...parts] = text.split(CAUSE_START);
  return parts.map((part) => ({
    field: part.slice(0, part.indexOf(": ")),
    message: part.slice(part.indexOf(": ") + 2),
  }));
}

/** The errors in kubectl's standard error, without its warnings and log lines. */
function splitMessages(stderr: string): string[] {
  return stderr
    .replace(/^(?:[Ww]arning: |[IWE]\d{4} \d\d:\d\d:\d\d).*\n?/gm, "")
    .split(
      /^(?=Error from server|error[: ]|The \S+ (?:".*" )?is invalid|resource mapping not found|[Uu]nable to |Apply failed|[GP]\w+ "http)/m,
    )
    .map((message) => message.trim())
    .filter(Boolean);
}

function withoutEchoes(message: string): string {
  return (
    message
      .replace(
        /error when (?:applying patch|creating patch with|retrieving current configuration of):\n.*?\n(?:for: |from server for: )"[^"]*":? /s,
        "",
      )
      .replace(/(?:error when \w+|error validating|from) "[^"]*\.json":? ?/g, "")
      .replace(/ ?"" is invalid: patch: Invalid value: "(?:[^"\\]|\\.)*": /, " ")
      // Whole structs, as Go or JSON prints them, and the diff of a Pod's spec.
      .replace(/(?<=Invalid value: )(?:[\w.[\]*&(]*\{.*?\}|\[.*?\])(?=: [a-z`])/g, "(…)")
      .replace(/(?<=pod updates may not change fields other than [^\n]*)\n.*/s, "")
      .replace(/\nPlease review the fields above.*/s, "")
      .replace(/; if you choose to ignore these errors.*/s, "")
      .replace(/^error: | (?= )/g, "")
      .trim()
  );
}
