import { describe, expect, test } from "vitest";
import { decideWrite, intentFor } from "../../../provider/changeset/writes.ts";
import { desiredOf, entryOf, heldBy, liveOf, memberOf, optionsWith } from "../../support/inventory.ts";
import { ADOPTED, configMap, job, jobComplete, jobFailed } from "../../support/objects.ts";

const [one, two] = [configMap("a", { k: "1" }), configMap("a", { k: "2" })];
const mine = heldBy("me");
const [missing, drifted, unwritten, unready] = ["missing", "drifted", "unwritten", "unready"].map((state) => ({
  status: { state },
}));
const imported = { origin: { type: "imported" } };

const intentOf = (object, entry, args, before) =>
  intentFor(desiredOf(object), { entry, phase: 0 }, optionsWith(before), optionsWith(args));
const decide = (object, entry, observation, args) =>
  decideWrite(intentOf(object, entry, args, args), observation, optionsWith(args));

describe("why an object is written", () => {
  const OPTIONS = "the options with which it is written change";

  test.for([
    ["it is new", one, undefined],
    ["it is missing", two, entryOf(one, { ...missing, ...imported })],
    ["it has not been written since it was imported", two, entryOf(one, imported)],
    ["its document changes", two, entryOf(one, drifted)],
    ["it was changed outside Terraform", one, entryOf(one, drifted)],
    ["the last apply did not finish with it", one, entryOf(one, unwritten)],
    ["the last apply did not finish with it", one, entryOf(one, unready)],
    [OPTIONS, one, entryOf(one, { shown: "other" })],
  ])("%s, before any later reason", ([reason, object, entry]) => {
    expect(intentOf(object, entry, { server_side: true }).due).toBe(reason);
  });

  test("the plan shows it differently", () => {
    expect(intentOf(one, entryOf(one, { shown: "other" })).due).toBe("the plan shows it differently");
  });

  test("write-only content leaves nothing to compare with", () => {
    expect(intentOf(one, entryOf(one, { document: undefined })).due).toBe("its document changes");
  });

  test("a change of an ignored field is none", () => {
    expect(intentOf(two, entryOf(one), { ignore_fields: ["data.k"] }).due).toBeUndefined();
  });

  test.for([
    [{ server_side: true }, { due: OPTIONS, formerMode: optionsWith().mode }],
    [{ field_manager: "team" }, { due: OPTIONS, formerMode: optionsWith().mode }],
    [{ app: "shop" }, { due: OPTIONS, formerMode: undefined }],
    [{ revert_managers: ["kubectl-*"] }, { due: OPTIONS, formerMode: undefined }],
    [{ keep: ["*"], allow_recreate: ["*"], force_conflicts: true }, { due: undefined }],
    [{ wait_for: { configmap: "none" } }, { due: undefined, isWaitChanged: true }],
    [{ wait_for: { secret: "none" } }, { due: undefined, isWaitChanged: false }],
  ])("setting %j", ([args, expected]) => {
    expect(intentOf(one, entryOf(one), args)).toMatchObject(expected);
  });
});

