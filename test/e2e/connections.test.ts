import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join, relative } from "node:path";
import { test } from "vitest";
import { kubeconfigText } from "../../scripts/control-plane.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, object, role, secret } from "../support/objects.ts";
import { writePlugin } from "../support/plugin.ts";
import { startGateway } from "../support/servers.ts";
import { createWorkspace } from "../support/workspace.ts";

const inline = (cluster) => `host = "${cluster.server}"\ncluster_ca_certificate = file("${cluster.caFile}")`;

/** A token with only these rights, in the workspace's namespace. */
async function limitedToken({ kubectl }, name, resources, verbs) {
  const binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", name, {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name },
    subjects: [{ kind: "ServiceAccount", name }],
  });
  await kubectl.create(
    object("v1", "ServiceAccount", name),
    role(name, [{ apiGroups: [""], resources, verbs }]),
    binding,
  );
  return kubectl("create", "token", name);
}

test("each way to name a cluster works, and none reads the ambient kubeconfig", async (context) => {
  const workspace = await createWorkspace();
  const { configure, resource, terraform, kubectl, cluster, namespace, write, env } = workspace;
  const config = JSON.parse(await readFile(workspace.kubeconfig, "utf8"));
  const own = await write("own", JSON.stringify(config));
  const noContext = await write("no-context", JSON.stringify({ ...config, "current-context": "" }));
  const noUser = await write(
    "no-user",
    JSON.stringify({ ...config, users: [{ name: "local", user: { token: "wrong" } }] }),
  );
  const ambient = await startGateway(context, workspace);
  await writePlugin(workspace, 'token="$1$SECOND_HALF"');

  // Each path is relative to its kubeconfig, which is not in the working directory.
  const plugin = { apiVersion: "client.authentication.k8s.io/v1beta1", command: "../plugin.sh", args: [cluster.token] };
  await write("nested/ca.crt", await readFile(cluster.caFile));
  await write("nested/token", cluster.token);
  const nested = (name, trust, user) =>
    write(`nested/${name}`, kubeconfigText({ server: cluster.server, ...trust }, user));
  const besideIt = { "certificate-authority": "ca.crt" };
  const relativePlugin = await nested("plugin", besideIt, { exec: plugin });
  const relativeToken = await nested("token-file", besideIt, { tokenFile: "token" });
  const unverified = await nested("unverified", { "insecure-skip-tls-verify": true }, { token: cluster.token });
  const fromHere = await nested(
    "from-here",
    { "certificate-authority": "nested/ca.crt" },
    { exec: { ...plugin, command: "./plugin.sh" } },
  );

  let tunnels = 0;
  const proxy = createServer().listen(0, "127.0.0.1");
  proxy.on("connect", (_request, socket) => {
    tunnels++;
    const upstream = connect(new URL(cluster.server).port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket
      .on("error", () => {})
      .pipe(upstream.on("error", () => {}))
      .pipe(socket);
  });
  await once(proxy, "listening");
  context.onTestFinished(() => proxy.close());

  const token = `token = "${cluster.token}"`;
  const blocks = {
    home: `kubeconfig = "~/${relative(env.HOME, own)}"`,
    context: `config_path = "${noContext}"\nconfig_context = "local"`,
    content: `kubeconfig_content = file("${noContext}")\nkubeconfig_context = "local"`,
    overlay: `kubeconfig = "${noUser}"\n${token}`,
    paths: `config_paths = ["", "${noContext}", "absent", "${own}"]`,
    joined: `kubeconfig = ":${own}:"`,
    relative: `kubeconfig = "${relativePlugin}"\ntls_server_name = "kubernetes.default"`,
    tokenfile: `kubeconfig = "${relativeToken}"\ninsecure = true`,
    verified: `kubeconfig = "${unverified}"\ncluster_ca_certificate = file("${cluster.caFile}")`,
    moved: `kubeconfig_content = file("${fromHere}")`,
    named: `${inline(cluster)}\n${token}\ntls_server_name = "kubernetes.default"`,
    insecure: `host = "${cluster.server.replace("https://", "")}"\ninsecure = true\n${token}`,
    proxied: `${inline(cluster)}\n${token}\nproxy_url = "http://127.0.0.1:${proxy.address().port}"`,
    plugin: `${inline(cluster)}\nexec {\ncommand = "./plugin.sh"\nargs = ["${cluster.token.slice(0, 9)}"]\nenv = { SECOND_HALF = "${cluster.token.slice(9)}" }\n}`,
  };
  const parts = Object.entries(blocks).map(async ([alias, block]) => {
    const hcl = await resource(alias, [configMap(alias)], `provider = k8s.${alias}\nnamespace = "${namespace}"`);
    return `provider "k8s" {\nalias = "${alias}"\n${block}\n}\n${hcl}`;
  });
  await configure((await Promise.all(parts)).join(""));
  await terraform.apply();
  context.expect(await kubectl.names("configmaps")).toEqual(
    Object.keys(blocks)
      .sort()
      .map((name) => `configmap/${name}`),
  );
  context.expect(tunnels).toBeGreaterThan(0);
  context.expect(ambient.requests).toEqual([]);
});

test("KUBE_* variables fill an empty block, and bad settings never fall back", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, cluster, namespace } = workspace;
  const ambient = await startGateway(context, workspace);
  const plan = async (block, env, exitCode) => {
    await declare([configMap("a")], `namespace = "${namespace}"`, `provider "k8s" {\n${block}\n}`);
    return (await terraform.run(["plan"], [exitCode], { env })).all.replace(/\s+/g, " ");
  };
  const ca = await readFile(cluster.caFile, "utf8");
  await plan("", { KUBE_HOST: cluster.server, KUBE_TOKEN: cluster.token, KUBE_CLUSTER_CA_CERT_DATA: ca }, 0);
  expect(await plan("", { KUBE_CONFIG_PATH: cluster.kubeconfig, KUBE_CTX: "typo" }, 1)).toContain("typo");
  expect(await plan("", { KUBE_HOST: "" }, 1)).toContain("KUBE_HOST is empty");
  expect(await plan('host = ""', {}, 1)).toContain("host is empty");
  expect(await plan(`${inline(cluster)}\ntoken = ""`, {}, 1)).toContain("no credentials");
  expect(await plan('token = ""', {}, 1)).toContain("names no cluster");
  expect(await plan(`${inline(cluster)}\ntoken = "x"\ntls_server_name = "wrong.example"`, {}, 1)).toContain("x509");
  expect(await plan('kubectl_path = "/no/kubectl"', {}, 1)).toContain('"/no/kubectl" was not found. Install kubectl');
  expect(ambient.requests).toEqual([]);
});

