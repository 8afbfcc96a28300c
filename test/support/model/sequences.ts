import fc from "fast-check";
import { claim, configMap, object } from "../objects.ts";
import { FAULTS } from "./faults.ts";

export const SEED = 20_261_226;
export const RESOURCES = ["a", "b", "c"];

const RBAC = "rbac.authorization.k8s.io";

/** By name. `value` is in a field that can be updated, and `shape` in one that cannot. */
const DOCUMENTS = {
  settings: ({ value }) => configMap("settings", { value: `v${value}`, [`only-${value}`]: "x" }),
  login: ({ value, shape }) =>
    object("v1", "Secret", "login", { type: `example.com/s${shape}`, data: { value: btoa(`password-${value}`) } }),
  access: ({ value, shape }) =>
    object(`${RBAC}/v1`, "RoleBinding", "access", {
      roleRef: { apiGroup: RBAC, kind: "Role", name: `s${shape}` },
      subjects: [{ apiGroup: RBAC, kind: "User", name: `v${value}` }],
    }),
  volume: ({ value, shape }) => ({
    ...claim("volume", { storageClassName: `s${shape}` }),
    metadata: { name: "volume", labels: { value: `v${value}` } },
  }),
};
export const NAMES = Object.keys(DOCUMENTS);

export const documentOf = (name, version) => DOCUMENTS[name](version);

const name = fc.constantFrom(...NAMES);
const resource = fc.constantFrom(...RESOURCES);
export const version = fc.record({ value: fc.nat(2), shape: fc.nat(1) }, { noNullPrototype: true });
export const step = (weight, type, fields) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }, { noNullPrototype: true }),
});

/** What users do to the configuration. Resources that share an object declare the same document. */
const edit = fc.oneof(
  step(3, "declare", { resource, name }),
  step(3, "drop", { resource, name }),
  step(3, "move", { resource, name }),
  step(4, "revise", { name, version }),
  step(1, "remove resource", { resource }),
  step(1, "toggle", { resource, argument: fc.constantFrom("allow_prune", "allow_recreate", "keep") }),
);

/** What somebody else does in the cluster. */
export const meddling = fc.oneof(
  step(1, "delete", { name }),
  step(1, "replace", { name, version }),
  step(1, "patch", { name, value: fc.nat(2) }),
  step(1, "apply", { name, value: fc.nat(2) }),
);

const faults = (calls, maxLength) =>
  fc.array(
    fc.record({ call: fc.nat(calls), fault: fc.constantFrom(...Object.keys(FAULTS)) }, { noNullPrototype: true }),
    { maxLength },
  );

/** One `terraform apply`, and what leads up to it. */
const round = fc.record(
  {
    edits: fc.array(edit, { maxLength: 3 }),
    meddlings: fc.array(meddling, { maxLength: 2 }),
    order: fc.shuffledSubarray(RESOURCES, { minLength: RESOURCES.length }),
    isParallel: fc.boolean(),
    delays: fc.array(fc.nat(3), { maxLength: 5 }),
    planFaults: faults(40, 1),
    applyFaults: faults(20, 2),
  },
  { noNullPrototype: true },
);

export const sequence = fc.noBias(
  fc.record(
    {
      declared: fc.tuple(...RESOURCES.map(() => fc.subarray(NAMES))),
      rounds: fc.array(round, { minLength: 1, maxLength: 4 }),
    },
    { noNullPrototype: true },
  ),
);
