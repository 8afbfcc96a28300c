import { isAmong, type PriorState } from "../changeset/desired.ts";
import { type Diagnostic, diagnosticsOf, warning } from "../diagnostics.ts";
import { carryOut } from "../engine/apply.ts";
import { Operation } from "../engine/operation.ts";
import { changesetIn } from "../engine/resolve.ts";
import { rollBack } from "../engine/rollback.ts";
import { attributesOf } from "../inventory/codec.ts";
import { type Inventory, type InventoryEntry, isImported, isMissing, withoutTraces } from "../inventory/entry.ts";
import type { PrivateState } from "../inventory/private-state.ts";
import { keyOf } from "../kube/object/identity.ts";
import type { Result } from "../plugin/api.ts";
import { known, type Pending } from "../plugin/values.ts";
import { optionsOf, timeoutOf } from "./arguments.ts";
import { type Content, redacted } from "./content.ts";
import { boundBy, desiredStateOf } from "./desired.ts";
import { announceDifferences, asForecast } from "./differences.ts";
import { awaitExported, knownExported } from "./exported.ts";
import { completeInventory } from "./planned-inventory.ts";
import type { ClusterName, Session } from "./session.ts";
import type { Source, Target } from "./source.ts";
import { appNamespaceFor, newId, priorStateOf, type State, UNFINISHED, withDistinctKeys, writeState } from "./state.ts";
import type { SharedValues } from "./values.ts";
import { serverWarnings } from "./warnings.ts";

export interface Planned<V> extends Pick<PrivateState, "claimant" | "successor"> {
  /** The arguments come from here, because Terraform applies `ignore_changes` to the plan alone. */
  planned: Pending<V>;
  config: V;
}

/** Creates or updates. What it returns says what exists, also after a failure. */
export async function apply<V extends SharedValues>(
  session: Session,
  source: Source<V>,
  state: State<V> | undefined,
  { planned, config, claimant, successor }: Planned<V>,
): Promise<Result<V | null>> {
  // While it holds only imported objects, a resource plans an import's guess at this argument.
  const wait = state?.entries.every(isImported) && state.entries.length > 0 ? (config.wait ?? true) : undefined;
  const args = { ...planned, wait: wait ?? planned.wait };
  const rollout = source.rollout(state, args, config);
  if (rollout === undefined) return writeState({ ...(state as State<V>), values: planned as V }, planned as V);

  const context = await session.connect(planned.cluster as ClusterName);
  const resumed = state || !successor ? undefined : context.run.takeHandover(successor);
  const owner = state?.owner ?? resumed?.options.owner ?? claimant ?? newId();
  if (claimant) context.run.transfer(claimant, owner);
  const appNamespace = resumed?.options.app?.namespace ?? (await appNamespaceFor(context.cluster, state, args));
  const options = optionsOf(args, owner, appNamespace);
  const previous = (await rollout.previous?.()) ?? state?.content;
  const prior = resumed ?? priorStateOf(state && previous && { ...state, content: previous }, options);
  const operation = new Operation(context, options, prior.entries, timeoutOf(args, state ? "update" : "create"));
  let content: Content | undefined;
  operation.redact = (text) => redacted([warning("", text)], content, state?.content)[0]?.detail ?? "";

  /** With `isPart`, the resource's other objects stay as they are. */
  async function reach(target: Target, isPart = false): Promise<void> {
    ({ content } = target);
    if (!isPart) content.checkCustomisation();
    const desired = desiredStateOf(target, state, options);
    if (resumed && !isPart) forgetUndeclared(operation, resumed, content);
    const bound = boundBy(planned, { ...prior, entries: operation.inventory.entries }, target);
    for (const entry of bound.entries) operation.inventory.put(entry);
    const staying = isPart ? bound.entries.map(({ ref }) => ref) : undefined;
    const changeset = await operation.retry(() =>
      operation.race(changesetIn(context.cluster, { ...desired, staying }, bound)),
    );
    await carryOut(operation, changeset);
  }

  const diagnostics: Diagnostic[] = [];
  let exported = knownExported(planned.exported);
  let hasFailed = false;
  try {
    const before = fingerprintsOf(operation.inventory);
    if (rollout.prerequisites) await reach(await rollout.prerequisites(), true);
    const target = await rollout.target(fingerprintsOf(operation.inventory) !== before);
    await reach(target);
    exported = await awaitExported(operation, target.content, planned.exported);
    if (target.release)
      diagnostics.push(...announceDifferences("differs from what the plan showed", planned, target, state));
  } catch (error) {
    hasFailed = true;
    diagnostics.push(...diagnosticsOf(error));
    context.run.claimOf(owner)?.settle("failed");
    if (state && args.rollback) diagnostics.push(...(await rollBack(operation, prior, timeoutOf(args, "update"))));
  } finally {
    operation.close();
  }

  const written = [...prior.entries, ...operation.inventory.entries].map(({ ref }) => ref);
  const warnings = [...operation.warnings.diagnostics(), ...serverWarnings(context, written)];
  const ordered = inDocumentOrder(operation.inventory.entries, content);
  const completed = completeInventory(planned.inventory, ordered);
  const { entries, documents } = withDistinctKeys(asForecast(completed?.entries ?? ordered, planned));
  const { values, release } = rollout.stateAfter(operation, hasFailed ? documents : undefined);
  const id = hasFailed && !state ? owner + UNFINISHED : owner;
  const next = {
    values: { ...values, id, exported, changes: known(planned.changes) ?? null, wait: planned.wait },
    entries: content?.isWriteOnly ? entries.map(withoutTraces) : entries,
    appNamespace,
    server: (await context.cluster.context().catch(() => state))?.server,
    wait: wait === planned.wait ? undefined : wait,
    release,
  };
  const result = { diagnostics: redacted([...warnings, ...diagnostics], content, state?.content) };
  if (hasFailed) {
    const holdsNothing = !state && entries.every(isMissing) && !options.app && !operation.record;
    return holdsNothing ? { ...result, values: null } : { ...result, ...writeState(next) };
  }
  // Terraform insists on what was planned. Where the cluster had a surprise, the next refresh corrects that.
  const actual = attributesOf(entries);
  const attributes = {
    manifests: known(planned.manifests) ?? actual.manifests,
    inventory: completed?.inventory ?? actual.inventory,
  };
  return { ...result, ...writeState(next, attributes) };
}

/** The plan of a retry has named no deletion, so what the failed create made and the retry lacks is only reported. */
function forgetUndeclared({ inventory, warnings }: Operation, resumed: PriorState, content: Content): void {
  const isDeclared = isAmong(content.refs());
  for (const { ref } of resumed.entries.filter((entry) => !isDeclared(entry.ref))) {
    const detail = "A failed create made it, and the content was unknown when that was replaced. Delete or import it.";
    warnings.add(ref, "is no longer tracked", detail);
    inventory.delete(ref);
  }
}

function fingerprintsOf({ entries }: Inventory): string {
  return JSON.stringify(entries.map(({ uid, status }) => [uid, status]));
}

function inDocumentOrder(entries: readonly InventoryEntry[], content: Content | undefined): InventoryEntry[] {
  const order = new Map([...(content?.declared()?.keys() ?? [])].map((key, index) => [key, index]));
  const position = ({ key }: InventoryEntry): number => order.get(key) ?? order.size;
  return entries.toSorted((a, b) => position(a) - position(b) || keyOf(a.ref).localeCompare(keyOf(b.ref)));
}
