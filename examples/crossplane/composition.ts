// npx terraform-provider-k8s types xrd.yaml --cluster --out generated
import type { Composition, Website } from "./generated/index.js";

const website: Pick<Website, "apiVersion" | "kind"> = { apiVersion: "platform.example.com/v1", kind: "Website" };

/** A field that the XRD does not declare fails `tsc`. */
const copy = (field: keyof Website["spec"], toFieldPath: string) =>
  ({ type: "FromCompositeFieldPath", fromFieldPath: `spec.${field}`, toFieldPath }) as const;

const labels = { app: "website" };

const composition: Composition = {
  apiVersion: "apiextensions.crossplane.io/v1",
  kind: "Composition",
  metadata: { name: "website" },
  spec: {
    compositeTypeRef: website,
    mode: "Pipeline",
    pipeline: [
      {
        step: "compose",
        functionRef: { name: "function-patch-and-transform" },
        // `input` and `base` are embedded resources: their apiVersion and kind pick their types.
        input: {
          apiVersion: "pt.fn.crossplane.io/v1beta1",
          kind: "Resources",
          resources: [
            {
              name: "deployment",
              base: {
                apiVersion: "apps/v1",
                kind: "Deployment",
                spec: {
                  selector: { matchLabels: labels },
                  template: { metadata: { labels }, spec: { containers: [{ name: "web" }] } },
                },
              },
              patches: [copy("image", "spec.template.spec.containers[0].image"), copy("replicas", "spec.replicas")],
            },
          ],
        },
      },
    ],
  },
};

console.log(JSON.stringify(composition));
