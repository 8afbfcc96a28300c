import { expect, test } from "vitest";
import { ClusterError } from "../../../provider/cluster/error.ts";
import { Reader } from "../../../provider/kubectl/reader.ts";
import { holderMark } from "../../support/objects.ts";

const numbered = (prefix, count) =>
  Array.from({ length: count }, (_, index) => prefix + String(index).padStart(5, "0"));

/** A collection in which the strangers come first. Every object is at version 1. */
function collectionOf({ wanted, strangers, kind = "ConfigMap" }) {
  const names = [...numbered("a", strangers), ...numbered("b", wanted)];
  const cost = { requests: 0, whole: 0, metadata: 0 };
  const answer = (found, view) => {
    cost.requests++;
    cost[view] += found.length;
    const annotationsOf = (name) => (name.startsWith("b") ? { [holderMark("me")]: "" } : {});
    return found.map((name) => ({ metadata: { name, resourceVersion: "1", annotations: annotationsOf(name) } }));
  };
  const api = {
    async get(path, view) {
      const found = names.filter((name) => path.endsWith(name));
      return answer(found, view)[0] ?? Promise.reject(new ClusterError("not found", ""));
    },
    async list(path, view) {
      const { searchParams } = new URL(path, "http://localhost");
      const start = Number(searchParams.get("continue"));
      const end = start + Number(searchParams.get("limit"));
      return {
        items: answer(names.slice(start, end), view),
        metadata: { continue: end < names.length ? `${end}` : "" },
      };
    },
  };
  const resource = { apiVersion: "v1", kind, plural: "things", isNamespaced: true };
  const refs = numbered("b", wanted).map((name) => ({ ...resource, namespace: "x", name }));
  return { cost, refs, reader: new Reader(api, { findKind: async () => resource }) };
}

const together = (read) => (reader, refs) => Promise.all(refs.map((ref) => read(reader, ref)));
const WAYS = {
  read: together((reader, ref) => reader.find(ref)),
  "refresh unchanged": together((reader, ref) => reader.find(ref, { purpose: "refresh", knownVersion: "1" })),
  "refresh changed": together((reader, ref) => reader.find(ref, { purpose: "refresh", knownVersion: "0" })),
  "refresh and plan": together((reader, ref) =>
    reader.find(ref, { purpose: "refresh" }).then(() => reader.find(ref, { purpose: "plan" })),
  ),
  async "refresh in turn"(reader, refs) {
    const objects = [];
    for (const ref of refs) objects.push(await reader.find(ref, { purpose: "refresh", knownVersion: "1" }));
    return objects;
  },
};

test.for([
  ["read", { wanted: 5, strangers: 5000 }, { requests: 5, whole: 5, metadata: 0 }],
  ["read", { wanted: 100, strangers: 0 }, { requests: 1, whole: 100, metadata: 0 }],
  ["read", { wanted: 100, strangers: 5000 }, { requests: 101, whole: 204, metadata: 0 }],
  ["read", { wanted: 1200, strangers: 0 }, { requests: 10, whole: 1200, metadata: 0 }],
  ["read", { wanted: 100, strangers: 150, kind: "Secret" }, { requests: 100, whole: 100, metadata: 0 }],
  ["refresh unchanged", { wanted: 5, strangers: 0 }, { requests: 5, whole: 5, metadata: 0 }],
  ["refresh unchanged", { wanted: 100, strangers: 1 }, { requests: 1, whole: 0, metadata: 101 }],
  ["refresh unchanged", { wanted: 100, strangers: 5000 }, { requests: 101, whole: 100, metadata: 104 }],
  ["refresh changed", { wanted: 100, strangers: 1 }, { requests: 101, whole: 100, metadata: 101 }],
  ["refresh and plan", { wanted: 100, strangers: 5000 }, { requests: 100, whole: 100, metadata: 0 }],
  ["refresh in turn", { wanted: 100, strangers: 1 }, { requests: 15, whole: 12, metadata: 101 }],
  ["refresh in turn", { wanted: 100, strangers: 5000 }, { requests: 101, whole: 100, metadata: 16 }],
  ["refresh in turn", { wanted: 12, strangers: 150, kind: "Secret" }, { requests: 12, whole: 12, metadata: 0 }],
])("to %s in %j costs %j", async ([way, collection, expected]) => {
  const { reader, refs, cost } = collectionOf(collection);
  const objects = await WAYS[way](reader, refs);
  expect(objects.map(({ metadata }) => metadata.name)).toEqual(refs.map(({ name }) => name));
  expect(cost).toEqual(expected);
});

test.for([
  ["unchanged", "7", ["metadata ?resourceVersion=7"], { spec: "seen" }],
  ["changed", "9", ["metadata ?resourceVersion=7", "whole ?resourceVersion=9"], { spec: "read" }],
  ["gone", undefined, ["metadata ?resourceVersion=7"], undefined],
])("polling a CRD that is %s fetches its schema only if it has changed", async ([, version, expected, result]) => {
  const resource = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", plural: "crds" };
  const requests = [];
  async function get(path, view) {
    requests.push(`${view} ${new URL(path, "http://localhost").search}`);
    if (version === undefined) throw new ClusterError("not found", "");
    return { metadata: { resourceVersion: version }, ...(view === "whole" && { spec: "read" }) };
  }
  const reader = new Reader({ get }, { findKind: async () => resource });
  const seen = { metadata: { resourceVersion: "7" }, spec: "seen" };
  const live = await reader.find({ ...resource, namespace: "", name: "a" }, { seen });
  expect(live && { spec: live.spec }).toEqual(result);
  expect(requests).toEqual(expected);
});
