import { expect, test } from "vitest";
import { moveManifest } from "../../../../provider/resources/manifest/move.ts";
import { documents } from "../../../support/kubectl.ts";
import { configMap } from "../../../support/objects.ts";

const move = (typeName, state) =>
  moveManifest({ typeName, providerAddress: "old", stateJson: JSON.stringify(state), private: "" }).values;
const content = documents(configMap("a", {}, { namespace: "written" }), configMap("never-applied"));

test.for([
  ["k8s_manifest", { id: "/api/v1/namespaces/actual/configmaps/a", content }, {}],
  ["k8s_manifest", { id: "actual::v1::ConfigMap::a", content, delete_cascade: true }, { cascade: "foreground" }],
  ["kubectl_manifest", { yaml_body: content, override_namespace: "actual", apply_only: true }, { keep: ["*"] }],
  [
    "kubectl_manifest",
    { yaml_body: content, namespace: "actual", server_side_apply: true, field_manager: "m" },
    { server_side: true, field_manager: "m" },
  ],
])("%s: moves the one object that was applied, where it really is (%#)", ([typeName, state, values]) => {
  expect(move(typeName, state)).toMatchObject({ ...values, inventory: [{ namespace: "actual", name: "a" }] });
});

test("another resource type is refused, with the way out", () => {
  expect(() => move("helm_release", {})).toThrow(/Cannot move a helm_release.*removed block and an import block/);
});
