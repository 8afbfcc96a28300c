import { appendFile, readdir } from "node:fs/promises";
import { join } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { addressOf, checkVersion } from "../../../provider/helm/address.ts";
import { ASSUMED_CAPABILITIES } from "../../../provider/helm/capabilities.ts";
import { digestOfLocalChart, loadLocalChart } from "../../../provider/helm/local.ts";
import { Helm } from "../../../provider/helm/program.ts";
import { pullChart } from "../../../provider/helm/pull.ts";
import { Renderer } from "../../../provider/helm/render.ts";
import { readValues } from "../../../provider/helm/values.ts";
import { verifyArchive } from "../../../provider/helm/verify.ts";
import {
  chartFiles,
  configMapTemplate,
  createCertificates,
  createSigner,
  HELMS,
  LOGIN,
  startChartRegistry,
  startChartRepository,
} from "../../support/charts.ts";
import { createFolder, writeFiles } from "../../support/folder.ts";

async function useNewHome() {
  const home = await createFolder();
  vi.stubEnv("HOME", home);
  for (const kind of ["CACHE", "CONFIG", "DATA"]) vi.stubEnv(`XDG_${kind}_HOME`, join(home, kind));
}
beforeEach(async () => {
  await useNewHome();
  return () => vi.unstubAllEnvs();
});

const KINDS = [
  ["an HTTP repository", startChartRepository],
  ["an OCI registry", startChartRegistry],
];
const saying = (word, version = "1.0.0") => chartFiles({}, { word }, version);
const [helm4, helm3] = HELMS.map(([, program]) => new Helm(program, new AbortController().signal));

async function wordOf(helm, url, options = {}) {
  const download = { source: addressOf("shop", url), version: "1.0.0", login: LOGIN, ...options };
  return String((await pullChart(helm, download)).files.get("word"));
}

