import fc from "fast-check";
import { test } from "vitest";
import { configMap } from "../support/objects.ts";
import { startGateway } from "../support/servers.ts";
import { createWorkspace } from "../support/workspace.ts";

const name = fc.constantFrom("a", "b", "c", "d");
const value = fc.constantFrom("1", "2", "3");
const content = fc.dictionary(name, fc.dictionary(fc.constantFrom("x", "y"), value, { minKeys: 1 }), { minKeys: 2 });
const step = fc.record({
  content,
  refused: fc.subarray(["POST", "PATCH", "DELETE"], { maxLength: 2 }),
  writesBeforeRefusal: fc.nat(2),
  edited: name,
  deleted: name,
});

test.for([1, 2, 3])(
  "edits, hand changes and failures end in the content and an empty plan (seed %i)",
  async (seed, context) => {
    const workspace = await createWorkspace();
    const { declare, terraform, kubectl } = workspace;
    const gateway = await startGateway(context, workspace);
    const declareAll = (objects) => declare(Object.entries(objects).map(([key, data]) => configMap(key, { ...data })));
    const steps = fc.sample(step, { seed, numRuns: 4 });
    for (const { content: objects, refused, writesBeforeRefusal, edited, deleted } of steps) {
      let writes = 0;
      gateway.fault = ({ method, isWrite }) =>
        isWrite && refused.includes(method) && writes++ >= writesBeforeRefusal ? 403 : undefined;
      await declareAll(objects);
      await terraform.run(["apply", "-auto-approve"], [0, 1]);
      const live = (await kubectl.get("configmaps"))?.items ?? [];
      const tracked = (await terraform.attributes())?.inventory ?? [];
      context.expect(tracked.map(({ uid }) => uid).sort()).toEqual(live.map(({ metadata }) => metadata.uid).sort());

      const [key] = Object.keys(live.find(({ metadata }) => metadata.name === edited)?.data ?? {});
      if (key) await kubectl.patch(`configmap/${edited}`, { data: { [key]: "by-hand" } });
      await kubectl("delete", `configmap/${deleted}`, "--ignore-not-found");
    }
    gateway.fault = () => undefined;
    await terraform.apply();
    const { items } = await kubectl.get("configmaps");
    context
      .expect(Object.fromEntries(items.map(({ metadata, data }) => [metadata.name, data])))
      .toEqual({ ...steps.at(-1).content });
    await terraform.emptyPlan();
  },
);
