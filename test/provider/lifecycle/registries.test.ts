import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { registriesIn } from "../../../provider/lifecycle/registries.ts";
import { credentialsFor, registryFlags } from "../../../provider/system/registries.ts";
import { createFolder } from "../../support/folder.ts";

const URLS = [
  "oci://a.example/team",
  "oci://a.example/team/shop/",
  "https://b.example/team",
  "https://c.example",
  "docker.io",
  "oci://d.example:5000",
];

test.for([
  ["oci://a.example/team/web", URLS[0]],
  ["oci://a.example/team/shop:1.0.0", URLS[1]],
  ["oci://A.example/other", URLS[0]],
  ["https://a.example/team", undefined],
  ["https://b.example/team/charts?token=1", URLS[2]],
  ["https://b.example/teammate", undefined],
  ["http://b.example/team", undefined],
  ["https://b.example.org/team", undefined],
  ["oci://c.example/shop", URLS[3]],
  ["oci://registry-1.docker.io/library/shop", URLS[4]],
  ["oci://d.example/shop", undefined],
])("%s gets the login of %s", ([address, url]) => {
  const registries = registriesIn(URLS.map((url) => ({ url, username: url })));
  expect(credentialsFor(address, registries).login?.username).toBe(url);
});

test.for([
  ["docker.io", "https://index.docker.io/v1/"],
  ["registry-1.docker.io", "https://index.docker.io/v1/"],
  ["a.example:5000", "a.example:5000"],
])("the login for %s is stored under %s", async ([host, key]) => {
  const file = join(await createFolder(), "config.json");
  const flags = await registryFlags(`oci://${host}/shop`, { login: { username: "a", password: "b" } }, file);
  expect(flags).toEqual([`registry-config=${file}`]);
  expect(JSON.parse(await readFile(file, "utf8"))).toEqual({ auths: { [key]: { auth: btoa("a:b") } } });
});

test.for([
  [{ url: "ftp://me:hunter2@a.example" }, "registries[0]: invalid url"],
  [{ url: "" }, "registries[0]: invalid url"],
  [{ url: "a.example", cert_file: "a.crt" }, "Set both cert_file and key_file"],
])("refuses the entry %j", ([entry, message]) => {
  expect(() => registriesIn([entry])).toThrow(message);
  expect(() => registriesIn([entry])).not.toThrow("hunter2");
});
