import { describeHooks } from "../changeset/announce.ts";
import { type Changeset, computeChangeset } from "../changeset/changeset.ts";
import { contentsOf } from "../changeset/consent.ts";
import { isAmong, resolveDesired } from "../changeset/desired.ts";
import { runsToEnd } from "../changeset/hooks.ts";
import { formatRelease } from "../changeset/release.ts";
import type { RemovalChange } from "../changeset/removals.ts";
import { hooksIn } from "../changeset/steps.ts";
import { mayRecreate, type WriteChange } from "../changeset/writes.ts";
import { type Diagnostic, Problem } from "../diagnostics.ts";
import { isImported, isMissing, unfinishedWorkOf } from "../inventory/entry.ts";
import { describeChanges, type ObjectChange } from "../kube/changes/describe.ts";
import { GENERATED } from "../kube/changes/differences.ts";
import { pathsFor } from "../kube/fields/fields.ts";
import { withoutFields } from "../kube/fields/ignored.ts";
import { Display, withStatus } from "../kube/mask/display.ts";
import { type KubeObject, keyOf, type Ref, refOf, stubOf } from "../kube/object/identity.ts";
import { isEmpty, type Json, parseJson } from "../kube/object/json.ts";
import { namesOf } from "../kube/object/warnings.ts";
import { spelledAs, storedFormOf } from "../kube/parse/declared.ts";
import { Unknown } from "../plugin/values.ts";
import { areArgumentsKnown, assumedOptionsOf, haveSameArguments } from "./arguments.ts";
import type { Content } from "./content.ts";
import { desiredStateOf } from "./desired.ts";
import { listKnownChanges } from "./listings.ts";
import { showAll, withGeneratedValues } from "./shown.ts";
import type { Forecast } from "./source.ts";
import { priorStateOf, type State } from "./state.ts";
import type { SharedValues } from "./values.ts";

const UNSHOWN_DRIFT = "drift: changed outside Terraform";
const UNFINISHED = {
  unwritten: "not written by the last apply",
  unready: "not ready when the last apply ended",
  unpruned: "left by an apply that did not finish",
};

/** Masks a document that no entry shows, and the one that follows it. */
type Comparing = (before: KubeObject | undefined, after: KubeObject) => Pick<ObjectChange, "before" | "after">;

/** The planned `changes`. A known map cannot gain keys in Terraform's second plan, so one unknown input makes it unknown. */
export function planChanges(forecast: Forecast, state: State | undefined): SharedValues["changes"] | Unknown {
  const { content, isSketch } = forecast;
  // It may differ from the plan to the apply. The warnings name what goes.
  if (content.isWriteOnly) return { "(write-only content)": "apply" };
  const changes = isSketch || !areArgumentsKnown(content.args) ? undefined : knownChanges(forecast, state);
  return changes === undefined ? new Unknown() : isEmpty(changes) ? null : changes;
}

/** Stands in for a `changes` that is unknown. */
export function announceKnownChanges(forecast: Forecast, state: State | undefined): Diagnostic[] {
  const { content, release } = forecast;
  if (content.declared() === undefined) return [];
  const objects = state?.entries.length ? state.entries : content.refs().map((ref) => ({ ref }));
  return listKnownChanges(release ? formatRelease(release) : namesOf(objects), knownChanges(forecast, state));
}

