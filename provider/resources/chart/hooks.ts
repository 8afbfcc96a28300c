import type { TypedValue } from "../../../schema/block.ts";
import type { ChartValues } from "../../../schema/chart.ts";
import type { ManifestValues } from "../../../schema/manifest.ts";
import { type Diagnostic, warning } from "../../diagnostics.ts";
import type { Hook } from "../../engine/hooks.ts";
import { type HookEvent, hasDeletePolicy, hooksFor } from "../../helm/hooks.ts";
import { customiseSome } from "../../kube/fields/overrides.ts";
import { type Selector, selects } from "../../kube/fields/selector.ts";
import { formatRef, type KubeObject, type Ref, refOf } from "../../kube/object/identity.ts";
import { resolveNamespace, selectableRefOf } from "../../kube/object/namespace.ts";
import type { ContentCache } from "../../kube/parse/declared.ts";
import { type Pending, Unknown } from "../../plugin/values.ts";
import { customisationOf } from "../manifest/customisation.ts";
import { objectsOf, writtenDocumentsIn } from "../manifest/documents.ts";
import { type Config, formatRelease } from "./arguments.ts";

export type Action = "install" | "upgrade" | "delete";

/** The hooks that run at an event, in order, with `overrides` and `exclude` applied. */
export function hooksAt(event: HookEvent, hooks: readonly KubeObject[], values: Config): Hook[] {
  // Keyed by position, because two hooks may have one name.
  const written = new Map(hooks.map((object, index) => [String(index), { object, place: "A hook" }]));
  const customisation = customisationOf(values);
  const declared = customisation ? customiseSome(written, customisation).declared : written;
  return hooksFor(event, objectsOf(declared)).map((object) => ({
    object,
    deletion: {
      before: hasDeletePolicy(object, "before-hook-creation"),
      succeeded: hasDeletePolicy(object, "hook-succeeded"),
      failed: hasDeletePolicy(object, "hook-failed"),
    },
  }));
}

/** Drops the entries of `overrides` and `exclude` that select only hooks. A manifest has none, and would refuse them. */
export function withoutEntriesForHooks<T extends Pending<ManifestValues>>(
  values: T,
  hooks: readonly Ref[],
  cache: ContentCache,
): T {
  const { overrides = [], exclude = [], namespace = null } = customisationOf(values) ?? {};
  if (hooks.length === 0 || overrides.length + exclude.length === 0) return values;
  const refs = objectsOf(writtenDocumentsIn(values, cache)).map((object) => selectableRefOf(object, namespace));
  const placed = hooks.map((ref) => resolveNamespace(ref, { argument: namespace }));
  const isForHooks = (selector: Selector): boolean =>
    placed.some((ref) => selects(selector, ref)) && !refs.some((ref) => selects(selector, ref));
  const dropped = new Set(overrides.filter(({ selector }) => isForHooks(selector)).map(({ text }) => text));
  const filtered = ({ type, value }: TypedValue): TypedValue => ({
    type,
    value: Object.fromEntries(Object.entries(value ?? {}).filter(([text]) => !dropped.has(text))),
  });
  const given = values.overrides;
  return {
    ...values,
    overrides: given instanceof Unknown ? new Unknown(filtered(given.partial as TypedValue)) : given && filtered(given),
    exclude: values.exclude && exclude.filter((selector) => !isForHooks(selector)).map(({ text }) => text),
  };
}

export function deleteHooksIn(hooks: readonly KubeObject[]): KubeObject[] {
  return [...new Set([...hooksFor("pre-delete", hooks), ...hooksFor("post-delete", hooks)])];
}

/** Hooks are in no attribute, so the plan lists them in a warning. */
export function announceHooks(action: Action, hooks: readonly KubeObject[], values: ChartValues): Diagnostic[] {
  const lines = (["pre", "post"] as const).flatMap((moment) =>
    hooksAt(`${moment}-${action}`, hooks, values).map(
      ({ object }) => `  ${moment}-${action}: ${formatRef(refOf(object))}`,
    ),
  );
  if (lines.length === 0) return [];
  const detail = `In this order. Each replaces what an earlier run has left of it.\n\n${lines.join("\n")}`;
  return [warning(`The ${action} of ${formatRelease(values)} will run hooks`, detail)];
}
