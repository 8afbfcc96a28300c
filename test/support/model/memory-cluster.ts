import { isDeepStrictEqual } from "node:util";
import { ClusterError } from "../../../provider/cluster/error.ts";
import { formatRef, keyOf, refOf } from "../../../provider/kube/object/identity.ts";
import { jobComplete, jobFailed, LAST_APPLIED, rolledOut } from "../objects.ts";

const KINDS = {
  ConfigMap: { apiVersion: "v1" },
  Secret: { apiVersion: "v1", immutable: (object) => object.type },
  RoleBinding: { apiVersion: "rbac.authorization.k8s.io/v1", immutable: (object) => object.roleRef },
  PersistentVolumeClaim: { apiVersion: "v1", immutable: (object) => object.spec, holdsData: true },
  Namespace: { apiVersion: "v1", isNamespaced: false },
  CustomResourceDefinition: {
    apiVersion: "apiextensions.k8s.io/v1",
    isNamespaced: false,
    statusOf: () => ({ conditions: [{ type: "Established", status: "True" }] }),
  },
  Job: {
    apiVersion: "batch/v1",
    immutable: (object) => object.spec,
    statusOf: ({ spec }) => (spec.template.spec.containers[0].image.endsWith("crash") ? jobFailed() : jobComplete()),
  },
  Deployment: {
    apiVersion: "apps/v1",
    immutable: (object) => object.spec.selector,
    statusOf: ({ metadata }) => rolledOut(metadata.generation),
  },
};
const FINALIZER_MS = 100;
const CONTROLLER_MS = 50;

const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** RFC 7386. Keys are sorted, as the server's are. */
function patched(target, patch) {
  if (!isMap(patch)) return patch;
  const before = isMap(target) ? target : {};
  const result = {};
  for (const key of Object.keys({ ...before, ...patch }).sort()) {
    const value = key in patch ? patched(before[key], patch[key]) : before[key];
    if (value != null) result[key] = value;
  }
  return result;
}

/** kubectl's three-way patch: the document, and a null for each key that has left it. */
function withRemovals(document, previous) {
  if (!isMap(document) || !isMap(previous)) return document;
  const keys = Object.keys({ ...previous, ...document });
  return Object.fromEntries(keys.map((key) => [key, withRemovals(document[key] ?? null, previous[key])]));
}

function lastAppliedPatch(document) {
  const text = JSON.stringify(patched({}, document));
  return { metadata: { annotations: { [LAST_APPLIED]: `${text}\n` } } };
}

/** A `Cluster` with a few kinds, their controllers and client-side apply. It shares no merging code with the provider. */
export class MemoryCluster {
  #objects = new Map();
  #version = 1;
  /** What a chart's templates find in `.Capabilities`. */
  apiVersions = [];

  constructor() {
    this.#store({ apiVersion: "v1", kind: "Namespace", metadata: { name: "model" } }, {});
  }

