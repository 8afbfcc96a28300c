import { expect, test } from "vitest";
import { ClusterError } from "../../../provider/cluster/error.ts";
import { Reader } from "../../../provider/kubectl/reader.ts";

const numbered = (prefix, count) =>
  Array.from({ length: count }, (_, index) => prefix + String(index).padStart(5, "0"));

test.for([
  { wanted: 5, strangers: 5000, requests: 5, transferred: 5 },
  { wanted: 100, strangers: 0, requests: 1, transferred: 100 },
  { wanted: 100, strangers: 5000, requests: 101, transferred: 208 },
  { wanted: 1200, strangers: 0, requests: 3, transferred: 1200 },
])("reading $wanted objects beside $strangers takes $requests requests", async ({ wanted, strangers, ...expected }) => {
  const names = [...numbered("a", strangers), ...numbered("b", wanted)];
  const cost = { requests: 0, transferred: 0 };
  const api = {
    async get(path) {
      const { pathname, searchParams } = new URL(path, "http://localhost");
      const start = Number(searchParams.get("continue"));
      const end = start + Number(searchParams.get("limit"));
      const found = end > 0 ? names.slice(start, end) : names.filter((name) => pathname.endsWith(name));
      cost.requests++;
      cost.transferred += found.length;
      const items = found.map((name) => ({ metadata: { name } }));
      if (end > 0) return { items, metadata: { continue: end < names.length ? String(end) : "" } };
      return items[0] ?? Promise.reject(new ClusterError("not found", ""));
    },
  };
  const resource = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", isNamespaced: true };
  const reader = new Reader(api, { findInAnyVersion: async () => resource });
  const objects = await Promise.all(
    numbered("b", wanted).map((name) => reader.read({ ...resource, namespace: "x", name })),
  );
  expect(objects.map(({ metadata }) => metadata.name)).toEqual(numbered("b", wanted));
  expect(cost).toEqual(expected);
});
