import { describe, expect, test } from "vitest";
import { announce, announceDestroy } from "../../../provider/changeset/announce.ts";
import { decideRemovals } from "../../../provider/changeset/removals.ts";
import { desiredOf, entryOf, heldBy, liveOf, managedBy, optionsWith } from "../../support/inventory.ts";
import { configMap, deployment, job, LAST_APPLIED, namespaceObject, object } from "../../support/objects.ts";

const map = (data, name = "a") => configMap(name, data, { namespace: "shop" });
const [one, two] = [map({ k: "1" }), map({ k: "2" })];
const changesetOf = (part, args) => ({
  writes: [],
  removals: [],
  steps: [],
  goal: { options: optionsWith(args) },
  ...part,
});
const textsOf = (warnings) => warnings.map(({ summary, detail }) => `${summary}\n${detail}`);
const matching = (pattern) => (pattern ? [expect.stringMatching(pattern)] : []);

describe("removals", () => {
  const removalsOf = (departures) => decideRemovals(departures, [], optionsWith());
  const inUpdate = (departures) => announce(changesetOf({ removals: removalsOf(departures) }));
  const leaving = (document, more) => ({ entry: entryOf(document, more) });
  const DELETED = /^Will be deleted: ConfigMap\/shop\/a\n.*unless another resource declares it.*keep/;

  test.for([
    ["a deletion", leaving(one), DELETED, false],
    ["an object that is gone", leaving(one, { status: { state: "missing" } }), undefined, false],
    ["stored data", leaving(namespaceObject("shop")), /^Will be deleted: Namespace\/shop\n.*everything in it/s, true],
    [
      "a deletion by the last holder",
      { ...leaving(one, { sharedWith: ["b"] }), leavers: new Set(["b"]) },
      DELETED,
      true,
    ],
    [
      "a release",
      leaving(one, { origin: { type: "adopted" } }),
      /^ConfigMap\/shop\/a will be released, not deleted\n.*it was adopted/s,
      true,
    ],
    [
      "a shared object",
      leaving(one, { sharedWith: ["b"] }),
      /released.*kubectl delete configmap\/a --namespace shop$/s,
      true,
    ],
    [
      "a shared Namespace",
      leaving(namespaceObject("shop"), { sharedWith: ["b"] }),
      /kubectl delete namespace\/shop$/,
      true,
    ],
  ])("%s", ([, departure, pattern, isInDestroy]) => {
    expect(textsOf(inUpdate([departure]))).toEqual(matching(pattern));
    expect(textsOf(announceDestroy(changesetOf({ removals: removalsOf([departure]) })))).toEqual(
      matching(isInDestroy && pattern),
    );
  });

  test("the summary has 20 names and then a count, with stored data first", () => {
    const maps = Array.from({ length: 24 }, (_, index) => leaving(map({}, `m${index}`)));
    const [{ summary }] = inUpdate([...maps, leaving(namespaceObject("shop"))]);
    expect(summary).toMatch(/^Will be deleted: Namespace\/shop, .* 5 more$/);
    expect(summary.match(/ConfigMap/g)).toHaveLength(19);
  });
});

