import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:https";
import { buffer, text } from "node:stream/consumers";
import { kubeconfigText } from "../../scripts/control-plane.ts";

/** An HTTPS server on loopback that ends with the test. It borrows the API server's certificate. */
async function listen(context, cluster, handler) {
  const identity = { cert: readFileSync(cluster.caFile), key: readFileSync(cluster.caFile.replace(/crt$/, "key")) };
  const server = createServer(identity, handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  context.onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `https://127.0.0.1:${server.address().port}`;
}

/** An admission webhook. `decide` gets the object and the request, and returns a JSON patch, or undefined to be down. */
export async function startWebhook(context, { cluster }, decide) {
  const url = await listen(context, cluster, async (incoming, outgoing) => {
    const review = JSON.parse(await text(incoming));
    const patch = await decide(review.request.object, review.request);
    if (patch === undefined) return incoming.socket.destroy();
    const response = {
      uid: review.request.uid,
      allowed: true,
      patchType: "JSONPatch",
      patch: btoa(JSON.stringify(patch)),
    };
    outgoing.setHeader("content-type", "application/json");
    outgoing.end(JSON.stringify({ apiVersion: review.apiVersion, kind: review.kind, response }));
  });
  return { url, caBundle: readFileSync(cluster.caFile, "base64") };
}

const REASONS = { 401: "Unauthorized", 403: "Forbidden", 429: "TooManyRequests", 500: "InternalError" };

/**
 * Puts a gateway between a workspace and its API server. For each request, `gateway.fault` may return a status to
 * answer with, "hang", "drop", or "drop answer" or "hold answer", which let the request through first, or a function
 * that changes the text of the answer. With `path`, it serves the cluster under that path alone.
 */
export async function startGateway(context, { cluster, namespace, write }, path = "") {
  const gateway = { fault: (_request) => undefined, requests: [] };
  const origin = await listen(context, cluster, async (incoming, outgoing) => {
    const { method, headers } = incoming;
    const url = incoming.url.slice(path.length);
    const seen = { method, url, accept: headers.accept, isWrite: method !== "GET" && !url.includes("dryRun") };
    const body = await buffer(incoming).catch(() => undefined);
    if (body === undefined) return;
    // These stay out of comparisons and printed failures.
    Object.defineProperties(seen, {
      headers: { value: headers },
      socket: { value: incoming.socket },
      body: { value: body },
    });
    gateway.requests.push(seen);
    const fault = incoming.url.startsWith(`${path}/`) ? await gateway.fault(seen) : 404;
    if (fault === "hang") return;
    if (fault === "drop") return incoming.socket.destroy();
    if (typeof fault === "number") {
      const status = {
        kind: "Status",
        apiVersion: "v1",
        status: "Failure",
        code: fault,
        reason: REASONS[fault],
        message: "injected",
      };
      if (fault === 307) return outgoing.writeHead(fault, { location: `${cluster.server}${url}` }).end();
      if (gateway.retryAfter) outgoing.setHeader("retry-after", gateway.retryAfter);
      outgoing.writeHead(fault, { "content-type": fault === 404 ? "text/plain" : "application/json" });
      return outgoing.end(fault === 404 ? "404 page not found" : JSON.stringify(status));
    }
    if (typeof fault === "function") headers["accept-encoding"] = "identity";
    const forwarded = request(
      cluster.server + url,
      { method, headers, ca: readFileSync(cluster.caFile) },
      async (answer) => {
        if (typeof fault === "function") {
          return outgoing
            .writeHead(answer.statusCode, { "content-type": "application/json" })
            .end(await fault(await text(answer)));
        }
        if (fault === "hold answer") return;
        if (fault === "drop answer") return incoming.socket.destroy();
        answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      },
    );
    forwarded.on("error", () => incoming.socket.destroy()).end(body);
  });
  await write(
    "kubeconfig",
    kubeconfigText(
      { server: origin + path, "certificate-authority": cluster.caFile },
      { token: cluster.token },
      namespace,
    ),
  );
  return gateway;
}

/** Runs `action` once, just before the first write whose address holds `name` reaches the server. */
export function beforeWriting(gateway, name, action) {
  let done: Promise<unknown> | undefined;
  gateway.fault = async ({ isWrite, url }) => {
    if (!isWrite || !url.includes(name)) return;
    done ??= action();
    await done;
  };
}
