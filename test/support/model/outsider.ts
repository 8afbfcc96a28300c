import { refOf } from "../../../provider/kube/object/identity.ts";
import { documentOf, NAMES } from "./sequences.ts";

const MODE = { serverSide: false, forceConflicts: false, fieldManager: null };
const { signal: NEVER } = new AbortController();

/** Somebody else with access to the cluster, whose calls never fail. */
export class Outsider {
  /** The uids of the objects that they have made. */
  made = new Set();

  constructor(cluster, namespace) {
    this.cluster = cluster;
    this.namespace = namespace;
  }

  /** The live objects by name, once those that are being deleted have gone. */
  async look() {
    for (;;) {
      const lives = await Promise.all(NAMES.map((name) => this.cluster.get(refOf(this.#documentOf(name)))));
      if (!lives.some((live) => live?.metadata.deletionTimestamp)) {
        return Object.fromEntries(lives.flatMap((live) => (live ? [[live.metadata.name, live]] : [])));
      }
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }

  async meddle({ type, name, version, value }) {
    const write = (request) => this.cluster.writer.write(request, NEVER);
    const ref = refOf(this.#documentOf(name));
    const live = await this.cluster.get(ref);
    if (live && (type === "delete" || type === "replace")) {
      await this.cluster.writer.delete({ ref, uid: live.metadata.uid, cascade: "background" }, NEVER);
      await this.look();
    }
    if (type === "delete" || (type === "patch" && !live)) return;

    const fixed = live?.type ?? live?.roleRef?.name ?? live?.spec?.storageClassName ?? "s0";
    const object = this.#documentOf(name, version ?? { value, shape: Number(fixed.at(-1)) });
    if (type === "patch") return write({ verb: "patch", ref, patch: object, fieldManager: "kubectl-patch" });
    // An apply also strips the marks that the last one recorded.
    const stored = await write(
      type === "apply" && live
        ? { verb: "apply", object, mode: MODE, live }
        : {
            verb: "create",
            object,
            mode: MODE,
            isPlain: type !== "apply",
          },
    );
    if (stored.metadata.uid !== live?.metadata.uid) this.made.add(stored.metadata.uid);
  }

  #documentOf(name, version = { value: 0, shape: 0 }) {
    const document = documentOf(name, version);
    return { ...document, metadata: { ...document.metadata, namespace: this.namespace } };
  }
}
