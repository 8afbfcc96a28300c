import { expect, test } from "vitest";
import { overlay, select } from "../../../provider/kubectl/kubeconfig.ts";

const base64 = (text) => Buffer.from(text).toString("base64");
const acting = { as: "bob", "as-uid": "1", "as-groups": ["g"], "as-user-extra": { a: ["b"] } };
const config = {
  "current-context": "one",
  contexts: [
    { name: "one", context: { cluster: "a", user: "a", namespace: "shop" } },
    { name: "no user", context: { cluster: "a", user: "absent" } },
  ],
  clusters: [
    { name: "a", cluster: { server: "https://a", "certificate-authority": "/ca" } },
    { name: "b", cluster: { server: "https://b", "insecure-skip-tls-verify": true } },
  ],
  users: [{ name: "a", user: { ...acting, "client-certificate": "/crt", "client-key": "/key" } }],
};

test.each([
  [{ token: "t\n" }, undefined, { ...acting, token: "t" }],
  [{ context: "no user", token: "t" }, undefined, { token: "t" }],
  [{ clientKey: "k" }, undefined, { ...acting, "client-certificate": "/crt", "client-key-data": base64("k") }],
  [{ clientCertificate: "c" }, undefined, { ...acting, "client-key": "/key", "client-certificate-data": base64("c") }],
  [{ insecure: true }, { server: "https://a", "insecure-skip-tls-verify": true }, undefined],
  [{ proxyUrl: "http://p" }, { ...config.clusters[0].cluster, "proxy-url": "http://p" }, undefined],
  [
    { contextCluster: "b", clusterCaCertificate: "c" },
    { server: "https://b", "certificate-authority-data": base64("c") },
    undefined,
  ],
])("%j over a kubeconfig", (settings, cluster, user) => {
  const { clusters, users } = overlay(settings, select(config, settings));
  expect([clusters[0]?.cluster, users[0]?.user]).toEqual([cluster, user]);
});

test("what the settings leave alone is only named", () => {
  const { contexts } = overlay({}, select(config, { contextCluster: "b" }));
  expect(contexts[0].context).toEqual({ cluster: "b", user: "a", namespace: "shop" });
});

test.each([
  [{ context: "typo" }, 'no context "typo". It has "one", "no user".'],
  [{ contextCluster: "typo" }, 'no cluster "typo"'],
  [{ contextUser: "typo", token: "t" }, 'no user "typo"'],
  [{ context: "no user" }, 'no user "absent"'],
])("%j names what is missing", (settings, message) => {
  expect(() => select(config, settings)).toThrow(message);
});