test("HashiCorp's arguments combine with its variables, and a variable that is ignored is named", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { configure, resource, terraform, kubectl, cluster, namespace, write } = workspace;
  const config = JSON.parse(await readFile(workspace.kubeconfig, "utf8"));
  const ambient = await startGateway(context, workspace);
  const [elsewhere] = JSON.parse(await readFile(workspace.kubeconfig, "utf8")).clusters;
  const several = await write(
    "several",
    JSON.stringify({
      ...config,
      clusters: [...config.clusters, { ...elsewhere, name: "elsewhere" }],
      contexts: [
        ...config.contexts,
        { name: "elsewhere", context: { cluster: "elsewhere", user: "local", namespace } },
      ],
      "current-context": "elsewhere",
    }),
  );
  const apply = async (blocks, env) => {
    const parts = Object.entries(blocks).map(async ([alias, block]) => {
      const hcl = await resource(alias, [configMap(alias)], `provider = k8s.${alias}`);
      return `provider "k8s" {\nalias = "${alias}"\n${block}\n}\n${hcl}`;
    });
    await configure((await Promise.all(parts)).join(""));
    return (await terraform.run(["apply", "-auto-approve"], [0], { env })).all;
  };
  const blocks = { context: 'config_context = "local"', path: `config_path = "${several}"` };
  expect(await apply(blocks, { KUBE_CONFIG_PATH: several, KUBE_CTX: "local" })).not.toContain("Warning");
  // The choice of a cluster holds beside a token too.
  const env = { KUBE_CONFIG_PATH: several, KUBE_CTX_CLUSTER: "local", KUBE_TOKEN: cluster.token };
  const output = await apply({ context: blocks.context, path: "", variables: "" }, env);
  expect(output).toContain("Warning: KUBE_CTX_CLUSTER, KUBE_TOKEN are set, but ignored");
  expect(output).not.toContain(cluster.token);
  expect(await kubectl.names("configmaps")).toEqual(["configmap/context", "configmap/path", "configmap/variables"]);
  expect(ambient.requests).toEqual([]);
});

test("a token beside a kubeconfig keeps its impersonation", async ({ expect }) => {
  const { declare, terraform, kubectl, cluster, namespace, write } = await createWorkspace();
  const server = { server: cluster.server, "certificate-authority": cluster.caFile };
  const limited = await write("limited", kubeconfigText(server, { token: "old", as: "visitor" }, namespace));
  await declare([configMap("a")], "", `provider "k8s" {\nkubeconfig = "${limited}"\ntoken = "${cluster.token}"\n}`);
  expect(await terraform.failedApply()).toContain('User "visitor" cannot');
  expect(await kubectl.names("configmaps")).toEqual([]);
});

