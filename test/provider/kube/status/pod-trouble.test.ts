import { expect, test } from "vitest";
import { byCause, troublesOf } from "../../../../provider/kube/status/pod-trouble.ts";
import { object } from "../../../support/objects.ts";

const pod = (status, name = "a", metadata = {}) => object("v1", "Pod", name, { status }, metadata);
const main = (status) => ({ containerStatuses: [{ name: "web", ...status }] });
const waits = (reason, message?) => ({ state: { waiting: { reason, message } } });
const exit = (exitCode, message?) => ({ terminated: { exitCode, reason: exitCode ? "Error" : "Completed", message } });
const unscheduled = (reason) => ({ conditions: [{ type: "PodScheduled", status: "False", reason }] });
const runs = { state: { running: {} } };

test.for([
  [{}, []],
  [{ phase: "Succeeded", ...main({ state: exit(0) }) }, []],
  [{ conditions: [{ type: "Ready", status: "True" }], ...main({ ...runs, lastState: exit(1) }) }, []],
  [unscheduled("Unschedulable"), ["stuck", "Unschedulable"]],
  [unscheduled("SchedulingGated"), ["unready", "SchedulingGated"]],
  [main(waits("InvalidImageName")), ["hopeless", "container web: InvalidImageName"]],
  [main(waits("ErrImagePull")), ["unpulled", "container web: ErrImagePull"]],
  [main(waits("CreateContainerConfigError")), ["stuck", "container web: CreateContainerConfigError"]],
  [main(waits("ContainerCreating")), ["starting", "container web: ContainerCreating"]],
  [main(runs), ["unready", "container web: running, but not ready", false]],
  [main({ state: exit(2) }), ["stuck", "container web: Error with exit code 2", false]],
  [
    main({ ...runs, lastState: exit(2) }),
    ["restarted", "container web: restarted, after Error with exit code 2", true],
  ],
  [
    main({ ...waits("CrashLoopBackOff"), lastState: exit(0) }),
    ["stuck", "container web: CrashLoopBackOff, after Completed with exit code 0", true],
  ],
  [
    {
      initContainerStatuses: [
        { name: "done", state: exit(0) },
        { name: "sidecar", ...runs, ready: true },
        { name: "setup", ...waits("ImagePullBackOff") },
      ],
      ...main(waits("PodInitializing")),
    },
    ["unpulled", "init container setup: ImagePullBackOff"],
  ],
  [{ phase: "Failed", ...main({ state: exit(2) }) }, ["ended", "container web: Error with exit code 2", false]],
  [{ phase: "Failed", reason: "Evicted", ...main({ state: exit(137) }) }, ["ended", "Evicted"]],
])("a pod with status %j has the trouble %j", ([status, expected]) => {
  const found = troublesOf(pod(status)).flatMap(({ outlook, cause, log }) =>
    [outlook, cause, log?.previous ?? []].flat(),
  );
  expect(found).toEqual(expected);
  expect(troublesOf(pod(status, "a", { deletionTimestamp: "2030-01-01T00:00:00Z" }))).toEqual([]);
});

test("pods share a group though their messages hold their names, or times", () => {
  const pods = [
    pod(main(waits("CreateContainerError", "no space")), "p1"),
    ...["p2", "p3"].map((name) => pod(main(waits("CreateContainerError", `name ${name} is taken`)), name)),
    ...["p4", "p5", "p6"].map((name, index) => pod(main({ state: exit(1, `12:0${index} fatal`) }), name)),
  ];
  const groups = byCause(pods.flatMap(troublesOf)).map((group) => group.map((one) => one.pod.metadata.name).join());
  expect(groups).toEqual(["p4,p5,p6", "p2,p3", "p1"]);
});
