import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, test, vi } from "vitest";
import { parseObjects } from "../../provider/kube/parse/objects.ts";
import { startControlPlane } from "../../scripts/control-plane.ts";
import { ROOT } from "../../scripts/paths.ts";
import { createExample } from "../support/examples.ts";
import { createValidator, typeErrors } from "../support/typed.ts";

const CORPUS = join(ROOT, "../shared/corpus");
const HAS_CORPUS = existsSync(CORPUS);

const objectsIn = (path) => parseObjects(readFileSync(path, "utf8")).map(({ object }) => object);
const withoutNull = (_key, value) => (typeof value === "bigint" ? Number(value) : (value ?? undefined));
const declaration = (objects) =>
  `import type { AnyResource } from "./generated/index.js";\n${objects.map((object, index) => `export const o${index}: AnyResource = ${JSON.stringify(object, withoutNull)};\n`).join("")}`;

// A control plane of its own, because other tests add and remove kinds on the shared one.
let controlPlane: Awaited<ReturnType<typeof startControlPlane>>;
let example: Awaited<ReturnType<typeof createExample>>;
let validate: ReturnType<typeof createValidator>;

beforeAll(async () => {
  controlPlane = await startControlPlane();
  example = await createExample("crossplane", { cluster: controlPlane.access });
  const { kubectl } = example;
  const real = HAS_CORPUS ? readdirSync(join(CORPUS, "crossplane")) : [];
  const crds = [join(ROOT, "test/fixtures/crossplane.yaml"), ...real.map((name) => join(CORPUS, "crossplane", name))];
  await kubectl.create(...new Map(crds.flatMap(objectsIn).map((crd) => [crd.metadata.name, crd])).values());
  // An aggregated API that is down must not get in the way.
  await kubectl.create({
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: "v1.down.example.com" },
    spec: {
      group: "down.example.com",
      version: "v1",
      groupPriorityMinimum: 1,
      versionPriority: 1,
      service: { namespace: "default", name: "absent" },
    },
  });
  await vi.waitUntil(
    async () => {
      const index = await kubectl("get", "--raw", "/openapi/v3");
      return ["apiextensions.crossplane.io/v1", "apiextensions.crossplane.io/v2", "pt.fn.crossplane.io/v1beta1"].every(
        (path) => index.includes(path),
      );
    },
    { timeout: 60_000, interval: 200 },
  );
  await example.types("xrd.yaml", "--cluster");
  validate = createValidator(join(example.dir, "generated"));
});
afterAll(() => controlPlane.stop());

test("--cluster gives built-in and custom kinds, and neither lists nor options", ({ expect }) => {
  const index = readFileSync(join(example.dir, "generated/index.ts"), "utf8");
  expect(index).toContain('export type { Deployment } from "./apps/v1.js"');
  expect(index).toContain('export type { Event } from "./core/v1.js"');
  expect(index).toContain('export type { HorizontalPodAutoscaler } from "./autoscaling/v2.js"');
  expect(index).toContain("apiextensionsCrossplaneIoV1.Composition\n");
  expect(index).not.toMatch(/\b(?:PodList|DeleteOptions|PodExecOptions|Status|WatchEvent)\b/);
});

test("built-in kinds take quantities, named ports and templates, and refuse what is wrong", async ({ expect }) => {
  const withContainer = (container) => ({
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: { name: "db" },
    spec: {
      selector: {},
      serviceName: "db",
      template: { spec: { containers: [container] } },
      volumeClaimTemplates: [{ spec: { resources: { requests: { storage: "1Gi" } } } }],
    },
  });
  const good = withContainer({
    name: "db",
    resources: { limits: { cpu: 0.5 } },
    readinessProbe: { tcpSocket: { port: "db" } },
  });
  const bad = [{ name: "db", imag: "db" }, { image: "db" }, { name: "db", imagePullPolicy: "Often" }].map(
    withContainer,
  );
  await example.write("good.ts", declaration([good]));
  await example.write("bad.ts", declaration(bad));
  const errors = [/imag\b/, /'name'/, /Often|allowed values/].map((message) => expect.stringMatching(message));
  expect(typeErrors(example.dir, ["good.ts", "bad.ts"])).toEqual(errors);
  expect([good, ...bad].flatMap(validate)).toEqual(errors);
});

test("the schemas and types accept every object of the corpus", async ({ expect, skip }) => {
  skip(!HAS_CORPUS, "../shared/corpus is absent");
  const objects = readdirSync(CORPUS, { recursive: true })
    .filter((name) => name.endsWith(".yaml") && !name.startsWith("metrics-server"))
    .flatMap((name) => objectsIn(join(CORPUS, name)));
  const built = await example.kubectl("kustomize", join(CORPUS, "metrics-server"));
  objects.push(...parseObjects(built).map(({ object }) => object));
  expect(objects.length).toBeGreaterThan(150);
  expect(objects.flatMap(validate)).toEqual([]);
  // This cluster has no Gateway API, and where YAML leaves a field empty, TypeScript leaves it out.
  const served = objects.filter(({ apiVersion }) => !apiVersion.startsWith("gateway."));
  await example.write("corpus.ts", declaration(served));
  expect(typeErrors(example.dir, ["corpus.ts"])).toEqual([]);
});

test("the crossplane example is typed down to its embedded Deployment, and applies", async ({ expect }) => {
  const { dir, terraform, kubectl, write } = example;
  const source = readFileSync(join(dir, "composition.ts"), "utf8");
  await write("embedded.ts", source.replace("matchLabels", "matchLables"));
  await write("patch.ts", source.replace('copy("image"', 'copy("picture"'));
  expect(typeErrors(dir, ["composition.ts", "embedded.ts", "patch.ts"], ["node"])).toEqual([
    expect.stringMatching(/^embedded\.ts: .*matchLables/),
    expect.stringMatching(/^patch\.ts: .*picture/),
  ]);
  const composition = (await example.tsx("composition.ts")).stdout;
  expect([...objectsIn(join(dir, "xrd.yaml")), JSON.parse(composition)].flatMap(validate)).toEqual([]);
  expect(validate(JSON.parse(composition.replace("matchLabels", "matchLables"))).join()).toContain("matchLables");

  await terraform.apply();
  expect((await kubectl.get("composition/website")).spec.pipeline).toEqual(JSON.parse(composition).spec.pipeline);
  await terraform.destroy();
  expect(await kubectl.names("composition,compositeresourcedefinition")).toEqual([]);
});

test("--kubeconfig and --context pick the cluster", async ({ expect }) => {
  await expect(example.types("--cluster", "--context", "absent")).rejects.toThrow(/Error: .*absent/s);
  await expect(example.types("--cluster", "--kubeconfig", "gone.yaml")).rejects.toThrow(/Error: .*gone\.yaml/s);
});
