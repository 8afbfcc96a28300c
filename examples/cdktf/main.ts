// npx terraform-provider-k8s types crd.yaml --out generated
// npx tsx main.ts
// cd cdktf.out/stacks/backups && terraform init && terraform apply
import { resolve } from "node:path";
import { App, TerraformStack, TerraformVariable } from "cdktf";
import { DataK8sRender, K8sProvider, Manifest, toContent } from "terraform-provider-k8s/cdktf";
import type { Backup } from "./generated/index.js";

const app = new App();
const stack = new TerraformStack(app, "backups");
new K8sProvider(stack, "k8s");

const crd = new DataK8sRender(stack, "crd_file", { source: resolve("crd.yaml") });
const definitions = new Manifest(stack, "definitions", { content: crd.content });
const keepLast = new TerraformVariable(stack, "keep_last", { type: "number", default: 7 });

const backup: Backup = {
  apiVersion: "cdktf.example.com/v1",
  kind: "Backup",
  metadata: { name: "nightly", annotations: { definedBy: definitions.id } },
  spec: { schedule: "daily", keepLast: keepLast.numberValue, targetPath: "${HOME}/backups" },
};
new Manifest(stack, "nightly", { content: toContent([backup]) });

app.synth();
