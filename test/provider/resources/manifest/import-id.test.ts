import fc from "fast-check";
import { expect, test } from "vitest";
import { parseImportId } from "../../../../provider/resources/manifest/import-id.ts";
import { longTextsOf, resultOrProblem, textsOf } from "../../../support/fuzz.ts";

const ref = (apiVersion, kind, namespace, name) => ({ type: "ref", ref: { apiVersion, kind, namespace, name } });
const named = (kind, namespace, name) => ({ type: "name", kind, namespace, name });

test.for([
  [
    "deployment.apps/shop/web; namespace/shop;",
    [named("deployment.apps", "shop", "web"), named("namespace", "", "shop")],
  ],
  ["role/shop/a b;c;clusterrole/system:x", [named("role", "shop", "a b;c"), named("clusterrole", "", "system:x")]],
  ["apps/v1//Deployment//web//shop", [ref("apps/v1", "Deployment", "shop", "web")]],
  ["v1//Namespace//shop", [ref("v1", "Namespace", "", "shop")]],
  ["::a.io/v1::ClusterThing::system::x", [ref("a.io/v1", "ClusterThing", "", "system::x")]],
  ["kind=Deployment,apiVersion=apps/v1,name=web", [ref("apps/v1", "Deployment", "", "web")]],
  ["app:shop/store", [{ type: "app", app: { namespace: "shop", name: "store" } }]],
  ["label:a.io/name=web", [{ type: "label", selector: "a.io/name=web" }]],
])("%s", ([id, expected]) => {
  expect(parseImportId(id)).toEqual(expected);
});

test.for(["", "web", "a/b/c/d", "app:shop", "label:", "kind=A,name=b"])("refuses %j", (id) => {
  expect(() => parseImportId(id)).toThrow("Invalid import id");
});

const TOKENS = [
  "a",
  "v1",
  "/",
  "//",
  ":",
  "::",
  ";",
  ",",
  "=",
  " ",
  "\n",
  "app:",
  "label:",
  "kind=",
  "name=",
  "apiVersion=",
];

test("any text is read as ids that name something, or is refused", () => {
  const isSound = (id) => {
    for (const query of resultOrProblem(() => parseImportId(id)) ?? []) {
      expect(query.selector ?? (query.ref ?? query.app ?? query).name).toMatch(/./s);
    }
  };
  fc.assert(fc.property(textsOf(TOKENS), isSound), { seed: 1, numRuns: 3000 });
  fc.assert(fc.property(longTextsOf(TOKENS, 100_000), isSound), { seed: 1, numRuns: 60 });
});
