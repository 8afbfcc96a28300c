import { expect, test } from "vitest";
import { HANDOVER_MANAGER, mergeRulesFor } from "../../../provider/changeset/managers.ts";
import { managerOf } from "../../../provider/cluster/mode.ts";
import { entryOf, liveOf, managedBy, optionsWith } from "../../support/inventory.ts";
import { configMap, LAST_APPLIED } from "../../support/objects.ts";

const CLIENT = "kubectl-client-side-apply";
const document = configMap("a");
const annotated = liveOf(document, { [LAST_APPLIED]: JSON.stringify(document) });
const team = { server_side: true, field_manager: "team" };

function rulesOf(args, subject = {}, live = liveOf(document), forced = {}) {
  const options = optionsWith(args);
  return mergeRulesFor({ entry: entryOf(document), ...subject }, live, options, { ...options.mode, ...forced }, []);
}

test.for([
  [{}, CLIENT, "client-side"],
  [{ field_manager: "team" }, "team", "client-side"],
  [{ server_side: true }, "kubectl", "server-side"],
  [team, "team", "server-side"],
])("%j writes as %s", ([args, manager, mode]) => {
  expect([managerOf(optionsWith(args).mode), rulesOf(args).mode]).toEqual([manager, mode]);
});

test("server-side apply that the user has not asked for is forced", () => {
  expect(rulesOf({}, {}, annotated, { serverSide: true }).mode).toBe("forced");
});

test.for([
  ["client-side", [CLIENT], {}, {}, annotated],
  ["on turning server_side on", [CLIENT, "team"], team, { formerMode: optionsWith().mode }, annotated],
  [
    "after a failure to do so",
    [CLIENT, "team"],
    team,
    { entry: entryOf(document, { status: { state: "unwritten" } }) },
    annotated,
  ],
  [
    "on a new field_manager",
    [CLIENT, "kubectl", "team"],
    team,
    { formerMode: optionsWith({ server_side: true }).mode },
  ],
  ["after a person's kubectl apply", ["team"], team, {}, annotated],
])("%s, its own managers are %j", ([, own, ...given]) => {
  const { isOwn } = rulesOf(...given);
  expect([CLIENT, "kubectl", "kubectl-edit", "team"].filter((manager) => isOwn({ manager }))).toEqual(own);
  expect(isOwn({ manager: own[0], subresource: "scale" })).toBe(false);
});

test.for([
  [team, "team", "Apply", true, false],
  [team, "team", "Update", false, true],
  [team, "other", "Apply", false, false],
  [{ field_manager: "team" }, "team", "Apply", false, true],
])("with %j, the entry of %s's %s is replaced: %s", ([args, manager, operation, isReplaced, isLeftOver]) => {
  const rules = rulesOf(args, {}, liveOf(document, {}, { managedFields: [managedBy(manager, operation)] }));
  expect([rules.isReplaced({ manager, operation }), rules.hasOtherOwnEntries]).toEqual([isReplaced, isLeftOver]);
});

test.for([
  [[], []],
  [["kubectl-*"], ["kubectl-edit"]],
  [["kubectl"], []],
  [["a.b"], ["a.b"]],
  [["*"], ["kubectl-edit", "a.b", "a-b"]],
])("revert_managers = %j reverts %j, and never the provider's own", ([revert_managers, reverted]) => {
  const { isReverted } = rulesOf({ revert_managers });
  expect([CLIENT, HANDOVER_MANAGER, "kubectl-edit", "a.b", "a-b"].filter((manager) => isReverted({ manager }))).toEqual(
    reverted,
  );
});
