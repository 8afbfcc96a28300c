import { configMap, deployment, job, object, widgetDefinition } from "../objects.ts";

const settings = (value) => configMap("settings", { value });
const [OLD, NEW] = [configMap("old"), configMap("new")];
const WEB = deployment("web", { envFrom: [{ configMapRef: { name: "settings" } }] });
const BROKEN = job("check", "check:crash", { backoffLimit: 0 });
const fixed = (type) => object("v1", "Secret", "fixed", { type: `example.com/${type}` });

function hook(name, events, policy, image = "hook:1") {
  const annotations = { "helm.sh/hook": events, "helm.sh/hook-delete-policy": policy };
  return { ...job(name, image, { backoffLimit: 0 }), metadata: { name, annotations } };
}

const MIGRATE = hook("migrate", "pre-install,pre-upgrade", "hook-succeeded");
const notify = (image) => hook("notify", "post-install,post-upgrade", "before-hook-creation", image);
const BACKUP = hook("backup", "pre-delete", "hook-succeeded");
const FAREWELL = hook("farewell", "post-delete", "before-hook-creation");

const declare = (documents, args = {}) => ({ documents, args: { wait: false, ...args } });
const failing = (declaration) => ({ ...declaration, fails: true });
const reverted = (given, goal) => ({ given, goal, next: given });
const withCrds = (declaration) => ({ ...declaration, crdsFor: (group) => [widgetDefinition(group)] });

const APP = { app: "shop" };
const ROLLBACK = { wait: true, rollback: true };
const UPDATING = { ...APP, wait: true, restart_on_config_change: true, allow_recreate: ["*"] };
const INSTALLING = { ...APP, wait: true, create_namespace: true };
const UPGRADING = { ...UPDATING, max_history: 1 };

const manifest = {
  create: { goal: declare([settings("1"), NEW]), exception: "window" },
  "create of one object": { goal: declare([settings("1")]), exception: "window" },
  "create with wait": { goal: declare([job("work")], { wait: true }), exception: "window" },
  "create with app": { goal: declare([settings("1"), NEW], APP) },
  "retry of a failed create": {
    given: failing(declare([settings("1"), BROKEN], { wait: true })),
    goal: declare([settings("1"), NEW]),
    exception: "window",
  },
  update: { given: declare([settings("1"), OLD]), goal: declare([settings("2"), NEW]) },
  "update that is reverted": reverted(declare([OLD]), declare([OLD, NEW])),
  "update with options": {
    given: declare([settings("1"), fixed("a"), WEB], UPDATING),
    goal: declare([settings("2"), fixed("b"), WEB], UPDATING),
  },
  rollback: { given: declare([settings("1")], ROLLBACK), goal: failing(declare([settings("2"), BROKEN], ROLLBACK)) },
  destroy: { given: declare([settings("1"), OLD]), goal: null },
  "destroy with app": { given: declare([settings("1")], APP), goal: null },
};

const chart = {
  install: { goal: declare([MIGRATE, settings("1"), notify()]) },
  "install with options": { goal: withCrds(declare([job("work")], INSTALLING)) },
  "retry of a failed install": {
    given: failing(declare([settings("1"), notify("hook:crash")])),
    goal: declare([settings("1"), notify()]),
  },
  upgrade: { given: declare([OLD]), goal: declare([MIGRATE, NEW, notify()]) },
  "upgrade with options": {
    given: declare([settings("1"), fixed("a"), WEB], UPGRADING),
    goal: withCrds(declare([settings("2"), fixed("b"), WEB], UPGRADING)),
  },
  "upgrade that is reverted": reverted(declare([OLD]), declare([NEW])),
  rollback: {
    given: declare([settings("1")], ROLLBACK),
    goal: failing(declare([settings("2"), NEW, notify("hook:crash")], ROLLBACK)),
  },
  destroy: { given: declare([BACKUP, settings("1"), FAREWELL]), goal: null, exception: "announced again" },
  "destroy with options": { given: withCrds(declare([settings("1")], INSTALLING)), goal: null },
  "destroy that is given up": reverted(declare([BACKUP, settings("1")]), null),
};

