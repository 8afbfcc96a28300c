import { generateKeyPairSync } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseField } from "../../../../provider/kube/fields/fields.ts";
import { secretsInValues } from "../../../../provider/kube/mask/chart-values.ts";
import { Display } from "../../../../provider/kube/mask/display.ts";
import { parseObjects } from "../../../../provider/kube/parse/objects.ts";
import { formatYaml } from "../../../../provider/kube/parse/yaml.ts";
import { ROOT } from "../../../../scripts/paths.ts";
import { GENERATORS } from "../../../support/generated-secrets.ts";
import { configMap, object } from "../../../support/objects.ts";

const CORPUS = join(ROOT, "../shared/corpus");
const HEX = "9f86d081884c7d659a2feaa0c55ad015";
const UUID = "7e238792-c468-403b-8788-1bf60f331419";

const displayOf = (objects, rules = {}) =>
  new Display({ namespace: null, ignoreFields: [], sensitiveFields: [], sensitiveValues: [], ...rules }, objects);
const starred = (text) => text.replace(/\(sensitive[^)]*\)/g, "*");
const shownOf = (spec, rules?) => {
  const subject = object("example.com/v1", "Widget", "a", { spec });
  return JSON.parse(starred(displayOf([subject], rules).show(subject))).spec;
};
const redact = displayOf([]).redactor();
/** In a table, «» marks what is masked. */
const [plain, masked] = [(text) => text.replace(/[«»]/g, ""), (text) => text.replace(/«[^»]*»/g, "*")];

test.for([
  "db:\n  password: «correct horse»\n  host: db\n",
  "db:\n  password: |\n    «one\n    two: 2»\n  host: db\n",
  "password: «a long value\n  that is folded»\nhost: db",
  "password: '«it''s»'\nhost: db",
  "passwords:\n«- a\n- b»\nhost: db",
  "auth:\n  token:\n    name: a\n",
  "env:\n- name: DB_PASSWORD\n  value: «swordfish»\n- name: HOST\n  value: db",
  "{user: app, password: «swordfish», host: db}",
  '{"user":"app","password":"«sword\\"fish»","apiKey": "«a b»","pin_token":«1234»}',
  '[{"name":"API_TOKEN","value":"«swordfish»"}]',
  '{"tokens": [«"a", "b"»], "host": "db"}',
  '"{\\"password\\":\\"«swordfish»\\",\\"host\\":\\"db\\"}"',
  "[db]\npassword = «sword fish»\r\nsecret_key=«my-key»\nhost = db",
  "spring.datasource.password=«sword\\\nfish»\nspring.datasource.url=db",
  'password = """«\nswordfish\n»"""\nhost = "db"',
  "export DB_PASS=«swordfish»\nrun --token «swordfish» --api-key=«swordfish» --verbose",
  "--password=«sword fish» --host=db",
  "Server=db;Password=«swordfish»;Database=shop",
  "https://example.com/?access_token=«swordfish»&page=1",
  '<db><password>«swordfish»</password><property name="password" value="«swordfish»"/></db>',
  "port 6379\nrequirepass «swordfish»\n",
  "CREATE USER app WITH PASSWORD '«swordfish»';",
  "define('DB_PASSWORD', '«swordfish»'); $a = ['token' => '«swordfish»'];",
  "Authorization: «Bearer swordfish»",
  'level=info msg="connecting" password=«swordfish» host=db',
  "connecting with password: «swordfish»",
  `--opt=«${HEX}»`,
  `https://hooks.example.com/services/«${HEX}»/send`,
  `a «${UUID}» b`,
  "x = «p{Q7]z!Lw2&k(9Rv»",
  '{"x":"«p\\u003cQ7]z!Lw2\\u0026k(9Rv»"}',
  "password: ${DB_PASSWORD}\ntoken: {{ .Token }}\ntoken_ttl: 300\nuse_password: true\npassword_file: /etc/db\npassword:\n",
  "--tls-secret=shop/web-tls --secret-name=web --token-file=/var/run/token",
  "proxy_pass http://web;\nYour password must be long",
  "cannot get token: connection refused",
  "failed to fetch anonymous token: unexpected status: 401 Unauthorized",
  "executing at <.Values.auth.password>: nil pointer evaluating interface {}.password",
  "- auth.password: Invalid type. Expected: string, given: integer",
  "secret/shop/db-password: delete",
  "GITHUB_TOKEN_PROD=«swordfish»\nTOKEN_URL=https://example.com\npassword = «sword -fish»\npass:«/sword»",
  "getting credentials: exec: executable aws not found",
  'spec.token: Invalid value: "a": must be longer',
  'secrets "db" is forbidden: User "a" cannot get resource "secrets"',
  `registry.example.com:5000/shop/web:${HEX}@sha256:${HEX}${HEX}`,
  `image: web:${HEX} --sidecar=shop/proxy:v1-${HEX}`,
  `web-7d4b9c8f6d-x2k4p pvc-${UUID} subnet-0a1b2c3d4e5f67890 a${HEX}-12.eu-west-1.elb.amazonaws.com`,
  `db.t7a6h8e6s.svc http://web.pr-${HEX}.svc.cluster.local:8080/«${HEX}» redis://app:«swordfish»@cache.t7a6h8e6s.svc`,
  "settings-7h2k9fb6t4 2026-01-02T03:04:05Z 10.128.0.0/14,172.16.0.0/12 v1.31.2-eks-7f9249a 1767225600000000000",
  "arn:aws:iam::123456789012:role/AmazonEKSLoadBalancerControllerRole ELBSecurityPolicy-TLS13-1-2-2021-06",
  "-XX:MaxRAMPercentage=75.0 -XX:+UseG1GC org.apache.kafka.common.serialization.ByteArraySerializer",
  "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-AES256-GCM-SHA384",
  "requiredDuringSchedulingIgnoredDuringExecution OTEL_EXPORTER_OTLP_ENDPOINT x-k8s.io/v1alpha1 ^/api/v[0-9]+(/|$)(.*)",
])("in a string and in a message: %j", (text) => {
  expect(shownOf({ text: plain(text) }).text).toBe(masked(text));
  expect(starred(redact(plain(text)))).toBe(masked(text));
  expect(redact(redact(plain(text)))).toBe(redact(plain(text)));
});

