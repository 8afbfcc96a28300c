import type { ManifestValues } from "../../../schema/manifest.ts";
import type { DesiredState } from "../../changeset/desired.ts";
import { type Diagnostic, diagnosticsOf, warning } from "../../diagnostics.ts";
import { apply, applyAhead } from "../../engine/apply.ts";
import { Operation } from "../../engine/operation.ts";
import { rollBack } from "../../engine/rollback.ts";
import { attributesOf } from "../../inventory/codec.ts";
import { type InventoryEntry, isImported, isMissing } from "../../inventory/entry.ts";
import { keyOf } from "../../kube/object/identity.ts";
import { selectableRefsOf } from "../../kube/object/namespace.ts";
import type { Declared } from "../../kube/parse/declared.ts";
import type { Result } from "../../plugin/api.ts";
import { known, type Pending } from "../../plugin/values.ts";
import type { Session } from "../session.ts";
import { optionsOf, timeoutOf } from "./arguments.ts";
import { planComputed } from "./computed.ts";
import { objectsOf, redacted, requireDocuments, serverWarnings } from "./documents.ts";
import { awaitExported, knownExported } from "./exported.ts";
import { dueAgain } from "./failed-create.ts";
import { completeInventory } from "./planned-inventory.ts";
import { appNamespaceFor, asContent, newId, priorStateOf, type State, UNFINISHED, writeState } from "./state.ts";

/** No configuration has this version, so write-only content is due again. */
const RETRY_VERSION = "(unfinished)";

export interface Planned {
  planned: Pending<ManifestValues>;
  config: ManifestValues;
  /** The id under which the plan has claimed its objects. */
  claimant?: string;
}

/** Work that shares an apply's deadline, its inventory and its way of failing. */
export interface Stages {
  /** Runs first, and returns what to apply after all. `writeAhead` writes some of the objects, and prunes nothing. */
  before(operation: Operation, writeAhead: (part: Planned) => Promise<void>): Promise<Planned>;
  /** Runs once everything is ready and pruned. */
  after(operation: Operation): Promise<void>;
}

/** Creates or updates. What it returns says what exists, also after a failure. */
export async function applyManifest(
  session: Session,
  stored: State | undefined,
  request: Planned,
  stages?: Stages,
): Promise<Result<ManifestValues | null>> {
  const { contents } = session;
  let { planned, config } = request;
  // Write-only content that is not due: only other arguments change.
  if (stored && config.content === null && known(planned.manifests)) {
    const { manifests, inventory } = stored.values;
    return writeState({ ...stored, values: planned as ManifestValues }, { manifests, inventory });
  }

  const refs = selectableRefsOf(objectsOf(requireDocuments(config, contents)), config.namespace);
  const context = await session.connect(config.cluster);
  const resumed = stored ? undefined : context.failedCreates.take(refs);
  const state = stored ?? resumed?.state;
  const owner = state?.owner ?? request.claimant ?? newId();
  if (request.claimant) context.run.transfer(request.claimant, owner);
  const appNamespace = await appNamespaceFor(context.cluster, state, config);
  const options = optionsOf(config, owner, appNamespace);
  const prior = priorStateOf(state, options, contents);
  const entries = resumed ? prior.entries.map(dueAgain) : prior.entries;
  const operation = new Operation(context, options, entries, timeoutOf(config, stored ? "update" : "create"));
  operation.redact = (text) => redacted([warning("", text)], contents, config, state?.values)[0]?.detail ?? "";
  for (const { ref } of resumed?.dropped ?? []) {
    const detail = "A failed create made it, and the content was unknown when that was replaced. Delete or import it.";
    operation.warnings.add(ref, "is no longer tracked", detail);
  }

  const desiredStateOf = (part: Planned): DesiredState => {
    const declared = requireDocuments(part.config, contents);
    // What the plan shows of imported objects is only what changes in them.
    const whole = prior.entries.some(isImported) ? undefined : known(part.planned.manifests);
    const shown = whole ?? planComputed(declared, part.config, state, contents).shown;
    return { declared, shown, options: optionsOf(part.config, owner, appNamespace) };
  };
  let errors: Diagnostic[] = [];
  let exported = knownExported(request.planned.exported);
  try {
    if (stages) {
      ({ planned, config } = await stages.before(operation, (part) =>
        applyAhead(operation, desiredStateOf(part), prior),
      ));
    }
    await apply(operation, desiredStateOf({ planned, config }), prior);
    await stages?.after(operation);
    exported = await awaitExported(operation, config, request.planned.exported, contents);
  } catch (error) {
    errors = diagnosticsOf(error);
    context.run.claimOf(owner)?.settle("failed");
    if (stored && config.rollback) errors.push(...(await rollBack(operation, prior, timeoutOf(config, "update"))));
  } finally {
    operation.close();
  }

  const written = [...prior.entries, ...operation.inventory.entries].map(({ ref }) => ref);
  const warnings = [...operation.warnings.diagnostics(), ...serverWarnings(context, written, contents)];
  const diagnostics = redacted([...warnings, ...errors], contents, config, state?.values);
  const ordered = inDocumentOrder(operation.inventory.entries, requireDocuments(config, contents));
  const completed = completeInventory(planned.inventory, ordered);
  const result = {
    values: { ...(planned as ManifestValues), id: owner, exported },
    entries: completed?.entries ?? ordered,
    appNamespace,
    server: await context.cluster.context().then(
      ({ server }) => server,
      () => state?.server,
    ),
  };
  if (errors.length === 0) {
    // Terraform insists on what was planned. Where the cluster had a surprise, the next refresh corrects that.
    const actual = attributesOf(result.entries);
    const attributes = {
      manifests: known(planned.manifests) ?? actual.manifests,
      inventory: completed?.inventory ?? actual.inventory,
    };
    return { ...writeState(result, attributes), diagnostics };
  }
  if (!stored && result.entries.every(isMissing) && !options.app) return { values: null, diagnostics };
  return { ...writeState(halfway(result, stored ? owner : owner + UNFINISHED)), diagnostics };
}

/** The state after a failure. Its content is what was really sent, a mix of old and new documents, overrides included. */
function halfway(state: Omit<State, "owner">, id: string): Omit<State, "owner"> {
  const { entries, content } = asContent(state.entries);
  const sent = state.values.content === null ? { content_wo_version: RETRY_VERSION } : { content };
  return { ...state, entries, values: { ...state.values, ...sent, id, overrides: null, exclude: null } };
}

function inDocumentOrder(entries: readonly InventoryEntry[], declared: Declared): InventoryEntry[] {
  const order = new Map([...declared.keys()].map((key, index) => [key, index]));
  const position = ({ key }: InventoryEntry): number => order.get(key) ?? order.size;
  return entries.toSorted((a, b) => position(a) - position(b) || keyOf(a.ref).localeCompare(keyOf(b.ref)));
}
