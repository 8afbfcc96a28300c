import { existsSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { Gateway } from "../../../provider/kubectl/gateway.ts";

test("the gateway answers only whoever can read a pass's kubeconfig, and only while the pass lasts", async () => {
  const gateway = new Gateway();
  const passes = await Promise.all(["one", "two"].map((body) => gateway.admit(async () => ({ status: 200, body }))));
  const [one, two] = passes.map(
    ({ env }) => new URL(JSON.parse(readFileSync(env.KUBECONFIG)).clusters[0].cluster.server),
  );
  const ask = async (password) => {
    const headers = password === undefined ? {} : { authorization: `Basic ${btoa(`${one.username}:${password}`)}` };
    const response = await fetch(one.origin, { headers });
    return response.ok ? response.text() : response.status;
  };
  expect(one.hostname).toBe("127.0.0.1");
  expect([passes[0].folder, passes[0].env.KUBECONFIG].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
  expect(await Promise.all([one.password, two.password, "wrong", "", undefined].map(ask))).toEqual([
    "one",
    "two",
    401,
    401,
    401,
  ]);

  passes[0].revoke();
  expect(await Promise.all([one.password, two.password].map(ask))).toEqual([401, "two"]);
  expect(existsSync(passes[0].folder)).toBe(false);
  passes[1].revoke();
});
