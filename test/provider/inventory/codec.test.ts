import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { attributesOf, decodeEntries, encodeEntries } from "../../../provider/inventory/codec.ts";
import { parsePrivateState } from "../../../provider/inventory/upgrade.ts";
import { keyOf, stubOf } from "../../../provider/kube/object/identity.ts";
import { entryOf } from "../../support/inventory.ts";

const throughJson = (value) => JSON.parse(JSON.stringify(value));
const entryAt = (ref, { isBare = false, ...more } = {}) =>
  entryOf(stubOf(ref), {
    key: keyOf(isBare ? { ...ref, namespace: "" } : ref),
    shown: `{"name":${JSON.stringify(ref.name.normalize())}}`,
    document: undefined,
    ...more,
  });

test("every entry comes back from state whole, however its keys collide, and whatever the attributes show", () => {
  const ref = fc.record({
    apiVersion: fc.constantFrom("v1", "a.io/v1", "a.io/v2"),
    kind: fc.constant("Thing"),
    namespace: fc.constantFrom("", "x", "y"),
    name: fc.constantFrom("a", "b", "c", "d", "\u00e9", "e\u0301"),
  });
  const fingerprint = { resourceVersion: "1", digest: "d" };
  const more = fc.record(
    {
      isBare: fc.boolean(),
      uid: fc.constantFrom("", "1", "2"),
      status: fc.constantFrom(
        ...["synced", "drifted", "unwritten", "unready"].flatMap((state) => [{ state }, { state, fingerprint }]),
        ...[undefined, "unwritten", "unready"].map((unfinished) => ({ state: "missing", unfinished })),
      ),
      origin: fc.constantFrom(
        { type: "adopted" },
        { type: "imported" },
        { type: "imported", formerHolders: ["o", "p"], byLabel: true, applyOnly: true },
      ),
      sharedWith: fc.constant(["other"]),
      ownership: fc.constant("foreign"),
      traits: fc.constant({ serverSide: true, expires: true, defines: "a.io" }),
    },
    { requiredKeys: [] },
  );
  const entry = fc.tuple(ref, more).map(([ref, more]) => entryAt({ ...ref }, more));
  const entries = fc.uniqueArray(entry, { selector: ({ ref }) => keyOf(ref), maxLength: 6 });
  const withoutShown = (all) => all.map(({ shown: _shown, ...rest }) => rest);
  fc.assert(
    fc.property(entries, fc.option(entries), (held, planned) => {
      const attributes = attributesOf(planned ?? held);
      // Terraform normalises attributes, but not private state.
      const normalised = JSON.parse(JSON.stringify(attributes).normalize());
      const decoded = decodeEntries(throughJson(encodeEntries(held, attributes)), normalised);
      expect(withoutShown(decoded)).toEqual(withoutShown(held));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("private state repeats nothing that inventory says", () => {
  const ref = (name) => ({ apiVersion: "v1", kind: "ConfigMap", namespace: "x", name });
  const gone = entryAt(ref("gone"), { uid: "2", status: { state: "missing" } });
  const entries = [entryAt(ref("here"), { isBare: true, uid: "1" }), gone];
  expect(throughJson(encodeEntries(entries, attributesOf(entries)))).toEqual([
    { key: "configmap/here", status: { state: "synced" } },
    { key: gone.key, ref: gone.ref, uid: "2", shown: gone.shown, status: { state: "missing" } },
  ]);
});

test("the first release's private state opens with all that it said", () => {
  const state = JSON.parse(readFileSync(new URL("../../fixtures/state/v1/state-short-notes.json", import.meta.url)));
  const { attributes, private: text } = state.resources[0].instances[0];
  const entries = decodeEntries(parsePrivateState(atob(text)).objects, attributes);
  expect(attributesOf(entries)).toEqual({ manifests: attributes.manifests, inventory: attributes.inventory });
  const digests = JSON.parse(atob(text)).objects.map(({ seen }) => seen);
  expect(entries.map(({ status }) => status.fingerprint.digest)).toEqual(digests);
});

test.for([
  [{ standing: "own" }, { origin: { type: "created" }, ownership: "owned", status: { state: "synced" } }],
  [{}, { origin: { type: "unknown" } }],
  [{ standing: "adopted" }, { origin: { type: "adopted" } }],
  [
    { standing: "kept", adopted: true },
    { origin: { type: "adopted" }, traits: { hasKeepPolicy: true } },
  ],
  [{ standing: "foreign" }, { origin: { type: "created" }, ownership: "foreign" }],
  [{ imported: true, formerOwner: "a,b", applyOnly: true }, { origin: { formerHolders: ["a", "b"], applyOnly: true } }],
  [{ absent: true, pending: "not ready" }, { status: { state: "missing", unfinished: "unready" } }],
  [{ drifted: true, version: "7" }, { status: { state: "drifted", fingerprint: { resourceVersion: "7" } } }],
  [
    { pending: "not written", expires: true },
    { status: { state: "unwritten" }, traits: { expires: true } },
  ],
])("an entry of format 1 with %j keeps its meaning", ([stored, expected]) => {
  const { objects } = parsePrivateState(JSON.stringify({ format: 1, objects: [{ key: "a", ...stored }] }));
  expect(objects).toMatchObject([expected]);
});