/** Undefined if the changeset cannot be worked out without a cluster. If it cannot with one either, the plan says why. */
function knownChanges(forecast: Forecast, state: State | undefined): Record<string, string> | undefined {
  const options = assumedOptionsOf(forecast.content.args, state?.owner ?? "", state?.appNamespace);
  const [desired, prior] = [desiredStateOf(forecast, state, options), priorStateOf(state, options)];
  try {
    return describe(computeChangeset(resolveDesired(desired, prior), prior, desired), forecast, state);
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

function describe(changeset: Changeset, forecast: Forecast, state: State | undefined): Record<string, string> {
  const { content, regenerates } = forecast;
  const { writes, removals, goal } = changeset;
  const shown = showAll(content, state);
  const compare = comparing(content, state, shown !== undefined);
  const due = writes.filter(({ action }) => action !== "none");
  const written = due.map((change): ObjectChange => {
    const { key, ref, entry } = change;
    const isNew = entry === undefined || isMissing(entry);
    const recreation = isNew ? "create, or recreate if it exists" : "update, or recreate if it cannot be updated";
    const action = mayRecreate(change, goal.options) ? recreation : undefined;
    if (shown?.get(key) !== undefined) return { key, action, ...sidesOf(change, content, state, compare) };
    const identity = stubOf(ref);
    return {
      key,
      before: identity,
      after: identity,
      action: `${action ?? (isNew ? "create" : "update")} (known after apply)`,
    };
  });
  const keys = new Set(writes.map(({ key }) => key));
  const mayStay = isAmong(writes.map(({ ref }) => ref));
  // After a change of `namespace`, the old and the new object have the same key.
  const leaving = removals.map((change) => ({
    key: keys.has(change.entry.key) ? keyOf(change.ref) : change.entry.key,
    action: removalOf(change, mayStay),
  }));
  const objects = [...written, ...leaving];
  const hooks = hookChangesOf(changeset, state, compare, new Set([...keys, ...leaving.map(({ key }) => key)]));
  const changes = {
    ...releaseEntryOf(changeset),
    ...describeChanges([...objects, ...hooks], { keepsGenerated: !regenerates }),
  };
  const isTakingOver = due.some(({ entry }) => entry && isImported(entry));
  return isEmpty(changes) && isTakingOver ? { "(imported objects)": "mark as this resource's" } : changes;
}

/** An object as it is and as it will be. */
function sidesOf(
  change: WriteChange,
  content: Content,
  state: State | undefined,
  compare: Comparing,
): Omit<ObjectChange, "key"> {
  const { ref, object, entry, shown, reason, isDocumentChanged } = change;
  const after = parseJson(shown);
  if (!entry || !state || (isMissing(entry) && (entry.uid === "" || isImported(entry)))) return { after };
  const isDrifted = entry.status.state === "drifted";
  const unfinished = unfinishedWorkOf(entry);
  const remark = unfinished && UNFINISHED[unfinished];
  if (isImported(entry)) {
    // Its entry shows only its identity, because an import does not know what to mask.
    const document = entry.document && spelledAs(object, storedFormOf(entry.document, ref.namespace));
    return {
      ...compare(document, object),
      remark: isDrifted ? UNSHOWN_DRIFT : remark,
    };
  }
  // A field that is ignored from now on is not removed, and a new mask is no new value.
  const visible = (text: string): Json =>
    withoutFields(parseJson(withStatus(text, undefined)) as KubeObject, pathsFor(content.rules().ignoreFields, ref));
  const isSame = !isDocumentChanged && haveSameArguments(state.values, content.args, ["ignore_fields"]);
  const stored = state.values.manifests?.[entry.key] ?? entry.shown;
  const hasDrift = withStatus(stored, undefined) !== entry.shown && (isDrifted || unfinished !== undefined);
  const isOnlyShownAnew = isDocumentChanged ? shown.includes(GENERATED) : entry.shown !== shown;
  return {
    before: isSame ? after : visible(entry.shown),
    after,
    live: isMissing(entry) ? null : hasDrift ? visible(stored) : undefined,
    remark: isDrifted && !hasDrift ? UNSHOWN_DRIFT : remark,
    fallback: isMissing(entry) || isOnlyShownAnew ? undefined : `update: ${reason}`,
  };
}

/** `mayStay` tells the objects that a document without a namespace may stand for. */
function removalOf({ ref, action, reason, planned }: RemovalChange, mayStay: (ref: Ref) => boolean): string {
  const contents = contentsOf(ref);
  const deletion = contents ? `delete, with ${contents}` : "delete";
  if (planned !== "may go") return `${action === "release" ? "release" : "stop tracking"}: ${reason}`;
  if (mayStay(ref)) return `${deletion}, unless a document without a namespace stands for it`;
  return action === "delete" ? deletion : `release, or if its other holders have gone by then, ${deletion}`;
}

/** The hooks that run. One that only supports the others is named by the release, unless it changes. */
function hookChangesOf(
  { steps }: Changeset,
  state: State | undefined,
  compare: Comparing,
  taken: Set<string>,
): ObjectChange[] {
  const hooks = hooksIn(steps);
  const earlier = hooks.length > 0 ? (state?.content.hooks() ?? []) : [];
  return [...new Set(hooks.map(({ object }) => object))].map((object) => {
    const name = keyOf(refOf(object));
    const events = hooks.flatMap((hook) => (hook.object === object ? hook.event : []));
    let key = name;
    while (taken.has(key)) key += " (hook)";
    taken.add(key);
    // Two hooks may have one name.
    const position = earlier.findIndex((hook) => keyOf(refOf(hook)) === name);
    const [before] = position < 0 ? [] : earlier.splice(position, 1);
    const action = `${runsToEnd(object) ? "run" : "create"} as a ${events.join(" and ")} hook`;
    return { key, action: before && !runsToEnd(object) ? undefined : action, ...compare(before, object) };
  });
}

function releaseEntryOf(changeset: Changeset): Record<string, string> {
  const { release } = changeset.goal;
  if (release === undefined || release.action === "repair") return {};
  const hooks = describeHooks(changeset);
  const revision = `${release.action} of ${formatRelease(release)}, as revision ${release.revision}`;
  return {
    "(release)": hooks ? `${revision}. It will run hooks, in place of what earlier runs left:\n${hooks}` : revision,
  };
}

/** Both sides are masked for what either content hides. Until the masks are known, only identities show. */
function comparing(content: Content, state: State | undefined, areMasksKnown: boolean): Comparing {
  let display: Display | undefined;
  return (document, object) => {
    if (!areMasksKnown) return { after: stubOf(refOf(object)), ...(document && { before: stubOf(refOf(object)) }) };
    const contents = state ? [content, state.content] : [content];
    display ??= new Display(
      {
        ...content.rules(),
        sensitiveFields: contents.flatMap((one) => one.rules().sensitiveFields),
        sensitiveValues: contents.flatMap((one) => one.rules().sensitiveValues),
      },
      contents.flatMap((one) => [...one.allObjects(), ...one.hooks()]),
    );
    const before = document && { document, shown: display.show(document) };
    const after = parseJson(withGeneratedValues(display.show(object, before), object));
    return before ? { before: parseJson(before.shown), after } : { after };
  };
}