  get objects() {
    return [...this.#objects.values()];
  }

  /** Call it while no controller has work left. */
  copy() {
    const copy = new MemoryCluster();
    copy.#objects = new Map(this.#objects);
    copy.#version = this.#version;
    return copy;
  }

  context = async () => ({ server: "https://memory.invalid", namespace: "model" });
  takeWarnings = () => [];
  readFinalState = async () => undefined;
  writer = {
    write: (write, signal) => unlessAborted(signal, () => this.#write(write)),
    delete: (deletion, signal) => unlessAborted(signal, () => this.#delete(deletion)),
  };

  async findKind({ kind }) {
    const name = kind.toLowerCase();
    const { apiVersion, isNamespaced = true } = KINDS[kind] ?? {};
    return apiVersion && { apiVersion, kind, plural: `${name}s`, names: [name], isNamespaced, verbs: [] };
  }

  get = async (ref) => this.#objects.get(keyOf(ref));

  async list({ kind }, namespace, { labelSelector }) {
    const labels = labelSelector?.split(",").map((term) => term.split("=")) ?? [];
    return this.objects.filter(
      ({ kind: own, metadata }) =>
        own === kind &&
        (namespace === "" || metadata.namespace === namespace) &&
        labels.every(([name, value]) => metadata.labels?.[name] === value),
    );
  }

  async dryRun(write) {
    return this.#outcomeOf({ ...write, resourceVersion: undefined });
  }

  diff = (write) => this.dryRun(write);

  #write(write) {
    const object = this.#outcomeOf(write);
    const key = keyOf(refOf(object));
    const before = this.#objects.get(key);
    if (isDeepStrictEqual(object, before)) return before;
    const { statusOf } = KINDS[object.kind];
    const isWork = statusOf && !isDeepStrictEqual(object.spec, before?.spec);
    const stored = this.#store(object, isWork ? { generation: (before?.metadata.generation ?? 0) + 1 } : {});
    const reconcile = () => {
      const live = this.#objects.get(key);
      if (live?.metadata.uid === stored.metadata.uid) this.#store({ ...live, status: statusOf(live) }, {});
    };
    if (isWork) setTimeout(reconcile, CONTROLLER_MS);
    return stored;
  }

  #store(object, metadata) {
    const resourceVersion = String(++this.#version);
    const stored = patched(object, { metadata: { ...metadata, resourceVersion } });
    stored.metadata.uid ??= `uid-${resourceVersion}`;
    this.#objects.set(keyOf(refOf(object)), stored);
    return stored;
  }

  #delete({ ref, uid, resourceVersion }) {
    const live = this.#objects.get(keyOf(ref));
    if (!live) return;
    const isOther = (asked, actual) => asked && asked !== actual;
    if (isOther(uid, live.metadata.uid) || isOther(resourceVersion, live.metadata.resourceVersion))
      throw new ClusterError("conflict", "Precondition failed");
    if (!KINDS[ref.kind].holdsData) return void this.#objects.delete(keyOf(ref));
    if (live.metadata.deletionTimestamp) return live;
    this.#store(live, { deletionTimestamp: new Date().toISOString() });
    setTimeout(() => this.#objects.delete(keyOf(ref)), FINALIZER_MS);
    return this.#objects.get(keyOf(ref));
  }

  /** The object that a write would leave. Throws the server's refusal. */
  #outcomeOf(write) {
    const ref = write.ref ?? refOf(write.object);
    const live = this.#objects.get(keyOf(ref));
    const refuse = (cause) => {
      throw new ClusterError(cause, `${formatRef(ref)}: ${cause}`);
    };
    if (write.mode?.serverSide) throw new Error("This cluster has no server-side apply.");
    if (live && write.verb === "create") refuse(live.metadata.deletionTimestamp ? "terminating" : "exists");
    if (!live && write.verb !== "create") refuse("not found");
    if (ref.namespace && !this.#objects.has(`namespace/${ref.namespace}`)) refuse("missing prerequisite");
    if (write.resourceVersion && write.resourceVersion !== live.metadata.resourceVersion) refuse("conflict");
    const object = patched(live, { metadata: {}, ...patchFor(write) });
    for (const section of ["labels", "annotations"]) {
      if (Object.keys(object.metadata[section] ?? {}).length === 0) delete object.metadata[section];
    }
    const { immutable = () => null } = KINDS[ref.kind];
    if (live && !isDeepStrictEqual(immutable(live), immutable(object))) refuse("immutable");
    return object;
  }
}

async function unlessAborted(signal, change) {
  if (signal.aborted) throw new ClusterError("cancelled", "It was not sent.");
  return change();
}

function patchFor(write) {
  switch (write.verb) {
    case "create":
      return write.isPlain ? write.object : patched(write.object, lastAppliedPatch(write.object));
    case "patch":
      return write.patch;
    case "mark":
      return { metadata: { labels: write.labels, annotations: write.annotations } };
    case "restart":
      return { spec: { template: { metadata: { annotations: write.annotations } } } };
    case "apply": {
      const previous = JSON.parse(write.live.metadata.annotations?.[LAST_APPLIED] ?? "null");
      return withRemovals(patched(write.object, lastAppliedPatch(write.object)), previous);
    }
    default:
      throw new Error(`This cluster cannot ${write.verb}.`);
  }
}