describe("the action", () => {
  const deleting = liveOf(one, mine, { deletionTimestamp: "2030-01-01T00:00:00Z" });
  const [ADOPTING, CHANGING] = ["it exists, and is not this resource's", "its document changes"];

  test.for([
    ["unchanged", "none", "nothing changes", entryOf(two), { live: liveOf(two, mine) }],
    ["new and not read", "create", "it is new", undefined, undefined],
    ["new and absent", "create", "it is new", undefined, { live: undefined }],
    ["missing and not read", "create", "it is missing", entryOf(two, missing), undefined],
    ["missing, but has turned up", "update", "it is missing", entryOf(two, missing), { live: liveOf(two, mine) }],
    ["changed and not read", "update", CHANGING, entryOf(one), undefined],
    ["changed and gone", "create", CHANGING, entryOf(one), { live: undefined }],
    ["changed", "update", CHANGING, entryOf(one), { live: liveOf(one, mine) }],
    ["stripped of its marks", "update", CHANGING, entryOf(one), { live: liveOf(one) }],
    ["shared", "update", CHANGING, entryOf(one), { live: liveOf(one, heldBy("me", "other")) }],
    ["terminating", "create", "someone is deleting it", entryOf(one), { live: deleting, immutable: "no" }],
    ["there already", "adopt", ADOPTING, undefined, { live: liveOf(one) }],
    ["another resource's", "adopt", ADOPTING, entryOf(one), { live: liveOf(one, heldBy("other")) }],
    ["recreated by someone", "adopt", ADOPTING, entryOf(one), { live: liveOf(one, {}, { uid: "new" }) }],
  ])("an object that is %s: %s", ([, action, reason, entry, observation]) => {
    expect(decide(two, entry, observation)).toMatchObject({ action, reason, observation });
  });

  test.for([entryOf(one), undefined])("an immutable change recreates, but only with consent (%#)", (entry) => {
    const observation = { live: liveOf(one), immutable: "data: Forbidden" };
    expect(() => decide(two, entry, observation)).toThrow("ConfigMap/a: an immutable field would change");
    expect(decide(two, entry, observation, { allow_recreate: ["configmap/a"] })).toMatchObject({
      action: "recreate",
      reason: "an immutable field changes",
    });
  });
});

describe("a Job", () => {
  const run = job("run");
  const expires = { traits: { expires: true } };

  test.for([
    ["has expired", "none", run, { ...missing, ...expires }],
    ["has expired, and changes", "create", job("run", "migrate:2"), { ...missing, ...expires }],
    ["was never seen to finish", "create", run, { status: { state: "missing", unfinished: "unready" }, ...expires }],
    ["does not expire by itself", "create", run, missing],
  ])("that is gone and %s: %s", ([, action, object, more]) => {
    expect(decide(object, entryOf(run, more), undefined).action).toBe(action);
  });

  const failed = (annotations) => ({ live: liveOf({ ...run, status: jobFailed() }, annotations) });
  test.for([
    ["failed the last apply", "recreate", unready, failed(mine)],
    [
      "failed the create of the resource that this one replaces",
      "recreate",
      undefined,
      { ...failed(heldBy("tainted")), isResumed: true },
    ],
    ["failed, and another resource holds", "adopt", undefined, failed(heldBy("other"))],
    ["failed in this very apply", "update", unready, { ...failed(mine), wasJustWritten: true }],
    ["failed after an apply that succeeded", "update", drifted, failed(mine)],
    ["failed, and was adopted", "update", unready, failed({ ...mine, [ADOPTED]: "true" })],
    ["failed, and was taken by another resource", "adopt", unready, failed(heldBy("other"))],
    ["failed, and is no resource's", "adopt", undefined, failed({})],
    ["has completed since", "update", unready, { live: liveOf({ ...run, status: jobComplete() }, mine) }],
  ])("that %s: %s", ([, action, more, observation]) => {
    expect(decide(run, more && entryOf(run, more), observation).action).toBe(action);
  });
});

describe("a member of an application", () => {
  const live = liveOf(one, heldBy("other"), memberOf("shop"));

  test.for([{}, { app: "blog" }])("is refused to a resource with %j, naming the application", (args) => {
    const application = { name: "shop", namespace: "x" };
    expect(() => decide(two, undefined, { live, application }, args)).toThrow(
      "ConfigMap/a belongs to another application, shop",
    );
    expect(() => decide(two, undefined, { live }, args)).toThrow(
      expect.objectContaining({ detail: expect.stringContaining("kubectl get configmaps,secrets") }),
    );
  });

  test.for([{ app: "shop" }, { take_ownership: true }])("is adopted with %j", (args) => {
    expect(decide(two, undefined, { live }, args).action).toBe("adopt");
  });

  test("is not recreated from outside, even with allow_recreate", () => {
    const attempt = () => decide(two, undefined, { live, immutable: "data: Forbidden" }, { allow_recreate: ["*"] });
    expect(attempt).toThrow("belongs to another application");
  });

  test("may be moved to another by the resource that holds it", () => {
    expect(decide(two, entryOf(one), { live: liveOf(one, mine, memberOf("shop")) }, { app: "blog" }).action).toBe(
      "update",
    );
  });
});
