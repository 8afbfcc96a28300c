// What the stand-in node reports of a pod. No container runs: the words of each image's tag decide.

interface Container {
  name: string;
  image: string;
  args?: string[];
  restartPolicy?: string;
}

export interface Pod {
  metadata: { name: string; namespace: string; uid: string; creationTimestamp: string; deletionTimestamp?: string };
  spec: {
    containers: Container[];
    initContainers?: Container[];
    restartPolicy: string;
    nodeName?: string;
    nodeSelector?: Record<string, string>;
    schedulingGates?: object[];
  };
  status: { phase: string };
}

type Fate =
  | { is: "waiting"; reason: string; message?: string }
  | { is: "running"; isReady: boolean }
  | { is: "ended"; reason: string; exitCode: number };

/** `web:crash` and `web:1.2-crash` both crash. A pod's image can be changed, which is how a test ends `held`. */
const FATES: Record<string, (image: string) => Fate> = {
  missing: (image) => ({
    is: "waiting",
    reason: "ImagePullBackOff",
    message: `Back-off pulling image "${image}": not found`,
  }),
  unconfigured: () => ({ is: "waiting", reason: "CreateContainerConfigError", message: 'secret "absent" not found' }),
  creating: () => ({ is: "waiting", reason: "ContainerCreating" }),
  crash: () => ({ is: "ended", reason: "Error", exitCode: 3 }),
  oom: () => ({ is: "ended", reason: "OOMKilled", exitCode: 137 }),
  held: () => ({ is: "running", isReady: false }),
};

/** A repository in lower case, with an optional tag and digest. */
const IMAGE = /^(?:[\w.-]+(?::\d+)?\/)?[a-z0-9][a-z0-9._/-]*(?::(\w[\w.-]*))?(?:@\w+:[0-9a-f]+)?$/;

function fateOf({ image }: Container, runsToEnd: boolean): Fate {
  const match = IMAGE.exec(image);
  if (!match) {
    return { is: "waiting", reason: "InvalidImageName", message: `"${image}": invalid reference format` };
  }
  const word = match[1]?.split("-").find((part) => Object.hasOwn(FATES, part));
  const healthy: Fate = runsToEnd
    ? { is: "ended", reason: "Completed", exitCode: 0 }
    : { is: "running", isReady: true };
  return FATES[word ?? ""]?.(image) ?? healthy;
}

const hasFailed = (fate: Fate): boolean => fate.is === "ended" && fate.exitCode !== 0;
const isWell = (fate: Fate): boolean =>
  fate.is === "running" ? fate.isReady : fate.is === "ended" && !hasFailed(fate);

/** Each container's fate. An init container that is not well holds back all that follow it. */
function fatesOf({ spec }: Pod): Map<Container, Fate> {
  const fates = new Map<Container, Fate>();
  const notYet: Fate = { is: "waiting", reason: "PodInitializing" };
  let isHeldBack = false;
  for (const container of spec.initContainers ?? []) {
    const fate: Fate = isHeldBack ? notYet : fateOf(container, container.restartPolicy !== "Always");
    fates.set(container, fate);
    isHeldBack = !isWell(fate);
  }
  for (const container of spec.containers) {
    fates.set(container, isHeldBack ? notYet : fateOf(container, spec.restartPolicy !== "Always"));
  }
  return fates;
}

function containerStatus(pod: Pod, { name, image, args = [] }: Container, fate: Fate): object {
  const startedAt = pod.metadata.creationTimestamp;
  const common = { name, image, imageID: "", ready: false, restartCount: 0 };
  if (fate.is === "waiting") return { ...common, state: { waiting: { reason: fate.reason, message: fate.message } } };
  if (fate.is === "running") return { ...common, ready: fate.isReady, state: { running: { startedAt } } };
  const message = fate.reason === "Error" ? ["gave up", ...args].join(" ") : undefined;
  const terminated = { reason: fate.reason, exitCode: fate.exitCode, message, startedAt, finishedAt: startedAt };
  if (!hasFailed(fate) || pod.spec.restartPolicy === "Never") return { ...common, state: { terminated } };
  const waiting = {
    reason: "CrashLoopBackOff",
    message: `back-off 20s restarting failed container=${name} pod=${pod.metadata.name}`,
  };
  return { ...common, restartCount: 2, state: { waiting }, lastState: { terminated } };
}

/** The status of a pod on the node. It depends on the pod alone, so writing it twice changes nothing. */
export function statusOf(pod: Pod): object {
  const fates = fatesOf(pod);
  const { containers, initContainers = [], restartPolicy } = pod.spec;
  const fatesIn = (list: Container[]): Fate[] => list.map((container) => fates.get(container) as Fate);
  const statuses = (list: Container[]): object[] =>
    list.map((container) => containerStatus(pod, container, fates.get(container) as Fate));
  const main = fatesIn(containers);
  const phases: [string, boolean][] = [
    ["Failed", restartPolicy === "Never" && [...fates.values()].some(hasFailed)],
    ["Succeeded", main.every((fate) => fate.is === "ended" && isWell(fate))],
    ["Pending", main.some((fate) => fate.is === "waiting")],
  ];
  const isReady = main.every((fate) => fate.is === "running" && fate.isReady);
  const conditions = {
    PodScheduled: true,
    Initialized: fatesIn(initContainers).every(isWell),
    ContainersReady: isReady,
    Ready: isReady,
  };
  return {
    phase: phases.find(([, holds]) => holds)?.[0] ?? "Running",
    startTime: pod.metadata.creationTimestamp,
    conditions: Object.entries(conditions).map(([type, holds]) => ({
      type,
      status: holds ? "True" : "False",
      lastTransitionTime: pod.metadata.creationTimestamp,
    })),
    initContainerStatuses: statuses(initContainers),
    containerStatuses: statuses(containers),
  };
}

/** The lines that a container has printed: some steps, then its arguments. Undefined if it has not started. */
export function logOf(pod: Pod, name: string): string[] | undefined {
  const [container, fate] = [...fatesOf(pod)].find(([candidate]) => candidate.name === name) ?? [];
  if (!container || !fate || fate.is === "waiting") return undefined;
  const steps = Array.from({ length: 30 }, (_, index) => `${name}: step ${index + 1}`);
  return [...steps, ...(container.args ?? []), ...(hasFailed(fate) ? [`${name}: cannot go on`] : [])];
}