const target = (data) => configMap("target", data);
const TARGETS = [target({ a: "theirs", b: "theirs" }), deployment("web")];
const SLOWED = object("apps/v1", "Deployment", "web", { spec: { minReadySeconds: 1 } });

const patch = {
  create: { goal: declare([target({ a: "ours", c: "ours" })]) },
  "create with wait": { goal: declare([target({ a: "ours" }), SLOWED], { wait: true }) },
  update: { given: declare([target({ a: "ours" })]), goal: declare([target({ b: "ours" })]) },
  "update that is reverted": reverted(declare([target({ a: "ours" })]), declare([target({ a: "ours", b: "ours" })])),
  destroy: { given: declare([target({ a: "ours", c: "ours" })]), goal: null },
};

/**
 * The operations that are swept. Each leads from `given`, if there is one, to `goal`, which is null for a destroy.
 * - `next` is the goal of the run after the fault, if that is another.
 * - With `killedAt`, the first try at `given` has died before that write.
 * - `existing` are somebody else's objects.
 * - `exception` is the one that some of its cases must meet: see sweep.ts.
 */
export const SCENARIOS = listOf({ manifest, chart, patch });

/** Longer histories and larger combinations, which only the model can afford. */
export const LONG_SCENARIOS = listOf({
  manifest: {
    "destroy after a killed create": { given: declare([settings("1"), NEW]), killedAt: 2, goal: null },
    "prune after a killed create": { given: declare([settings("1"), NEW, OLD]), killedAt: 3, goal: declare([OLD]) },
    "update that a destroy follows": {
      given: declare([settings("1"), OLD]),
      goal: declare([settings("2"), NEW, WEB], { wait: true }),
      next: null,
    },
    "update that another follows": {
      given: declare([OLD]),
      goal: declare([OLD, NEW, WEB], APP),
      next: declare([OLD, settings("1")], APP),
    },
    "rollback with options": {
      given: declare([settings("1"), WEB, OLD], { ...UPDATING, ...ROLLBACK }),
      goal: failing(declare([settings("2"), WEB, NEW, BROKEN], { ...UPDATING, ...ROLLBACK })),
    },
  },
  chart: {
    "install with hooks and options": { goal: withCrds(declare([MIGRATE, settings("1"), notify()], INSTALLING)) },
    "upgrade after a killed install": {
      given: declare([MIGRATE, OLD]),
      killedAt: 5,
      goal: declare([MIGRATE, NEW], { max_history: 1 }),
    },
    "upgrade with a hook that is reverted": reverted(declare([MIGRATE, OLD]), declare([MIGRATE, NEW])),
    "upgrade that a destroy follows": { given: declare([OLD]), goal: declare([NEW]), next: null },
    "rollback with options": {
      given: declare([OLD], { ...UPGRADING, ...ROLLBACK }),
      goal: failing(declare([notify("hook:crash")], { ...UPGRADING, ...ROLLBACK })),
    },
    "destroy with hooks and options": {
      given: withCrds(declare([BACKUP, settings("1"), WEB, FAREWELL], INSTALLING)),
      goal: null,
      exception: "announced again",
    },
  },
  patch: {
    "update to another object": { given: declare([target({ a: "ours" })]), goal: declare([SLOWED]) },
    "update that a destroy follows": {
      given: declare([target({ a: "ours" })]),
      goal: declare([target({ a: "ours" }), SLOWED]),
      next: null,
    },
  },
});

function listOf(types) {
  return Object.entries(types).flatMap(([type, operations]) =>
    Object.entries(operations).map(([operation, scenario]) => ({
      name: `${type}: ${operation}`,
      type,
      existing: type === "patch" ? TARGETS.slice(0, scenario.goal?.documents.includes(SLOWED) ? 2 : 1) : [],
      hasNamespace: !(scenario.given ?? scenario.goal).args.create_namespace,
      next: scenario.goal,
      ...scenario,
    })),
  );
}
