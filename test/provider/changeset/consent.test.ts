import { describe, expect, test } from "vitest";
import {
  mayBeRecreated,
  needsPruneConsent,
  requirePruneConsent,
  requireRecreateConsent,
} from "../../../provider/changeset/consent.ts";
import { refOf } from "../../../provider/kube/object/identity.ts";
import { entryOf, heldBy, liveOf, optionsWith } from "../../support/inventory.ts";
import { deployment, job, namespaceObject, object, widgetDefinition } from "../../support/objects.ts";

const scratch = { namespace: "scratch" };
const namespace = namespaceObject("scratch");
const definition = widgetDefinition("example.com");
const volume = object("v1", "PersistentVolume", "disk");
const claim = object("v1", "PersistentVolumeClaim", "data", {}, scratch);
const policyOf = (args) => optionsWith(args).deletion;
const saying = (text) => expect.objectContaining({ detail: expect.stringContaining(text) });

describe("pruning", () => {
  test.for([
    [[], [namespace, definition, volume, claim]],
    [["*"], []],
    [["*/*/*"], []],
    [["*/scratch/*"], [namespace, definition, volume]],
    [["*/other/*"], [namespace, definition, volume, claim]],
    [
      ["namespace/scratch", "persistentvolume"],
      [definition, claim],
    ],
    [
      ["namespace/other", "PersistentVolumeClaim/data"],
      [namespace, definition, volume],
    ],
  ])("allow_prune = %j", ([allow_prune, refused]) => {
    const all = [namespace, definition, volume, claim, deployment("web"), object("example.com/v1", "Namespace", "a")];
    expect(all.filter((one) => needsPruneConsent(refOf(one), policyOf({ allow_prune })))).toEqual(refused);
  });

  test("a refusal names every object, and selectors that consent to them", () => {
    const removals = [namespace, claim].map((one) => ({ ref: refOf(one), action: "delete" }));
    const allow_prune = ["namespace/scratch", "persistentvolumeclaim/data"];
    const prune = (args) => () => requirePruneConsent(removals, policyOf(args));
    expect(prune()).toThrow(/Namespace\/scratch.*PersistentVolumeClaim\/scratch\/data would be deleted/);
    expect(prune()).toThrow(saying(`allow_prune = ["${allow_prune.join('", "')}"]`));
    expect(prune({ allow_prune })()).toBe(removals);
  });

  test.for(["release", "hold", "none"])("%s needs no consent", (action) => {
    expect(requirePruneConsent([{ ref: refOf(namespace), action }], policyOf())).toHaveLength(1);
  });
});

describe("recreating", () => {
  const run = job("run");

  test.for([
    ["batch/v1", "Job", true],
    ["v1", "Pod", true],
    ["rbac.authorization.k8s.io/v1", "RoleBinding", true],
    ["rbac.authorization.k8s.io/v1", "ClusterRoleBinding", true],
    ["storage.k8s.io/v1", "StorageClass", true],
    ["storage.k8s.io/v1", "VolumeAttributesClass", true],
    ["scheduling.k8s.io/v1", "PriorityClass", true],
    ["networking.k8s.io/v1", "IngressClass", true],
    ["node.k8s.io/v1", "RuntimeClass", true],
    ["batch.volcano.sh/v1alpha1", "Job", false],
    ["apps/v1", "StatefulSet", false],
    ["v1", "Service", false],
    ["v1", "PersistentVolumeClaim", false],
  ])("a %s %s needs no consent: %s", ([apiVersion, kind, expected]) => {
    const document = object(apiVersion, kind, "a");
    expect(mayBeRecreated(refOf(document), entryOf(document), policyOf())).toBe(expected);
  });

  test.for([
    ["is not tracked", undefined],
    ["is someone else's", entryOf(run, { ownership: "foreign" })],
    ["is shared", entryOf(run, { sharedWith: ["other"] })],
    ["was adopted", entryOf(run, { origin: { type: "adopted" } })],
    ["was imported", entryOf(run, { origin: { type: "imported" } })],
    ["has a keep policy", entryOf(run, { traits: { hasKeepPolicy: true } })],
    ["keep selects", entryOf(run), { keep: ["job"] }],
  ])("a Job that %s needs consent", ([, entry, args]) => {
    expect(mayBeRecreated(refOf(run), entry, policyOf(args))).toBe(false);
    expect(mayBeRecreated(refOf(run), entry, policyOf({ ...args, allow_recreate: ["job/run"] }))).toBe(true);
  });

  test.for([
    ["*", [volume, claim]],
    ["*/scratch/*", [claim]],
    ["namespace", []],
    ["customresourcedefinition", []],
  ])("allow_recreate = [%j] never reaches a Namespace or a CRD", ([selector, allowed]) => {
    const policy = policyOf({ allow_recreate: [selector] });
    const all = [namespace, definition, volume, claim];
    expect(all.filter((one) => mayBeRecreated(refOf(one), entryOf(one), policy))).toEqual(allowed);
  });

  const attempt = (document, annotations) => () =>
    requireRecreateConsent(refOf(document), entryOf(document), liveOf(document, annotations), optionsWith(), "refused");

  test("the live object decides, not the last refresh", () => {
    expect(attempt(run, heldBy("me"))).not.toThrow();
    expect(attempt(run, heldBy("me", "other"))).toThrow("Job/run: an immutable field would change");
  });

  test.for([
    [claim, 'refused\n\nTo delete it and create it again, set\n  allow_recreate = ["persistentvolumeclaim/data"]'],
    [definition, "never recreated, not even with allow_recreate"],
  ])("a refusal says what can be done (%#)", ([document, advice]) => {
    expect(attempt(document, heldBy("me"))).toThrow(saying(advice));
  });
});
