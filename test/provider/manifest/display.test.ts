import fc from "fast-check";
import { expect, test } from "vitest";
import { Display } from "../../../provider/manifest/display.ts";
import { parseField } from "../../../provider/manifest/fields.ts";
import { configMap, deployment, object, secret } from "../../support/objects.ts";

const MASK = "(sensitive, revision 1)";
const displayOf = (objects, { fields = [], ignored = [], values = [] } = {}) =>
  new Display(
    {
      namespace: null,
      sensitiveFields: fields.map((field) => parseField(field, "test")),
      ignoreFields: ignored.map((field) => parseField(field, "test")),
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
