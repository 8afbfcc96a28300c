import { type Diagnostic, diagnosticOf, warning } from "../diagnostics.ts";
import type { ClusterContext } from "../engine/context.ts";
import type { Operation } from "../engine/operation.ts";
import { waitFor } from "../engine/wait/wait.ts";
import { type InventoryEntry, isMissing, isSynced } from "../inventory/entry.ts";
import { valuesAt } from "../kube/fields/path.ts";
import { selects } from "../kube/fields/selector.ts";
import { Display } from "../kube/mask/display.ts";
import { type Export, exportedValue, mayOverlap, parseExports, refuseMasked, sourceOf } from "../kube/mask/exports.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { equal } from "../kube/object/json.ts";
import { scopesDefinedBy } from "../kube/object/kinds.ts";
import { selectableRefOf } from "../kube/object/namespace.ts";
import { READY, waiting } from "../kube/status/readiness.ts";
import { known, type Pending, Unknown } from "../plugin/values.ts";
import { type Content, objectsOf } from "./content.ts";
import { unknownOverridesOf } from "./customisation.ts";
import type { PlannedObject } from "./planned-inventory.ts";
import type { SharedValues } from "./values.ts";

type Config = Pending<SharedValues>;
type Exported = SharedValues["exported"];

/** Throws unless each entry selects one document, in a field that is not masked. */
export function checkExports(content: Content): void {
  const [config, documents] = [content.args, objectsOf(content.declared())];
  const entries = parseExports(known(config.export) ?? {});
  if (entries.length === 0) return;
  const scopes = scopesDefinedBy(documents);
  const objects = documents.map((object) => ({
    object,
    ref: selectableRefOf(object, known(config.namespace) ?? null, scopes),
  }));
  const display = displayFor(content);
  for (const entry of entries) refuseMasked(entry, sourceOf(entry, objects).object, display);
}

/** A value stays known unless its object is new or may be recreated, or the apply sets its field. */
export function planExported(
  config: Config,
  prior: SharedValues | undefined,
  objects: readonly PlannedObject[] | undefined,
): Exported | Unknown {
  if (config.export === null || config.export instanceof Unknown) return config.export && new Unknown();
  const unknownOverrides = unknownOverridesOf(config);
  const stays = (entry: Export): boolean => {
    const source = objects?.find(({ ref }) => selects(entry.selector, ref));
    if (!source?.keepsUid || !source.entry?.document || prior?.export?.[entry.name] !== entry.text) return false;
    if (unknownOverrides.some(({ selector, path }) => selects(selector, source.ref) && mayOverlap(path, entry.path)))
      return false;
    const declared = valuesAt(source.object, entry.path);
    // The apply undoes drift, which the refresh has exported.
    return (
      equal(declared, valuesAt(source.entry.document, entry.path)) && (declared.length === 0 || isSynced(source.entry))
    );
  };
  const values = parseExports(config.export).map((entry): [string, string | Unknown] => [
    entry.name,
    (stays(entry) ? prior?.exported?.[entry.name] : undefined) ?? new Unknown(),
  ]);
  const exported = Object.fromEntries(values);
  return values.some(([, value]) => value instanceof Unknown) ? new Unknown(exported) : (exported as Exported);
}

/** What the plan has settled. It is all that a failed apply leaves. */
export function knownExported(planned: Exported | Unknown): Exported {
  if (!(planned instanceof Unknown)) return planned;
  const members = Object.entries(planned.members() ?? {}).filter(([, value]) => !(value instanceof Unknown));
  return Object.fromEntries(members) as Exported;
}

export function isWhollyExported({ export: entries, exported }: SharedValues): boolean {
  return parseExports(entries ?? {}).every(({ name }) => exported?.[name] !== undefined);
}

/** Waits until each field that the plan has left unknown exists. */
export async function awaitExported(
  operation: Operation,
  content: Content,
  planned: Exported | Unknown,
): Promise<Exported> {
  const entries = known(content.args.export);
  if (!entries) return null;
  const exported = new Map(Object.entries(knownExported(planned) ?? {}));
  const awaited = parseExports(entries)
    .filter(({ name }) => !exported.has(name))
    .map((entry) => ({
      ref: sourceOf(entry, operation.inventory.entries).ref,
      check(live: KubeObject | undefined) {
        const value = live && exportedValue(entry, live);
        if (!live || value === undefined) return waiting(`export "${entry.name}": ${entry.text} is not set`);
        refuseMasked(entry, live, displayFor(content));
        exported.set(entry.name, value);
        return READY;
      },
    }));
  await waitFor(operation, awaited, "ready to export");
  return Object.fromEntries(exported);
}

/** A field that has gone keeps its last value, so that what depends on it can still be planned. */
export async function refreshExported(
  { cluster, stopping }: ClusterContext,
  values: SharedValues,
  entries: readonly InventoryEntry[],
  content: Content,
): Promise<{ exported: Exported; warnings: Diagnostic[] }> {
  const exported = new Map(Object.entries(values.exported ?? {}));
  const warnings: Diagnostic[] = [];
  const reads = parseExports(values.export ?? {}).map(async (entry) => {
    const source = entries.find(({ ref }) => selects(entry.selector, ref));
    if (!source || isMissing(source) || !exported.has(entry.name)) return;
    const live = await stopping.race(cluster.get(source.ref, { purpose: "refresh" }));
    const value = live && exportedValue(entry, live);
    if (!live || value === exported.get(entry.name)) return;
    const keepLast = (summary: string): unknown => warnings.push(warning(summary, "exported keeps its last value."));
    if (value === undefined) return keepLast(`export "${entry.name}": ${entry.text} is no longer set`);
    try {
      refuseMasked(entry, live, displayFor(content));
      return exported.set(entry.name, value);
    } catch (error) {
      return keepLast(diagnosticOf(error).summary);
    }
  });
  await Promise.all(reads);
  return { exported: values.exported && Object.fromEntries(exported), warnings };
}

/** An ignored field is not shown, but may well be exported. */
function displayFor(content: Content): Display {
  return new Display({ ...content.rules(), ignoreFields: [] }, content.allObjects());
}
