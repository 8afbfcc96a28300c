import { expect, test } from "vitest";
import { warnOfHelmHooks } from "../../../../provider/kube/parse/hook-warning.ts";
import { configMap } from "../../../support/objects.ts";

test.for([
  ["pre-delete", 1],
  ["post-delete, test", 1],
  ["Test-Success", 1],
  ["pre-install", 0],
  // Helm would apply it now as well.
  ["pre-install,post-delete", 0],
  [undefined, 0],
])("helm.sh/hook: %s gets %i warnings", ([hook, count]) => {
  expect(warnOfHelmHooks([configMap("a", {}, { annotations: { "helm.sh/hook": hook } })])).toHaveLength(count);
});
