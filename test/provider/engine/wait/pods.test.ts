import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ClusterError } from "../../../../provider/cluster/error.ts";
import { PodWatch } from "../../../../provider/engine/wait/pods.ts";
import { deployment, object } from "../../../support/objects.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const web = deployment("web", {}, {}, { uid: "web" });
const replicaSet = {
  ...deployment("web", {}, {}, { uid: "set", ownerReferences: [{ uid: "web" }] }),
  kind: "ReplicaSet",
};
const waits = (reason, restartCount = 0) => ({ state: { waiting: { reason } }, restartCount });
const runs = (restartCount) => ({ state: { running: {} }, restartCount });
const [crashes, creates] = [waits("CrashLoopBackOff", 1), waits("ContainerCreating")];
const slow = [creates, creates, creates];
const unpulled = Array(3).fill(waits("ImagePullBackOff"));
const event =
  (type) =>
  (reason, second, count = 1) => ({ type, reason, count, lastTimestamp: new Date(second * 1000).toISOString() });
const [warning, normal] = [event("Warning"), event("Normal")];
const events = (...list) => ({ events: list });

test.for([
  ["a pull that keeps failing", 2, [waits("ErrImagePull"), waits("ImagePullBackOff"), waits("ErrImagePull")]],
  ["a pod that runs between its crashes", 2, [crashes, runs(2), crashes]],
  ["a slow start after one crash", -1, [crashes, runs(1), runs(1), runs(1)]],
  ["a slow start", -1, [runs(0), runs(0), runs(0)]],
  ["a slow pull", -1, [creates, creates, creates]],
  ["a volume that cannot be mounted", 2, slow, events(warning("FailedMount", 9, 5))],
  [
    "a sandbox that fails anew each time",
    2,
    slow,
    events(...[1, 2].map((at) => warning("FailedCreatePodSandBox", at))),
  ],
  ["one passing warning", -1, slow, events(warning("FailedMount", 1))],
  ["passing warnings about two volumes", -1, slow, events(warning("FailedMount", 1), warning("FailedMount", 1))],
  ["repeated warnings, then a slow pull", -1, slow, events(warning("FailedMount", 4, 3), normal("Pulling", 4))],
  [
    "one volume attached, and another not",
    2,
    slow,
    events(normal("SuccessfulAttachVolume", 1), warning("FailedMount", 9, 5)),
  ],
  ["a late scheduling, then a slow start", -1, slow, events(warning("FailedScheduling", 4, 3))],
  ["a failed pull, then a slow one", -1, unpulled, events(warning("Failed", 1), normal("Pulling", 15))],
  ["a pull that has failed again", 2, unpulled, events(warning("Failed", 15, 2), normal("Pulling", 15))],
  ["a trouble that passes, then another", -1, [waits("ErrImagePull"), creates, crashes, crashes]],
  ["an invalid name", 0, [waits("InvalidImageName")]],
  ["an invalid name in an old pod", -1, [waits("InvalidImageName")], { replicasets: [] }],
  ["a crash in a revision that cannot be told", -1, [crashes, crashes, crashes], { replicasets: "forbidden" }],
  ["pods that may not be listed", -1, [crashes, crashes, crashes], { pods: "forbidden" }],
])("with fail_after at two looks, %s fails at look %i", async ([, expected, states, others]) => {
  const watch = new PodWatch(20_000);
  const verdicts = [];
  for (const state of states) {
    const fields = { spec: web.spec.template.spec, status: { containerStatuses: [state] } };
    const pod = object("v1", "Pod", "a", fields, { uid: "a", ownerReferences: [{ uid: "set" }] });
    const lists = { pods: [pod], replicasets: [replicaSet], events: [], ...others };
    const list = async ({ plural }) => {
      if (lists[plural] === "forbidden") throw new ClusterError("forbidden", plural);
      return lists[plural];
    };
    vi.advanceTimersByTime(10_000);
    verdicts.push(await watch.verdict({ cluster: { list }, race: (read) => read }, web));
  }
  expect(verdicts.findIndex(Boolean)).toBe(expected);
});