describe.for([
  ["Helm 4", helm4],
  ["Helm 3", helm3],
])("%s", ([, helm]) => {
  test.for(KINDS)("reaches %s with a private CA and a client certificate", async ([, start], context) => {
    context.skip(helm === helm3 && start === startChartRegistry, "Helm 3.14 never uses TLS for a registry on loopback");
    const certificates = await createCertificates();
    const { caFile, client } = certificates;
    const { url, publish } = await start(context, certificates);
    await publish("1.0.0", saying("hello"));
    const pull = (entry, login) => wordOf(helm, url, { login, registries: [{ url: new URL(url), ...entry }] });
    await expect(pull({ login: LOGIN, ...client })).rejects.toThrow(/unknown authority/);
    await expect(pull({ login: LOGIN, caFile })).rejects.toThrow(/Cannot fetch the chart/);
    await expect(pull({ caFile, ...client })).rejects.toThrow(/401|nauthorized|credential/);
    expect(await pull({ login: LOGIN, caFile, ...client })).toBe("hello");
    await useNewHome();
    expect(await pull({ login: { ...LOGIN, password: "wrong" }, caFile, ...client }, LOGIN)).toBe("hello");
  });

  test.for(KINDS)("verifies what comes from %s, even if it is cached", async ([, start], context) => {
    const [signer, stranger, { url, publish }] = await Promise.all([createSigner(), createSigner(), start(context)]);
    await publish("1.0.0", saying("signed"), signer);
    await publish("2.0.0", saying("unsigned", "2.0.0"));
    const pull = (version, { keyring }) => wordOf(helm, url, { version, verification: { keyring } });
    expect(await pull("1.0.0", signer)).toBe("signed");
    await expect(pull("1.0.0", stranger)).rejects.toThrow(/cannot be verified.*unknown entity/);
    expect(await wordOf(helm, url, { version: "2.0.0" })).toBe("unsigned");
    await expect(pull("2.0.0", signer)).rejects.toThrow(/cannot be verified: It has no provenance file/);
    await publish("1.0.0", saying("swapped"));
    await expect(pull("1.0.0", signer)).rejects.toThrow(/cannot be verified.*sum does not match/);
  });

  test("verifies a local archive, and no folder", async () => {
    const signer = await createSigner();
    const verify = (path) => verifyArchive(helm, path, "shop", signer);
    const path = await signer.sign(saying("signed"));
    await verify(path);
    await appendFile(path, "\0");
    await expect(verify(path)).rejects.toThrow("sum does not match");
    await expect(verify(await createFolder(saying("")))).rejects.toThrow("cannot be verified");
  });

  test.for(KINDS)("sees a version that was overwritten in %s, when asked to", async ([, start], context) => {
    const { url, publish, served, stop } = await start(context);
    const fresh = () => wordOf(helm, url, { fresh: true });
    await publish("1.0.0", saying("first"));
    expect(await fresh()).toBe("first");
    await publish("1.0.0", saying("second"));
    expect([await wordOf(helm, url), await fresh(), await wordOf(helm, url)]).toEqual(["first", "second", "second"]);
    served.length = 0;
    await fresh();
    expect(served.filter((path) => path.endsWith(".tgz"))).toEqual([]);
    stop();
    expect(await fresh()).toBe("second");
  });

  test("adds the dependencies that a folder lacks, and leaves the folder alone", async (context) => {
    const [repository, registry] = [await startChartRepository(context), await startChartRegistry(context)];
    const named = (version) =>
      chartFiles({ "a.yaml": configMapTemplate("{{ .Chart.Name }}", { is: ".Chart.Version" }) }, {}, version);
    for (const version of ["1.0.0", "1.1.0"]) await repository.publish(version, named(version));
    await registry.publish("2.0.0", named("2.0.0"));
    const dependencies = [
      { name: "shop", alias: "locked", version: "^1 || ^7", repository: repository.url },
      { name: "shop", alias: "pushed", version: "2.0.0", repository: registry.url },
      { name: "near", version: "3.0.0", repository: "file://../near" },
    ];
    const lock = (...versions) => ({ dependencies: versions.map((version) => ({ name: "shop", version })) });
    const near = { apiVersion: "v2", name: "near", version: "3.0.0" };
    const dir = await createFolder({
      "outer/Chart.yaml": { apiVersion: "v2", name: "outer", version: "1.0.0", dependencies },
      "outer/Chart.lock": lock("1.0.0", "2.0.0"),
      "near/Chart.yaml": near,
      "near/templates/a.yaml": named("")["templates/a.yaml"],
    });
    const registries = [repository, registry].map(({ url }) => ({ url: new URL(url), login: LOGIN }));
    const outer = join(dir, "outer");
    const load = () => loadLocalChart(outer, (source, version) => pullChart(helm, { source, version, registries }));
    const release = { name: "a", namespace: "a", revision: 1, values: readValues([], []) };
    const { objects } = await new Renderer(helm, await load(), release).offline(ASSUMED_CAPABILITIES, false);
    expect(objects.map(({ metadata, data }) => `${metadata.name} ${data.is}`)).toEqual([
      "locked 1.0.0",
      "near 3.0.0",
      "pushed 2.0.0",
    ]);
    expect(await readdir(outer)).toEqual(["Chart.lock", "Chart.yaml"]);

    const digest = digestOfLocalChart(outer);
    await writeFiles(dir, { "near/values.yaml": "a: 1" });
    expect(digestOfLocalChart(outer)).not.toBe(digest);
    await writeFiles(dir, { "outer/Chart.lock": lock("1.0.0", "1.9.0") });
    await expect(load()).rejects.toThrow("Chart.lock is out of date");
    await writeFiles(dir, {
      "outer/Chart.lock": lock("1.0.0", "2.0.0"),
      "near/Chart.yaml": { ...near, dependencies: [{ name: "outer", repository: "file://../outer" }] },
    });
    expect(() => digestOfLocalChart(outer)).toThrow("depends on itself");
  });
});

test("a digest holds after its tag has been pushed again", async (context) => {
  const [signer, { url, publish }] = await Promise.all([createSigner(), startChartRegistry(context)]);
  const digest = await publish("1.0.0", saying("first"), signer);
  await publish("1.0.0", saying("second"));
  const pull = (helm, suffix, more) => wordOf(helm, url, { source: addressOf(`${url}/shop${suffix}`, null), ...more });
  await expect(pull(helm3, `@${digest}`)).rejects.toThrow("needs Helm 3.17");
  expect(await pull(helm4, ":1.0.0")).toBe("second");
  expect([await pull(helm4, `@${digest}`), await pull(helm4, `:1.0.0@${digest}`)]).toEqual(["first", "first"]);
  expect(await pull(helm4, `@${digest}`, { verification: signer })).toBe("first");
  expect(() => checkVersion({ version: "1.0.0" }, "1.1.0", `${url}/shop@${digest}`)).toThrow("is not version 1.1.0");
});