test("of a kuberc, only the policy for credential plugins reaches kubectl", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, dir, write } = workspace;
  const policy = { apiVersion: "kubectl.config.k8s.io/v1beta1", kind: "Preference", credentialPluginPolicy: "DenyAll" };
  const defaults = [{ command: "proxy", options: [{ name: "reject-methods", default: "POST" }] }];
  const env = { KUBERC: await write("kuberc", JSON.stringify({ ...policy, defaults })) };
  const apply = async (shim, names) => {
    await declare(
      names.map((name) => configMap(name)),
      "",
      shim.providerBlock,
    );
    await terraform.run(["apply", "-auto-approve"], [0], { env });
    expect(await kubectl.names("configmaps")).toHaveLength(names.length);
    return (await shim.calls()).filter((call) => !/^(?:config|version)/.test(call));
  };
  const claim = (version) => `[ "$1" = version ] && echo '{"clientVersion":{"gitVersion":"${version}"}}' && exit`;
  expect((await apply(await createShim(workspace, claim("v1.34.0")), ["a"])).join()).not.toContain("--kuberc");

  // The pinned kubectl is too old for a policy, so this one only keeps the file that it is given.
  const keep = `for a; do shift; case $a in --kuberc=*) cp "\${a#*=}" ${dir}/given;; *) set -- "$@" "$a";; esac; done`;
  const calls = await apply(await createShim(workspace, `${claim("v1.35.0")}\n${keep}\nexport KUBERC=off`), ["a", "b"]);
  // The others reach only the gateway, and so run no plugin.
  expect(calls.filter((call) => !/--kuberc=|--kubeconfig=\S+-gateway\//.test(call))).toEqual([]);
  expect(JSON.parse((await readFile(join(dir, "given"), "utf8")).replace("---", ""))).toEqual(policy);
});

test("no configuration at all is an error, and so is an old kubectl", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform } = workspace;
  // Only commands that dial nothing get through, so even a fault here cannot reach kubectl's default address.
  const offline = await createShim(workspace, 'case "$1" in config|version) ;; *) exit 1;; esac');
  await declare([configMap("a")], "", offline.providerBlock);
  const { all } = await terraform.run(["plan"], [1], { env: { KUBECONFIG: await workspace.write("empty", "") } });
  expect(all.match(/Error: .*/g)).toEqual(["Error: No cluster is configured"]);

  await createShim(workspace, `[ "$1" = version ] && echo '{"clientVersion":{"gitVersion":"v1.21.2"}}' && exit`);
  expect(await terraform.failedPlan()).toMatch(/kubectl v1.21.2 is too old.*Install kubectl 1.29 or later/);
});

test("a cluster that the same apply creates needs no -target", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, cluster, namespace } = workspace;
  const ambient = await startGateway(context, workspace);
  const withCluster = (generation) =>
    declare(
      [configMap("a")],
      `namespace = "${namespace}"`,
      `
      resource "terraform_data" "cluster" {
        input            = "${cluster.server}"
        triggers_replace = ${generation}
      }
      provider "k8s" {
        host     = terraform_data.cluster.output
        token    = "${cluster.token}"
        insecure = true
      }`,
    );
  await withCluster(1);
  await terraform.apply();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
  await withCluster(2);
  expect(await terraform.apply()).toMatch(/Warning: ConfigMap\/\w+\/a was not refreshed/);
  expect((await terraform.attributes()).inventory).toHaveLength(1);
  expect(ambient.requests).toEqual([]);
});

test("a kubeconfig file that the same apply writes", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await declare(
    [configMap("a")],
    "depends_on = [terraform_data.cluster]",
    `
    provider "k8s" { kubeconfig = "later" }
    resource "terraform_data" "cluster" {
      provisioner "local-exec" { command = "cp kubeconfig later" }
    }`,
  );
  expect(await terraform.apply()).toContain("The kubeconfig does not exist yet");
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
});

test("four verbs on one kind are enough, and read-only credentials see drift", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, cluster, namespace, write } = workspace;
  const writer = await limitedToken(
    workspace,
    "writer",
    ["configmaps", "secrets"],
    ["get", "create", "patch", "delete"],
  );
  const reader = await limitedToken(workspace, "reader", ["configmaps"], ["get"]);
  const logIn = (token) =>
    write(
      "kubeconfig",
      kubeconfigText({ server: cluster.server, "certificate-authority": cluster.caFile }, { token }, namespace),
    );
  const objects = (value) => [
    ...Array.from({ length: 15 }, (_, i) => configMap(`c${i}`, { value })),
    secret("s", { a: "b" }),
  ];
  await logIn(writer);
  await declare(objects("1"), "wait = true");
  await terraform.apply();

  await logIn(reader);
  await kubectl.patch("configmap/c3", { data: { value: "edited" } });
  const plan = await terraform.changedPlan();
  expect(plan).toMatch(/drift: data\.value: edited -> \\"1\\"/);
  expect(plan).toMatch(/Warning: Secret\/\w+\/s may not be read/);

  await logIn(writer);
  await declare(objects("2"), "wait = true");
  await terraform.apply();
  await terraform.destroy();
  expect(await kubectl.names("configmaps,secrets")).toEqual([]);
});

test("an exec plugin runs once in a process, and again for a token that has expired", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, cluster, namespace, dir } = workspace;
  const runs = await writePlugin(
    workspace,
    `token=${cluster.token}\ncase $(wc -l < ${dir}/runs) in 1|3) token=expired;; esac`,
  );
  const objects = Array.from({ length: 60 }, (_, index) => configMap(`c${index}`));
  await declare(
    objects,
    `namespace = "${namespace}"`,
    `provider "k8s" {\n${inline(cluster)}\nexec { command = "./plugin.sh" }\n}`,
  );
  await terraform.apply();
  expect(await kubectl.names("configmaps")).toHaveLength(60);
  // The plan and the apply each start with an expired one.
  expect(await runs()).toBe(4);
});
