import { describe, expect, test } from "vitest";
import { HANDOVER_MANAGER } from "../../../provider/changeset/managers.ts";
import { creationOf, isConditional, previousOf, requestFor } from "../../../provider/changeset/request.ts";
import { desiredOf, entryOf, heldBy, liveOf, managedBy, optionsWith } from "../../support/inventory.ts";
import {
  claim,
  configMap,
  deployment,
  holderMark,
  holdersIn,
  LAST_APPLIED,
  secret,
  service,
} from "../../support/objects.ts";

const map = (data) => configMap("a", data);
const [one, two] = [map({ k: "1" }), map({ k: "2" })];
const encoded = (data) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, data });
const serverSide = { server_side: true };

/** An object that this resource has applied client-side as `document`, and that is now `now`. */
const applied = (document, now = document, metadata = {}) =>
  liveOf(now, { ...heldBy("me"), [LAST_APPLIED]: JSON.stringify(document) }, { resourceVersion: "7", ...metadata });
const managed = (document, ...managedFields) => liveOf(document, heldBy("me"), { managedFields });
const request = (object, before, live, args, more) =>
  requestFor({ ...desiredOf(object), entry: before && entryOf(before), ...more }, live, optionsWith(args));

/** The writes in order, with ! for one that forces conflicts. */
const stepsOf = ({ before, write, after }) =>
  [...before, write ?? [], ...after]
    .flat()
    .map(({ verb, mode }) => verb + (mode?.serverSide ? ` server-side${mode.forceConflicts ? "!" : ""}` : ""))
    .join(", ");

describe("the writes", () => {
  const huge = map({ k: "x".repeat(262_144) });
  const dns = service("dns", { ports: ["TCP", "UDP"].map((protocol) => ({ name: protocol, port: 53, protocol })) });
  const env = (...names) => deployment("web", { env: names.map((name) => ({ name, value: "1" })) });
  const owning = (manager, operation) => managedBy(manager, operation, ["f:data", "f:k"]);
  const [ours, earlier, theirs] = [
    owning("kubectl", "Apply"),
    owning("kubectl-client-side-apply", "Update"),
    owning("helm", "Update"),
  ];
  const switching = { formerMode: optionsWith().mode };
  const once = { entry: entryOf(one, { traits: { serverSide: true } }) };
  const stored = encoded({ k: "MQ==" });

  test.for([
    ["a new object", "create", one],
    ["a new object, server-side", "create server-side", one, undefined, undefined, serverSide],
    ["a new object with a null key", "create", map({ k: "1", absent: null })],
    ["a new object too large for the annotation", "create server-side!", huge],
    ["a new object with one port twice", "create server-side!", dns],
    ["a new object that is all ignored", "create", one, undefined, undefined, { ignore_fields: ["*"] }],
    ["a change", "apply", two, one, applied(one)],
    ["a change that is all ignored", "", two, one, applied(one), { ignore_fields: ["*"] }],
    ["a change of what once had to go server-side", "apply server-side!", two, one, managed(one, ours), {}, once],
    ["an object that has lost its annotation", "apply", two, one, liveOf(one, heldBy("me"))],
    ["an adoption", "apply", two, undefined, liveOf(one)],
    ["joining a holder", "mark, apply", two, undefined, liveOf(one, heldBy("other"))],
    ["joining a holder, all ignored", "mark", two, undefined, liveOf(one, heldBy("other")), { ignore_fields: ["*"] }],
    ["a merge key that repeats", "patch", env("A", "B"), env("A", "B", "A"), applied(env("A", "B", "A"))],
    ["a Secret", "patch", secret("a", { k: "2" }), stored, applied(stored)],
    ["a server-side change", "apply server-side", two, one, managed(one, ours), serverSide],
    ["a conflict with others", "apply server-side", two, one, managed(one, theirs), serverSide],
    ["force_conflicts", "apply server-side!", two, one, managed(one, theirs), { ...serverSide, force_conflicts: true }],
    [
      "a conflict with its own earlier writes",
      "apply server-side!",
      two,
      one,
      managed(one, earlier),
      serverSide,
      switching,
    ],
    [
      "a conflict with those and others",
      "apply server-side",
      two,
      one,
      managed(one, earlier, theirs),
      serverSide,
      switching,
    ],
    [
      "a key that only its earlier writes hold",
      "patch, apply server-side!",
      map({ j: "1" }),
      one,
      managed(one, earlier),
      serverSide,
      switching,
    ],
    [
      "a Secret whose annotation holds values",
      "patch, apply server-side!",
      stored,
      stored,
      applied(stored),
      serverSide,
    ],
  ])("for %s: %s", ([, steps, ...given]) => {
    expect(stepsOf(request(...given))).toBe(steps);
  });

  test("a former field manager gives its fields up afterwards", () => {
    const formerMode = optionsWith(serverSide).mode;
    const { after } = request(two, one, managed(one, ours), { ...serverSide, field_manager: "team" }, { formerMode });
    expect(after).toMatchObject([{ verb: "apply", mode: { fieldManager: "kubectl" } }]);
    expect(after[0].object).not.toHaveProperty("data");
  });

  test("only server-side apply that was not asked for counts as forced", () => {
    expect([{}, serverSide].map((args) => request(huge, undefined, undefined, args).isForcedServerSide)).toEqual([
      true,
      false,
    ]);
  });
});

