import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseField } from "../../../../provider/kube/fields/fields.ts";
import { Display } from "../../../../provider/kube/mask/display.ts";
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

describe("an entry that release 0.1 wrote", () => {
  const data = { API_KEY: "sk_1", TOKEN_TTL: "300", host: "shop.example.com", "shop.ini": "a", url: "a://u:p@shop" };
  const written = {
    API_KEY: "sk_1",
    TOKEN_TTL: MASK,
    host: `${MASK}.example.com`,
    "(sensitive).ini": "a",
    url: `a://u:${MASK}@${MASK}`,
  };
  const before = { document: configMap("shop", data), shown: JSON.stringify(configMap("shop", written)) };
  const next = (changes, options = {}, method = "show", from = before) => {
    const document = configMap("shop", { ...data, ...changes });
    const shown = displayOf([document, secret("s", { user: "shop" })], options)[method](document, from);
    return { document, shown, data: JSON.parse(shown).data };
  };

  test("keeps its masks through other changes", () => {
    const first = next({ more: "1" });
    expect(first.data).toEqual({ ...written, more: "1" });
    expect(next({}, {}, "show", first).data).toEqual(written);
    expect(next({ more: "1" }, {}, "showDrift").data).toEqual({ ...written, more: "1" });
  });

  test("gets today's mask for a value that changes, and keeps that", () => {
    const changes = { API_KEY: "sk_2", TOKEN_TTL: "600", host: "shop.example.org", url: "a://u:p@shop/1" };
    const first = next(changes);
    expect(first.data).toEqual({ ...written, ...changes, API_KEY: MASK, url: `a://u:${MASK}@shop/1` });
    expect(next(changes, {}, "show", first).shown).toBe(first.shown);
    expect(next({ API_KEY: "sk_3" }, {}, "showDrift").shown).not.toContain("sk_3");
  });

  test("follows the arguments at once", () => {
    expect(next({}, { fields: ["data.API_KEY"] }).data.API_KEY).toBe(MASK);
    expect(next({}, { values: ["sk_1"] }).data.API_KEY).toBe(MASK);
    expect(next({}, { plain: ["data.TOKEN_TTL"] }).data.TOKEN_TTL).toBe("300");
    const exempt = { ...before, nonsensitiveFields: [parseField("data.API_KEY", "test")] };
    expect(next({}, {}, "show", exempt).data.API_KEY).toBe(MASK);
  });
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
