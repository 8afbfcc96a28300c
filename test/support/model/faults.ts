import { ClusterError } from "../../../provider/cluster/error.ts";
import { refOf } from "../../../provider/kube/object/identity.ts";

/** `isSent`: the call takes effect, and its answer is lost. `lasts`: every later call fails too. */
export const FAULTS = {
  "refused once": { cause: "unavailable" },
  "refused for good": { cause: "denied" },
  "answer lost": { cause: "unreachable", isSent: true },
  "answer garbled": { cause: "other", isSent: true },
  outage: { cause: "unreachable", isSent: true, lasts: true },
  interrupt: { cause: "cancelled", isSent: true, interrupts: true },
};

const REQUESTS = ["get", "list", "dryRun", "diff"];

/**
 * Wraps any `Cluster`. `faults` are `{ call, fault }`, by the number of the request. Requests take the times in
 * `delays` by turns, which decides how concurrent ones interleave. `onWrite` hears of each write that took effect.
 */
export function withFaults(cluster, { faults = [], delays = [], interrupt, onFault, onWrite }) {
  let calls = 0;
  let lasting = null;

  async function write(method, request, signal) {
    const ref = request.ref ?? refOf(request.object);
    const before = await cluster.get(ref);
    const after = await cluster.writer[method](request, signal);
    onWrite({ verb: request.verb ?? method, ref, before, after });
    return after;
  }

  async function send(method, args) {
    const call = calls++;
    const delay = delays[call % delays.length];
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
    if (lasting) throw lasting;
    const carryOut = () => (method in writer ? write(method, ...args) : cluster[method](...args));
    const name = faults.find((one) => one.call === call)?.fault;
    if (!name) return carryOut();

    const { cause, isSent, lasts, interrupts } = FAULTS[name];
    const error = new ClusterError(cause, `Injected into ${method}: ${name}`);
    onFault(name, method);
    if (isSent) await carryOut().catch(() => {});
    if (lasts) lasting = error;
    if (interrupts) interrupt();
    throw error;
  }

  const writer = { write: (...args) => send("write", args), delete: (...args) => send("delete", args) };
  return new Proxy(cluster, {
    get(_, method) {
      if (method === "writer") return writer;
      return REQUESTS.includes(method)
        ? (...args) => send(method, args)
        : (cluster[method]?.bind?.(cluster) ?? cluster[method]);
    },
  });
}
