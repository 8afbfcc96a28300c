import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { addressOf } from "../../../provider/helm/address.ts";
import { Helm } from "../../../provider/helm/program.ts";
import { pullChart } from "../../../provider/helm/pull.ts";
import {
  chartFiles,
  createHelmShim,
  HELMS,
  LOGIN,
  startChartRegistry,
  startChartRepository,
} from "../../support/charts.ts";
import { createFolder } from "../../support/folder.ts";

let home;
beforeEach(async () => {
  home = await createFolder();
  vi.stubEnv("HOME", home);
  vi.stubEnv("KUBECONFIG", join(home, "none"));
  for (const kind of ["CACHE", "CONFIG", "DATA"]) vi.stubEnv(`XDG_${kind}_HOME`, join(home, kind));
  return () => vi.unstubAllEnvs();
});

async function write(name, text, mode) {
  await mkdir(dirname(join(home, name)), { recursive: true });
  await writeFile(join(home, name), text, { mode });
  return join(home, name);
}

describe.for(HELMS)("%s", ([, program]) => {
  async function setUp(context, start) {
    const repository = await start(context);
    for (const version of ["1.0.0", "1.2.0", "2.0.0", "3.0.0-rc.1"]) {
      await repository.publish(version, chartFiles({}, {}, version));
    }
    const shim = await createHelmShim(write, program);
    const helm = new Helm(shim.path, new AbortController().signal);
    const pull = async (version, login = LOGIN, source = addressOf("shop", repository.url)) =>
      (await pullChart(helm, { source, version, login: login ?? undefined })).version;
    return { repository, shim, pull };
  }

  test.for([
    ["an HTTP repository", startChartRepository],
    ["an OCI registry", startChartRegistry],
  ])("pulls from %s with a password, once for each version", async ([, start], context) => {
    const { repository, shim, pull } = await setUp(context, start);
    await expect(pull("1.0.0", { ...LOGIN, password: "wrong" })).rejects.toThrow(
      /Cannot fetch the chart .*(401|nauthorized)/s,
    );
    await expect(pull("9.0.0")).rejects.toThrow(/Cannot fetch the chart .*9\.0\.0/s);
    const versions = await Promise.all([pull("1.0.0"), pull("1.0.0"), pull("^1.0"), pull(null)]);
    expect(versions).toEqual(["1.0.0", "1.0.0", "1.2.0", "2.0.0"]);
    expect((await shim.calls()).join()).not.toContain("pa55");

    repository.served.length = 0;
    expect([await pull("1.0.0"), await pull("1.2.0")]).toEqual(["1.0.0", "1.2.0"]);
    expect(repository.served).toEqual([]);

    const cache = join(home, "CACHE/terraform-provider-k8s/charts");
    for (const name of await readdir(cache)) await writeFile(join(cache, name), "damaged");
    expect(await pull("1.0.0")).toBe("1.0.0");
  });

  test("pulls a URL with a password, and uses Helm's own repositories", async (context) => {
    const { repository, pull } = await setUp(context, startChartRepository);
    expect(await pull(null, LOGIN, addressOf(`${repository.url}/shop-1.2.0.tgz`, null))).toBe("1.2.0");
    await expect(pull(null, null, addressOf("mine/shop", null))).rejects.toThrow("no repository called mine");

    const add = ["repo", "add", "mine", repository.url, "--username", LOGIN.username, "--password-stdin"];
    await execa(program, add, { input: LOGIN.password });
    expect(await pull("1.0.0", null)).toBe("1.0.0");
    expect(await pull(null, null, addressOf("mine/shop", null))).toBe("2.0.0");
  });
});

test.for([
  ["echo v3.13.3+gc8b9489", "Helm 3.13 is not supported"],
  ["echo 'Client: v2.17.0+ga690bad'", "Helm 2.17 is not supported"],
  ["echo broken >&2; exit 1", "does not tell its version: broken"],
])("refuses a helm that answers %s", async ([script, message]) => {
  const helm = new Helm(await write("helm", `#!/bin/sh\n${script}\n`, 0o755), new AbortController().signal);
  await expect(helm.run("It failed", ["template"])).rejects.toThrow(message);
});

test("says how to get a helm that is missing", async () => {
  const helm = new Helm(join(home, "absent"), new AbortController().signal);
  await expect(helm.supportedVersion()).rejects.toThrow(/Cannot start helm.*was not found.*helm_path/);
});

test.for([
  ["oci://example.com/charts/shop", null, { type: "oci", url: "oci://example.com/charts/shop" }],
  ["shop", "oci://example.com/charts/", { type: "oci", url: "oci://example.com/charts/shop" }],
  ["shop", "https://me:secret@example.com", { type: "repository", label: "https://example.com/shop" }],
  ["https://example.com/a.tgz?token=1", "https://other", { type: "url", label: "https://example.com/a.tgz" }],
  ["shop", "mine", { type: "alias", alias: "mine", name: "shop" }],
  ["chart", "examples/helm", { type: "local", path: "examples/helm/chart" }],
])("reads chart %s and repository %s", ([chart, repository, source]) => {
  expect(addressOf(chart, repository)).toMatchObject(source);
});
