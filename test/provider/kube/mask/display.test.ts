import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseField } from "../../../../provider/kube/fields/fields.ts";
import { Display, upgradeManifests } from "../../../../provider/kube/mask/display.ts";
import { configMap, deployment, object, secret } from "../../../support/objects.ts";

const MASK = "(sensitive, revision 1)";
const displayOf = (objects, { fields = [], ignored = [], plain = [], values = [] } = {}) =>
  new Display(
    {
      namespace: null,
      sensitiveFields: fields.map((field) => parseField(field, "test")),
      ignoreFields: ignored.map((field) => parseField(field, "test")),
      nonsensitiveFields: plain.map((field) => parseField(field, "test")),
      sensitiveValues: values,
    },
    objects,
  );
const shownData = (data, options, others = []) => {
  const subject = configMap("a", data);
  return JSON.parse(displayOf([subject, ...others], options).show(subject)).data;
};

test.for([
  [{ DB_PASSWORD: "x", "api-token": "x", clientSecret: "x", "private.key": "x" }, {}, [MASK, MASK, MASK, MASK]],
  [
    { url: "redis://:p@ss@host:1/0", plain: "http://host:80/a@b" },
    {},
    ["http://host:80/a@b", `redis://:${MASK}@host:1/0`],
  ],
  [{ a: "1", b: "2" }, { fields: ["configmap/a:data.b", "secret:data.a"] }, ["1", MASK]],
  [{ a: "1", "b.c": "2" }, { fields: ['data["b.c"]'] }, ["1", MASK]],
  [{ a: "1" }, { fields: ["*"] }, [MASK]],
  [{ a: "pin=42;", b: btoa("42") }, { values: ["42"] }, [`pin=${MASK};`, MASK]],
  [{ a: "1", b: "2" }, { ignored: ["data.a"] }, ["2"]],
  [{ TOKEN: "x", url: "a://u:p@h", SECRET: "x" }, { plain: ["data.TOKEN", "data.url"] }, [MASK, "x", "a://u:p@h"]],
  [{ TOKEN: "x" }, { plain: ["configmap/other:data"] }, [MASK]],
  [
    { a: "1", b: "pin=42", TOKEN: "x" },
    { plain: ["*"], fields: ["data.a"], values: ["42"] },
    ["x", MASK, `pin=${MASK}`],
  ],
  [{ TOKEN_TTL: "300", on: "true" }, { fields: ["data"] }, [MASK, MASK]],
])("masks %j with %j", ([data, options, expected]) => {
  expect(Object.values(shownData(data, options))).toEqual(expected);
});

test("a Secret's value recurs as a word when it is short, and not at all when it is tiny", () => {
  const secrets = [secret("s", { long: "hunter22", short: "test", tiny: "1" })];
  expect(shownData({ a: "xhunter22x", b: "a test", c: "latest", d: "1" }, {}, secrets)).toEqual({
    a: `x${MASK}x`,
    b: `a ${MASK}`,
    c: "latest",
    d: "1",
  });
});

test("a number in a field is the index of a list", () => {
  const web = deployment("web", { args: ["a", "b"] });
  const options = {
    fields: ["spec.template.spec.containers.0.args.1"],
    ignored: ["spec.template.spec.containers.0.image"],
  };
  const [container] = JSON.parse(displayOf([web], options).show(web)).spec.template.spec.containers;
  expect(container.args).toEqual(["a", MASK]);
  expect(container).not.toHaveProperty("image");
});

test("nonsensitive_fields shows no value of a Secret, wherever it is", () => {
  const objects = [secret("s", { key: "hunter22" }), configMap("a", { copy: "hunter22" })];
  const display = displayOf(objects, { plain: ["*", "data", "data.key", "data.copy"] });
  expect([...objects.map((one) => display.show(one)), display.redactor()("hunter22")].join()).not.toContain("hunter22");
});

test("booleans, durations and the words of names do not recur, except in an encoding", () => {
  const stringData = { a: "shop\n", b: "true", c: "1h30m", d: "postgres", e: "5432", f: "other" };
  const others = [secret("s", stringData), configMap("shop-postgresql")];
  const data = { a: "shop.example.com", b: "true", c: "1h30m", d: "postgres", "shop.ini": "" };
  expect(shownData(data, {}, others)).toEqual(data);
  expect(shownData(data, { values: ["shop"] }, others).a).toBe(`${MASK}.example.com`);
  const hidden = { a: btoa("postgres"), b: "5432", c: "other", DB_PASSWORD: "postgres", url: "a://u:postgres@shop" };
  expect(Object.values(shownData(hidden, {}, others))).toEqual([MASK, MASK, MASK, MASK, `a://u:${MASK}@shop`]);
  expect(Object.values(JSON.parse(displayOf(others).show(others[0])).stringData)).toEqual(Array(6).fill(MASK));
});

test.for([
  ['namespaces "shop" not found', 'namespaces "shop" not found'],
  ['secrets "db" in "from-context"', 'secrets "db" in "from-context"'],
  ["privileged: true, timeout: 300", "privileged: true, timeout: 300"],
  [`{"a":"${btoa("shop")}"}`, '{"a":"(sensitive)"}'],
  ["Invalid value: 1h30m, sk_live_1", "Invalid value: (sensitive), (sensitive)"],
])("the message %s", ([message, expected]) => {
  const vault = secret("db", { a: "shop", b: "db", c: "true", d: "from-context" });
  const settings = configMap("a", { TOKEN_TTL: "300", API_KEY: "sk_live_1", window: "1h30m" });
  settings.metadata.namespace = "shop";
  const summaries = ["Secret/from-context/db: apply failed"];
  expect(displayOf([vault, settings], { fields: ["data.window"] }).redactor(summaries)(message)).toBe(expected);
});

