import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { documents } from "../support/kubectl.ts";
import { configMap, deployment, namespaceObject, secret, service } from "../support/objects.ts";
import { createWorkspace, REQUIRED_PROVIDERS } from "../support/workspace.ts";

const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs"), { recursive: true }).map((page) => `docs/${page}`)]
  .filter((page) => page.endsWith(".md"))
  .map((page) => ({ page, text: readFileSync(join(ROOT, page), "utf8") }));

// The tutorial's blocks build on each other, so it has a test of its own.
const BLOCKS = PAGES.filter(({ page }) => page !== "docs/guides/tutorial.md").flatMap(({ page, text }) =>
  [...text.matchAll(/^```hcl\n(.*?)^```/gms)].map(({ 1: hcl, index }) => ({
    place: `${page}:${text.slice(0, index).split("\n").length}`,
    hcl,
  })),
);

/** What the pages call app.yaml. */
const appFor = (team) => [deployment("web", {}, {}, { labels: { team } }), service("web")];

/** These need a cloud, a registry or another provider's state, or hold nothing to apply. */
const VALIDATED_ONLY = /^provider "k8s"|oci:\/\/|kubectl_manifest|^terraform \{(?![\s\S]*^resource)/m;

const inNamespace = (kubectl, namespace, ...objects) =>
  kubectl.run(["apply", "-f", "-", "-n", namespace], { input: documents(namespaceObject(namespace), ...objects) });

/** What a block takes for granted. */
const PREPARATIONS = [
  [/^import/m, ({ kubectl, namespace }) => kubectl.apply(...appFor(namespace))],
  [/overlays\/production/, ({ write }) => write("overlays/production/settings.yaml", documents(configMap("settings")))],
  [/"postgres"/, ({ kubectl }) => inNamespace(kubectl, "postgres", secret("credentials", { password: "example" }))],
  [/"postgres"/, ({ kubectl }) => inNamespace(kubectl, "shop")],
  [
    /"ingress-nginx"/,
    async ({ kubectl }) => {
      await inNamespace(kubectl, "ingress-nginx", service("ingress-nginx-controller", { type: "LoadBalancer" }));
      const status = JSON.stringify({ status: { loadBalancer: { ingress: [{ ip: "127.0.0.9" }] } } });
      await kubectl(
        "patch",
        "-n",
        "ingress-nginx",
        "service/ingress-nginx-controller",
        "--subresource=status",
        "-p",
        status,
      );
    },
  ],
];

// Some blocks share a namespace.
describe("HCL in the manual", () => {
  test.for(BLOCKS)("$place", async ({ hcl }, { expect }) => {
    const workspace = await createWorkspace();
    const { terraform, write, namespace } = workspace;
    await write("main.tf", hcl.includes("required_providers") ? hcl : REQUIRED_PROVIDERS + hcl);
    await write("app.yaml", documents(...appFor(namespace)));
    if (VALIDATED_ONLY.test(hcl)) {
      expect((await terraform.run(["validate"])).stdout).toContain("valid");
      return;
    }
    for (const [pattern, prepare] of PREPARATIONS) if (pattern.test(hcl)) await prepare(workspace);
    expect(await terraform.apply()).toContain("Apply complete!");
    await terraform.emptyPlan();
  });
});

test.for(PAGES)("the links in $page lead somewhere", ({ page, text }, { expect }) => {
  const targets = [...text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = targets.filter(([, file, anchor]) => {
    const path = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
    if (!existsSync(path) || anchor === undefined) return !existsSync(path);
    const headings = readFileSync(path, "utf8").match(/(?<=^#+ ).*/gm);
    return !headings.some(
      (heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-") === anchor,
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

// A registry serves these pages and nothing else: no image, and no other file of the repository.
const PUBLISHED = /^docs\/(?:index|(?:guides|resources|data-sources|ephemeral-resources|functions)\/[\w-]+)\.md$/;

test.for(PAGES.filter(({ page }) => !["README.md", "docs/architecture.md"].includes(page)))(
  "$page works in a registry",
  ({ page, text }, { expect }) => {
    const linked = [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, file]) => join(dirname(page), file));
    expect([page, ...linked].filter((path) => !PUBLISHED.test(path))).toEqual([]);
    expect(text).toMatch(/^---\npage_title: ".+"\n/);
  },
);