test.for([
  { auth: { password: "«swordfish»", clientSecret: "«my-app»", user: "app" } },
  { password: { value: "«swordfish»" }, apiKeys: ["«a»"], passwords: { ann: "«a»" } },
  { s3: { accessKey: "«minio»", secretKey: "«minio-key»" } },
  { parameters: [{ name: "db.password", value: "«swordfish»" }] },
  { args: ["--password", "«swordfish»", "--token", "--verbose", "--host", "db"] },
  { secretName: "web", existingSecret: "web", secretKey: "admin-password", secret: "web-tls", passwordKey: "password" },
  { secretKeyRef: { name: "db", key: "password" }, automountServiceAccountToken: false, resources: ["secrets"] },
  { image: `web:${HEX}`, other: { image: { tag: HEX } }, targetRevision: HEX, note: `«${HEX}»` },
  { users: { [`«${HEX}»`]: "ann" } },
])("in fields: %j", (spec) => {
  const text = JSON.stringify(spec);
  expect(shownOf(JSON.parse(plain(text)))).toEqual(JSON.parse(masked(text)));
});

test("a private key is masked, whole or cut short", () => {
  const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  expect(shownOf({ text: `a\n${key}b` }).text).toBe("a\n-----BEGIN PRIVATE KEY-----*-----END PRIVATE KEY-----\nb");
  expect(starred(redact(key.slice(0, 40)))).toBe("-----BEGIN PRIVATE KEY-----*");
});

test("nonsensitive_fields undoes the masks by name and by shape", () => {
  const spec = { password: "a", text: `token: a\n${HEX}`, args: ["--password", "a"], [HEX]: 1 };
  expect(shownOf(spec, { nonsensitiveFields: [parseField("spec", "test")] })).toEqual(spec);
});

test("what the cluster makes, and the name of an object, stay visible", () => {
  const named = configMap(`c${HEX}`, { self: `c${HEX}` }, { uid: UUID });
  const display = displayOf([named]);
  expect(display.show({ ...named, status: { id: HEX } })).not.toContain("(sensitive");
  const message = `configmaps "c${HEX}" has the uid ${UUID} and holder.terraform-provider-k8s/${UUID}=""`;
  expect(display.redactor()(message)).toBe(message);
});

test.for([
  "spec.color: Widget/t8cc7cba0/red",
  "Widget/tbb4a0fb8/stuck (held by the finalizers example.com/hold)",
  `ConfigMap/pr-${HEX}/a, Pod/shop/${UUID}; ClusterRole/system:${HEX}: it is left (Namespace/${HEX}).`,
  ...["HTTPRoute", "GRPCRoute", "CSIDriver", "EC2NodeClass", "VMRule", "Job", "KafkaTopic"].map(
    (kind) => `${kind}/t7a6h8e6s/${HEX}`,
  ),
  `cannot list resource "pods" in the namespace "pr-${HEX}", and namespaces "${HEX}" not found`,
  `kubectl delete pod web-0 --namespace pr-${HEX}`,
  `Widget/t8cc7cba0/red: Invalid value: "«${HEX}»"`,
  `https://example.com/Hooks/«${HEX}»`,
  "cannot use «Xk3dF9aB2cQ4eZ/a1» here",
])("in a message, objects that no document declares keep their names: %j", (text) => {
  expect(starred(redact(plain(text)))).toBe(masked(text));
});

test("a sensitive value is masked in a message although it is an object's name", () => {
  expect(displayOf([], { sensitiveValues: [HEX] }).redactor()(`Pod/shop/${HEX}`)).toBe("Pod/shop/(sensitive)");
});

