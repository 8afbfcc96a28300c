// npx tsx main.ts
// cd cdktf.out/stacks/web && terraform init && terraform apply
import * as cdk8s from "cdk8s";
import { App, TerraformStack, TerraformVariable } from "cdktf";
import { K8sProvider, Manifest, toContent } from "terraform-provider-k8s/cdktf";

const app = new App();
const stack = new TerraformStack(app, "web");
new K8sProvider(stack, "k8s");
const greeting = new TerraformVariable(stack, "greeting", { type: "string", default: "Hello from cdk8s" });
const port = new TerraformVariable(stack, "port", { type: "number", default: 8080 });

const chart = new cdk8s.Chart(new cdk8s.App(), "web", { labels: { app: "web" } });
new cdk8s.ApiObject(chart, "settings", {
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "web" },
  data: { greeting: greeting.stringValue },
});
new cdk8s.ApiObject(chart, "service", {
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "web" },
  spec: { selector: { app: "web" }, ports: [{ port: port.numberValue }] },
});
new Manifest(stack, "chart", { content: toContent(chart) });

app.synth();
