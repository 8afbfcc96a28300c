import { test } from "vitest";
import {
  configMap,
  deployment,
  holderMark,
  imageOf,
  LAST_APPLIED,
  object,
  role,
  secret,
  service,
} from "../support/objects.ts";
import { startWebhook } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

test("a new object is stored as kubectl apply stores it", async ({ expect }) => {
  const { configure, resource, terraform, kubectl } = await createWorkspace();
  const objects = [
    configMap("escapes", { text: "<é> & more" }),
    // kubectl drops nulls, even one under a name that the kind does not have.
    { ...configMap("nulls", { kept: "", dropped: null }), resources: null },
    deployment("web"),
    role("reader"),
  ];
  const stored = async () => {
    await kubectl("rollout", "status", "deployment/web");
    const { items } = await kubectl.get("configmaps,deployments,roles", "--show-managed-fields");
    for (const { metadata, status } of items) {
      // What the controller writes holds times, which also order the managers.
      delete status?.conditions;
      metadata.managedFields = metadata.managedFields.filter(({ subresource }) => subresource !== "status");
      for (const field of ["uid", "resourceVersion", "creationTimestamp"]) delete metadata[field];
      for (const entry of metadata.managedFields) delete entry.time;
    }
    return items;
  };
  // A create of several objects would add a write of its own, to confirm.
  await configure((await Promise.all(objects.map((one, index) => resource(`r${index}`, [one])))).join(""));
  await terraform.apply();
  await terraform.emptyPlan();
  const { resources } = await terraform.state();
  const marked = objects.map((one, index) => {
    const annotations = { [holderMark(resources[index].instances[0].attributes.id)]: "" };
    return { ...one, metadata: { ...one.metadata, annotations } };
  });
  const ours = await stored();
  expect(ours.map(({ metadata }) => typeof metadata.annotations[LAST_APPLIED])).toEqual(objects.map(() => "string"));
  await terraform.destroy();
  await kubectl.apply(...marked);
  expect(ours).toEqual(await stored());
});

test("an object grows past the annotation limit and shrinks again, losing the keys that leave", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const steps = [
    { first: "1", stays: "1" },
    { big: "<".repeat(60_000), stays: "2" },
    { last: "1", stays: "3" },
  ];
  const uids = new Set();
  for (const data of steps) {
    await declare([configMap("a", data)]);
    await terraform.apply();
    const live = await kubectl.get("configmap/a");
    expect(live.data).toEqual(data);
    uids.add(live.metadata.uid);
  }
  expect(uids.size).toBe(1);
  await terraform.emptyPlan();
});

test("one port under two protocols, and keys that leave stringData", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const port = (protocol, targetPort) => ({ name: protocol.toLowerCase(), port: 53, protocol, targetPort });
  for (const [ports, values] of [
    [[port("TCP", 53)], { a: "1", b: "2" }],
    [[port("TCP", 53), port("UDP", 53)], { a: "1" }],
    [[port("TCP", 53), port("UDP", 5353)], { a: "1" }],
    [[port("UDP", 5353)], { a: "1" }],
  ]) {
    await declare([service("dns", { ports }), secret("s", values)]);
    await terraform.apply();
    expect((await kubectl.get("service/dns")).spec.ports).toEqual(ports);
    expect(Object.keys((await kubectl.get("secret/s")).data)).toEqual(Object.keys(values));
  }
  await terraform.emptyPlan();
});

test("server_side reports conflicts, force_conflicts takes the fields, and the way back removes keys", async ({
  expect,
}) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const serverSide = 'server_side = true\nfield_manager = "platform"';
  await declare([configMap("a", { key: "ours", leaving: "1" })], serverSide);
  await terraform.apply();
  const { metadata } = await kubectl.get("configmap/a", "--show-managed-fields");
  expect(metadata.managedFields).toMatchObject([{ manager: "platform", operation: "Apply" }]);
  expect(metadata.annotations[LAST_APPLIED]).toBeUndefined();

  await kubectl.patch("configmap/a", { data: { key: "theirs" } });
  expect(await terraform.failedPlan()).toMatch(/conflict with "kubectl-patch".*force_conflicts = true/);
  await declare([configMap("a", { key: "ours", leaving: "1" })], `${serverSide}\nforce_conflicts = true`);
  expect(await terraform.apply()).toMatch(/theirs -> ours/);
  await declare([configMap("a", { key: "ours" })]);
  await terraform.apply();
  expect((await kubectl.get("configmap/a")).data).toEqual({ key: "ours" });
});

test("a mutating webhook causes no standing diff, and is waited for while it is down", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { configure, resource, terraform, kubectl, namespace } = workspace;
  let calls = 0;
  const clientConfig = await startWebhook(context, workspace, (admitted) => {
    if (++calls < 4) return undefined;
    const { containers } = admitted.spec.template.spec;
    const mirrored = containers.map((container) => ({
      ...container,
      image: container.image.replace(/^(?!mirror)/, "mirror/"),
    }));
    if (mirrored.length === 1) mirrored.push({ name: "sidecar", image: "mirror/sidecar" });
    return [{ op: "replace", path: "/spec/template/spec/containers", value: mirrored }];
  });
  const webhook = object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", namespace, {
    webhooks: [
      {
        name: "mirror.example.com",
        clientConfig,
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
        rules: [
          { apiGroups: ["apps"], apiVersions: ["v1"], operations: ["CREATE", "UPDATE"], resources: ["deployments"] },
        ],
      },
    ],
  });
  const guard = await resource("guard", [webhook]);
  await configure(guard);
  await terraform.apply();
  await until(
    async () =>
      (await kubectl.run(["create", "deployment", "probe", "--image=x", "--dry-run=server"], { reject: false })).failed,
  );
  await configure(
    guard + (await resource("test", [deployment("web", {}, { replicas: 1 })], "depends_on = [k8s_manifest.guard]")),
  );
  await terraform.apply();
  expect(imageOf(await kubectl.get("deployment/web"))).toBe("mirror/web:1");
  await kubectl("set", "env", "deployment/web", "ADDED=1");
  await terraform.emptyPlan();

  await kubectl("scale", "deployment/web", "--replicas=4");
  const plan = await terraform.changedPlan();
  expect(plan).toMatch(/replicas: 4 -> 1/);
  expect(plan).not.toMatch(/mirror\/|sidecar/);
  await terraform.destroy();
});