const PLACES = [
  (value) => ({ env: [{ name: "SETTING", value }] }),
  (value) => ({ args: ["--setting", value] }),
  (value) => ({ args: [`--setting=${value}`] }),
  (value) => ({ annotations: { "example.com/setting": value } }),
  (value) => ({ file: `[main]\nsetting = ${value}\nlevel = info\n` }),
  (value) => ({ file: `level=info\napp.setting=${value}\n` }),
  (value) => ({ file: formatYaml({ main: { setting: value } }) }),
  (value) => ({ file: JSON.stringify({ setting: value, level: "info" }) }),
];

test.for(Object.keys(GENERATORS))("at most 1 in 100 values of %s shows, in whole or in part", (kind) => {
  const shown = Array.from({ length: 1000 }, (_, seed) => seed).filter((seed) => {
    const [value, place] = [GENERATORS[kind](`${kind} ${seed}`, 16 + (seed % 21)), PLACES[seed % PLACES.length]];
    // All that is left must be there without the value too. YAML may add quotes.
    const [left, frame] = [shownOf(place(value)), place("")].map((one) => JSON.stringify(one).replace(/[*']|\\"/g, ""));
    const isSubsequence =
      [...left].reduce((from, letter) => (from < 0 ? from : frame.indexOf(letter, from) + 1 || -1), 0) >= 0;
    return !isSubsequence || redact(`cannot use ${value} here`) !== "cannot use (sensitive) here";
  });
  expect(shown.length).toBeLessThanOrEqual(10);
});

test("at most 1 in 100 strings of real install files is masked, and no image", (t) => {
  t.skip(!existsSync(CORPUS), "../shared/corpus is absent");
  const stringsIn = (value, key = "") =>
    typeof value === "string" ? [[key, value]] : Object.entries(value ?? {}).flatMap(([k, one]) => stringsIn(one, k));
  for (const folder of readdirSync(CORPUS).filter((name) => !["charts", "README.md"].includes(name))) {
    const files = readdirSync(join(CORPUS, folder)).filter((name) => name !== "kustomization.yaml");
    const objects = files
      .flatMap((name) => parseObjects(readFileSync(join(CORPUS, folder, name), "utf8")))
      .map((one) => one.object);
    const display = displayOf(objects);
    const strings = objects.flatMap((one) => stringsIn(JSON.parse(display.show(one))));
    const hidden = strings.filter(([, text]) => text.includes("(sensitive"));
    expect(hidden.length, folder).toBeLessThanOrEqual(strings.length / 100);
    expect(hidden.filter(([key]) => key === "image")).toEqual([]);
  }
});

const LINES = `first "line" <a>\nit's two\nok\n${"and a long one ".repeat(8)}ends`;
const indent = (text) => text.replace(/^/gm, "    ");

test.for([
  ["indent", indent(LINES)],
  ["toYaml", formatYaml(LINES)],
  ["toYaml | quote", JSON.stringify(formatYaml(LINES))],
  ["toYaml | squote", `'${formatYaml({ a: LINES }).replaceAll("'", "''")}'`],
  ["toJson | toJson", JSON.stringify(JSON.stringify(LINES).replace("<", "\\u003c"))],
  ["folded YAML", LINES.replaceAll("\n", "\n\n  ").replaceAll("long ", "long\n  ")],
  ["html", LINES.replace("<", "&lt;").replaceAll('"', "&#34;")],
  ["b64enc", btoa(LINES)],
  ["indent | b64enc", btoa(indent(LINES))],
  ["a range over its lines", LINES.replace("ok\n", "").replace(/^/gm, "- x ")],
])("a sensitive value of several lines is masked after %s", ([, text]) => {
  const rules = { sensitiveValues: [LINES] };
  for (const shown of [shownOf({ text }, rules).text, starred(displayOf([], rules).redactor()(text))]) {
    expect(shown).toMatch(/^[*\s"'|\\nax:-]+$/);
  }
});

test.for([
  [{ password: "swordfish", db: { apiKey: "a1b2", user: "someone" } }, ["a1b2", "swordfish"]],
  [{ env: [{ name: "DB_PASSWORD", value: "swordfish" }], args: ["--token", "marlin-1"] }, ["marlin-1", "swordfish"]],
  [{ config: "a: b\npassword: swordfish\n", pin: { password: 471100 } }, ["471100", "swordfish"]],
  [{ existingSecret: "database", secretKey: "admin-password", secretName: "database", passwordKey: "password" }, []],
  [{ secretKeys: { adminPassword: "postgres-password" }, tokenTTL: "3600s", usePassword: true }, []],
  [{ a: { password: "admin" }, b: { password: "postgres" }, c: { password: "" }, d: { password: null } }, []],
  [{ username: "shopper", password: "shopper", other: { password: "release" } }, []],
])("the secrets in the values %j are %j", ([values, expected]) => {
  expect(secretsInValues(values, ["release"])).toEqual(expected);
});