test.for([
  ["shop", "shop.example.com", true],
  ["shop", "example.com", false],
  ["Shop!", "Shop!", false],
])("with a Secret value %s beside %s, the masks depend on the namespace: %s", ([value, host, expected]) => {
  expect(displayOf([secret("s", { value }), configMap("a", { host })]).dependsOnNamespace()).toBe(expected);
});

describe("an entry that an earlier release stored", () => {
  const data = {
    API_KEY: "sk_1",
    TOKEN_TTL: "300",
    host: "shop.example.com",
    "shop.ini": "a",
    file: "id = 9f86d081884c7d65\nurl = a://u:p@shop\n",
  };
  const third = "(sensitive, revision 3)";
  const ini = (host) => `id = 9f86d081884c7d65\nurl = a://u:${third}@${host}\n`;
  const stored = {
    0.1: { API_KEY: "sk_1", TOKEN_TTL: MASK, host: `${MASK}.example.com`, "(sensitive).ini": "a", file: ini(third) },
    0.2: { ...data, API_KEY: MASK, file: ini("shop") },
  };
  const today = { ...data, API_KEY: MASK, file: `id = ${third}\nurl = a://u:${third}@shop\n` };
  const document = configMap("shop", data);
  const documents = new Map(Object.entries({ c: document, s: secret("s", { user: "shop" }) }));
  const rules = { namespace: null, ignoreFields: [], sensitiveFields: [], sensitiveValues: [] };
  const upgrade = (entry, known = documents) => upgradeManifests({ c: JSON.stringify(entry) }, rules, known).c;

  test.for([
    ["0.1", documents],
    ["0.2", documents],
    ["0.2", new Map()],
  ])("by %s becomes what the next plan shows, and stays so", ([release, known]) => {
    const shown = upgrade(configMap("shop", stored[release]), known);
    expect(JSON.parse(shown).data).toEqual(today);
    expect(displayOf([...documents.values()]).show(document, { document, shown })).toBe(shown);
    expect(upgrade(JSON.parse(shown), known)).toBe(shown);
  });

  test.for([
    ["only an identity", object("v1", "ConfigMap", "shop")],
    ["a status", { ...configMap("shop", today), "(status)": "not ready" }],
    ["drift", configMap("shop", { ...today, API_KEY: "(sensitive, changed outside Terraform)", host: "other" })],
  ])("with %s stays as it is", ([, entry]) => {
    expect(JSON.parse(upgrade(entry))).toEqual(entry);
  });
});

test("each mask in a text counts its own changes", () => {
  let before;
  const revisions = ["a b", "a c", "c a", "c a d"].map((values) => {
    const lines = values.split(" ").map((value, index) => `password${index}: ${value}`);
    const document = configMap("a", { file: lines.join("\n") });
    before = { document, shown: displayOf([document]).show(document, before) };
    return before.shown.match(/(?<=revision )\d/g).join();
  });
  expect(revisions).toEqual(["1,1", "1,2", "3,3", "3,3,4"]);
});

test("a revision counts changes of its own value, wherever that moves", () => {
  const versions = [
    [
      ["TOKEN", "a"],
      ["DSN", "x://u:p@one"],
    ],
    [
      ["DSN", "x://u:p@two"],
      ["TOKEN", "b"],
    ],
    [
      ["NEW", "n"],
      ["DSN", "x://u:q@two"],
      ["TOKEN", "b"],
    ],
  ];
  let before;
  const revisions = versions.map((env) => {
    const document = deployment("web", { env: env.map(([name, value]) => ({ name, value })) });
    before = { document, shown: displayOf([document]).show(document, before) };
    return before.shown.match(/(?<=revision )\d/g).join();
  });
  expect(revisions).toEqual(["1,1", "1,2", "2,2"]);
});

test("a masked value never appears in a plan, in drift or in a message", () => {
  const value = fc.stringMatching(/^Z[ -~]{8,20}Q$/);
  const places = [
    (text) => ({ args: ["first", `--key=${text}`] }),
    (text) => ({ args: [btoa(`user:${text}`)] }),
    (text) => ({ env: [{ name: "CONFIG", value: JSON.stringify({ key: text }) }] }),
    (text) => ({ extra: { [text]: [{ deep: text }] } }),
  ];
  fc.assert(
    fc.property(value, value, fc.constantFrom(...places), fc.boolean(), (hidden, edited, place, isInSecret) => {
      const document = deployment("web", place(hidden));
      const vault = object("v1", "Secret", "s", { data: { key: btoa(hidden) } });
      const display = displayOf(isInSecret ? [document, vault] : [document], { values: isInSecret ? [] : [hidden] });
      const shown = display.show(document);
      const drift = display.showDrift(deployment("web", { ...place(hidden), image: edited }), { document, shown });
      const text = [
        shown,
        drift,
        display.show(vault),
        display.redactor()(`Invalid value: ${JSON.stringify(hidden)}`),
      ].join();
      for (const form of [hidden, JSON.stringify(hidden).slice(1, -1), btoa(hidden), btoa(`user:${hidden}`)]) {
        expect(text).not.toContain(form);
      }
    }),
    { seed: 3, numRuns: 300 },
  );
});