describe("writes", () => {
  const write = (action, document, entry, observation) => ({
    ...desiredOf(document),
    action,
    reason: "of a reason",
    entry,
    observation,
    phase: 0,
  });
  const said = (writes, args, showing) => textsOf(announce(changesetOf({ writes }, args), showing));
  const run = job("run");
  const imported = entryOf(one, { origin: { type: "imported" } });
  const wide = map({ k: "1", theirs: "1" });
  const edited = liveOf(wide, heldBy("me"), {
    managedFields: [managedBy("kubectl-edit", "Update", ["f:data", "f:theirs"])],
  });
  const reverting = { revert_managers: ["kubectl-*"] };

  test.for([
    ["a creation", write("create", run), undefined, { allow_recreate: ["*"] }],
    ["no change", write("none", run, entryOf(run)), undefined],
    ["an update", write("update", two, entryOf(one), { live: edited }), undefined],
    [
      "an immutable change",
      write("recreate", two, entryOf(one), { immutable: "data: Forbidden" }),
      /^Will be recreated: ConfigMap\/shop\/a\n.*data: Forbidden/s,
    ],
    ["a failed Job", write("recreate", run, entryOf(run)), /^Will be recreated: Job\/run\n.*of a reason/s],
    [
      "an untried update of a Job",
      write("update", run, entryOf(run)),
      /^Will be recreated if an immutable field changes: Job\/run/,
    ],
    [
      "an untried update, with consent",
      write("update", two, entryOf(one)),
      /^Will be recreated if/,
      { allow_recreate: ["*"] },
    ],
    ["a tried update of a Job", write("update", run, entryOf(run), { live: liveOf(run), isTried: true }), undefined],
    [
      "an adoption that only adds",
      write("adopt", wide, undefined, { live: liveOf(one) }),
      /will be adopted\n.*unless you import it\.$/,
    ],
    [
      "an adoption that changes a value",
      write("adopt", two, undefined, { live: liveOf(wide) }),
      /will be adopted\n.*: data\.k is changed$/s,
    ],
    [
      "an adoption from kubectl apply",
      write("adopt", one, undefined, { live: liveOf(wide, { [LAST_APPLIED]: JSON.stringify(wide) }) }),
      /: data\.theirs is removed$/,
    ],
    [
      "an adoption of what is all ignored",
      write("adopt", two, undefined, { live: liveOf(one) }),
      /import it\.$/,
      { ignore_fields: ["*"] },
    ],
    [
      "another resource's object",
      write("adopt", two, undefined, { live: liveOf(one, heldBy("b")) }),
      /may be deleted first\n.*goes with the last.*keep.*data\.k is changed$/s,
    ],
    [
      "taking it over",
      write("adopt", one, undefined, { live: liveOf(one, heldBy("b")) }),
      /may be deleted first\n.*only this one holds it.*keep/,
      { take_ownership: true },
    ],
    [
      "the retry of a failed create",
      write("adopt", two, undefined, { live: liveOf(one, heldBy("b")), isResumed: true }),
      undefined,
    ],
    ["an import that matches", write("update", one, imported, { live: liveOf(wide) }), undefined],
    [
      "an import that differs",
      write("update", two, imported, { live: liveOf(one) }),
      /differs from the content\n.*data\.k is changed$/s,
    ],
    [
      "a reverted addition",
      write("update", one, entryOf(one), { live: edited }),
      /will lose fields.*data\.theirs is removed$/s,
      reverting,
    ],
    ["nothing to revert", write("update", two, entryOf(one), { live: liveOf(wide) }), undefined, reverting],
  ])("%s", ([, change, pattern, args]) => {
    expect(said([change], args)).toEqual(matching(pattern));
  });

  test("after an import, values show only as the masks leave them", () => {
    const showing = (...versions) =>
      versions.map((version) => ({ ...version, data: { ...version.data, hidden: "(sensitive)" } }));
    const live = liveOf(map({ k: "1", hidden: "old" }));
    const [text] = said([write("update", map({ k: "2", hidden: "new", more: "1" }), imported, { live })], {}, showing);
    expect(
      text
        .split(/\n\n.*?: /)[1]
        .split(/\n */)
        .sort(),
    ).toEqual(["data.hidden is changed", 'data.k is changed, "1" -> "2"', "data.more is added"]);
  });

  test("a workload that will restart is named", () => {
    const web = deployment("web", { envFrom: [{ configMapRef: { name: "a" } }] }, {}, { namespace: "shop" });
    const writes = [
      { ...write("update", two, entryOf(one), { live: liveOf(one) }), due: "it changes" },
      write("none", web, entryOf(web)),
    ];
    expect(said(writes, { restart_on_config_change: true })).toEqual(
      matching(/^Deployment\/shop\/web will be restarted.*ConfigMap/s),
    );
  });

  test("so is one whose restart a failed apply has left undone", () => {
    const web = deployment("web");
    const writes = [write("none", web, entryOf(web, { traits: { owesRestart: true } }))];
    expect(said(writes, { restart_on_config_change: true })).toEqual(matching(/will be restarted.*the last apply/s));
  });

  test("replicas beside an autoscaler are warned of, though nothing changes", () => {
    const scaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
      spec: { scaleTargetRef: { name: "web" } },
    });
    const writes = [deployment("web", {}, { replicas: 2 }), scaler].map((document) => write("none", document));
    expect(said(writes)).toEqual(matching(/^Deployment\/web declares replicas, and an autoscaler targets it/));
  });
});
