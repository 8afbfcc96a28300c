import { expect, test } from "vitest";
import { decideRestarts, rollsAnyway } from "../../../provider/changeset/restarts.ts";
import { refOf } from "../../../provider/kube/object/identity.ts";
import { entryOf, liveOf, optionsWith } from "../../support/inventory.ts";
import { configMap, deployment, job, LAST_APPLIED, rolledOut, secret } from "../../support/objects.ts";

const uses = { envFrom: [{ configMapRef: { name: "a" } }, { secretRef: { name: "a" } }] };
const web = deployment("web", uses);
const settings = (data, metadata = {}) => configMap("a", data, metadata);

/** A write of `object`, which was last applied as `before` and is now `live`. */
const change = (object, before, live, more = {}) => ({
  object,
  ref: refOf(object),
  entry: before && entryOf(before),
  observation: { live: live && liveOf(live) },
  action: "update",
  due: "it changes",
  phase: object.spec ? 2 : 1,
  ...more,
});
const restartsOf = (writes, args = {}) =>
  decideRestarts(writes, optionsWith({ restart_on_config_change: true, ...args }));

const one = settings({ k: "1" });
const appliedAs = (document) => ({ annotations: { [LAST_APPLIED]: JSON.stringify(document) } });
test.for([
  ["a value changes", 1, settings({ k: "2" }), one, one],
  ["a key goes", 1, settings({}), one, one],
  ["drift is repaired", 1, one, one, settings({ k: "by hand" })],
  ["it is missing", 1, one, one, undefined],
  ["it is adopted with other values", 1, one, undefined, settings({ k: "0" })],
  ["it is adopted as it is", 0, one, undefined, settings({ k: "1", theirs: "1" })],
  ["someone has made the same change", 0, settings({ k: "2" }), one, settings({ k: "2" }, appliedAs(one))],
  ["a killed run has made the change", 1, one, settings({ k: "0" }), settings({ k: "1" }, appliedAs(one))],
  ["only a label changes", 0, settings({ k: "1" }, { labels: { a: "b" } }), one, settings({ k: "1", theirs: "1" })],
  ["an ignored key changes", 0, settings({ k: "2" }), one, one, { ignore_fields: ["configmap:data.k"] }],
  ["the workload is left to others", 0, settings({ k: "2" }), one, one, { ignore_fields: ["deployment:*"] }],
  ["the argument is off", 0, settings({ k: "2" }), one, one, { restart_on_config_change: false }],
  ["another one changes", 0, configMap("b", { k: "2" }), undefined, undefined],
  ["one in another namespace changes", 0, settings({ k: "2" }, { namespace: "other" }), undefined, undefined],
  [
    "a Secret is spelt anew",
    0,
    secret("a", { k: "1" }),
    secret("a", { k: "1" }),
    { ...secret("a"), data: { k: "MQ==" } },
  ],
  ["a Secret changes", 1, secret("a", { k: "2" }), secret("a", { k: "1" }), { ...secret("a"), data: { k: "MQ==" } }],
])("when %s, %i workloads restart", ([, count, object, before, live, args]) => {
  expect(restartsOf([change(object, before, live), change(web, web, web)], args)).toHaveLength(count);
});

test("a workload that is new or recreated, and a Job, do not restart", () => {
  const migrate = { ...job("migrate"), spec: web.spec };
  const users = [change(web), change(web, web, web, { action: "recreate" }), change(migrate, migrate, migrate)];
  expect(restartsOf([change(one), ...users])).toEqual([]);
});

test.for([
  ["a new template", true, "web:2", rolledOut(), 1],
  ["the same template", false, "web:1", rolledOut(), 1],
  ["a new template during an unfinished rollout", false, "web:2", {}, 1],
  ["a new template before the configuration", false, "web:2", rolledOut(), 3],
])("%s rolls anyway: %s", ([, expected, image, status, phase]) => {
  const written = deployment("web", { ...uses, image });
  const [restart] = restartsOf([
    change(one, undefined, undefined, { phase }),
    change(written, web, { ...web, status }),
  ]);
  expect(restart.phase).toBe(Math.max(2, phase));
  expect(rollsAnyway(restart, liveOf(written))).toBe(expected);
});