describe("what is sent", () => {
  test("a creation is the document with its marks, and only a Secret's bypasses kubectl apply", () => {
    const [applied, plain] = [one, secret("a", { k: "1" })].map((object) =>
      creationOf(desiredOf(object), optionsWith()),
    );
    expect(applied.object).toEqual({ ...one, metadata: { name: "a", annotations: { [holderMark("me")]: "" } } });
    expect([applied.isPlain, plain.isPlain]).toEqual([undefined, true]);
  });

  test("kubectl is shown what was declared before, if the object has lost its annotation", () => {
    const { live } = request(two, one, liveOf(one, heldBy("me"))).write;
    expect(JSON.parse(live.metadata.annotations[LAST_APPLIED]).data).toEqual(one.data);
  });

  test.for([
    ["a creation", true, one],
    ["a change", true, two, one, applied(one)],
    ["a change that is all ignored", false, two, one, applied(one), { ignore_fields: ["*"] }],
    ["a server-side change", false, two, one, applied(one), serverSide],
    ["joining a holder", false, two, undefined, liveOf(one, heldBy("other"), { resourceVersion: "7" })],
  ])("%s is conditional: %s", ([, expected, ...given]) => {
    expect(isConditional(request(...given))).toBe(expected);
  });

  test("the document of a shared object bears no holder's mark, which the next holder's apply would remove", () => {
    const { before, write } = request(two, undefined, liveOf(one, heldBy("other")));
    expect(before[0].annotations).toEqual(heldBy("me"));
    expect(holdersIn(write.object)).toEqual([]);
  });

  test("an ignored field, and one that a controller fills in, keep their live values", () => {
    expect(request(two, one, applied(one, map({ k: "3" })), { ignore_fields: ["data.k"] }).write.object.data).toEqual({
      k: "3",
    });
    const [unbound, bound] = ["", "disk"].map((volumeName) => claim("a", { volumeName }));
    expect(request(unbound, unbound, applied(unbound, bound)).write.object.spec.volumeName).toBe("disk");
  });

  test("a Secret's values reach no annotation, and keys that leave still go", () => {
    const before = encoded({ k: btoa("first"), old: btoa("first") });
    const after = secret("a", { k: "second" });
    const { patch, resourceVersion } = request(after, before, applied(before)).write;
    expect(patch.data).toEqual({ k: btoa("second"), old: null });
    expect(patch.metadata.annotations[LAST_APPLIED]).toBeNull();
    expect(resourceVersion).toBe("7");
    for (const { metadata } of [patch, request(after).write.object]) {
      expect(JSON.stringify(metadata)).not.toMatch(new RegExp(`second|${btoa("second")}`));
    }
  });

  describe("when replicas leaves the document", () => {
    const [web, declared, scaled] = [{}, { replicas: 2 }, { replicas: 7 }].map((spec) => deployment("web", {}, spec));
    const autoscaled = { observation: { isAutoscaled: true } };

    test.for([
      [autoscaled, 7],
      [{}, undefined],
    ])("with %j, the count is %s", ([more, replicas]) => {
      const { merge, write } = request(web, declared, applied(declared, scaled), {}, more);
      expect([merge.merged.spec.replicas, write.verb]).toEqual([replicas, replicas ? "patch" : "apply"]);
    });

    test("server-side, another manager takes the live count over first", () => {
      const live = managed(scaled, managedBy("kubectl", "Apply", ["f:spec", "f:replicas"]));
      expect(request(web, declared, live, serverSide, autoscaled).before).toMatchObject([
        { object: { spec: { replicas: 7 } }, mode: { fieldManager: HANDOVER_MANAGER, forceConflicts: false } },
      ]);
    });
  });
});

test.for([
  ["the annotation", two, entryOf(one), applied(two), false],
  ["the entry, without an annotation", one, entryOf(one), liveOf(two), false],
  ["the entry, server-side", one, entryOf(one), applied(two), true],
  ["the annotation, server-side without an entry", two, undefined, applied(two), true],
  ["nothing, without either", undefined, undefined, liveOf(two), false],
])("the previous document is %s", ([, expected, entry, live, isServerSide]) => {
  expect(previousOf({ ...desiredOf(one), entry }, live, isServerSide)).toEqual(expected);
});
