import fc from "fast-check";
import { expect, test } from "vitest";
import { keyOf } from "../../../provider/manifest/identity.ts";
import { blankValues, readState, writeState } from "../../../provider/resources/manifest/state.ts";

const values = { ...blankValues(), id: "owner", content: "" };
const recordOf = (ref, { isBare = false, ...traits } = {}) => ({
  key: keyOf(isBare ? { ...ref, namespace: "" } : ref),
  ref,
  uid: "",
  shown: `{"name":${JSON.stringify(ref.name.normalize())}}`,
  ...traits,
});

/** As Terraform hands it back. */
const throughTerraform = (stored) => ({ ...stored, values: JSON.parse(JSON.stringify(stored.values).normalize()) });

test("every record comes back from state whole, however its keys collide", () => {
  const ref = fc.record({
    apiVersion: fc.constantFrom("v1", "a.io/v1", "a.io/v2"),
    kind: fc.constant("Thing"),
    namespace: fc.constantFrom("", "x", "y"),
    name: fc.constantFrom("a", "b", "c", "d", "\u00e9", "e\u0301"),
  });
  const traits = fc.record(
    {
      isBare: fc.boolean(),
      uid: fc.constantFrom("", "1", "2"),
      absent: fc.constant(true),
      standing: fc.constantFrom("own", "adopted"),
      pending: fc.constant("not written"),
    },
    { requiredKeys: [] },
  );
  const record = fc.tuple(ref, traits).map(([ref, traits]) => recordOf({ ...ref }, traits));
  const identities = (records) => records.map(({ shown: _shown, ...rest }) => rest);
  fc.assert(
    fc.property(fc.uniqueArray(record, { selector: ({ ref }) => keyOf(ref), maxLength: 6 }), (records) => {
      const stored = throughTerraform(writeState({ values, records }));
      expect(identities(readState(stored).records)).toEqual(identities(records));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("the notes repeat nothing that inventory says", () => {
  const ref = (name) => ({ apiVersion: "v1", kind: "ConfigMap", namespace: "x", name });
  const records = [
    recordOf(ref("here"), { isBare: true, uid: "1" }),
    recordOf(ref("gone"), { uid: "2", absent: true }),
  ];
  const stored = writeState({ values, records });
  expect(JSON.parse(stored.private).objects).toEqual([{ key: "configmap/here" }, records[1]]);
  expect(readState(stored).records).toEqual(records);
});
