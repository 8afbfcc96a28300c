import type { Block } from "../../schema/block.ts";
import type { ApplyOptions, WaitRule } from "../changeset/options.ts";
import { type Diagnostic, Problem, warning } from "../diagnostics.ts";
import { type Field, parseField } from "../kube/fields/fields.ts";
import {
  parseSelector,
  refuseGuesses,
  SELECTOR_ADVICE,
  type Selector,
  selects,
  specificityOf,
} from "../kube/fields/selector.ts";
import type { DisplayRules } from "../kube/mask/display.ts";
import { parseExports } from "../kube/mask/exports.ts";
import type { Ref } from "../kube/object/identity.ts";
import { equal, type Json } from "../kube/object/json.ts";
import { parseDuration } from "../kube/parse/duration.ts";
import { parseWaitFor } from "../kube/status/wait-for.ts";
import { isWhollyKnown, known, type Pending, Unknown } from "../plugin/values.ts";
import { customisationOf } from "./customisation.ts";
import type { SharedValues } from "./values.ts";

/** Here an argument that is not known yet counts as not set. */
type Arguments = Pending<SharedValues>;

const CASCADES = ["background", "foreground", "orphan"];
export const DNS_LABEL = /^[a-z\d](?:[-a-z\d]{0,61}[a-z\d])?$/;
const APP_NAME = /^[a-z\d](?:[-.a-z\d]{0,200}[a-z\d])?$/;
const SELECTOR_LISTS = ["keep", "allow_prune", "allow_recreate"] as const;
const FIELD_LISTS = ["ignore_fields", "sensitive_fields", "nonsensitive_fields"] as const;

export function validateArguments(config: Arguments): void {
  const [cascade, namespace, app] = [config.cascade, config.namespace, config.app].map(known);
  const lowerCase = "Expected lower-case letters, digits and hyphens.";
  refuseFaults([
    [
      cascade != null && !CASCADES.includes(cascade),
      `Invalid cascade "${cascade}"`,
      `Expected one of ${CASCADES.join(", ")}.`,
    ],
    [namespace && !DNS_LABEL.test(namespace), `Invalid namespace "${namespace}"`, lowerCase],
    [app != null && !APP_NAME.test(app), `Invalid app "${app}"`, lowerCase],
  ]);
  for (const operation of ["create", "update", "delete"] as const) timeoutOf(config, operation);
  optionsOf(config, "", "");
  displayRulesOf(config);
  customisationOf(config);
  parseExports(known(config.export) ?? {});
}

export function refuseFaults(faults: [isFaulty: unknown, summary: string, detail: string][]): void {
  const [, summary, detail] = faults.find(([isFaulty]) => isFaulty) ?? [];
  if (summary) throw new Problem(summary, detail);
}

/** The names of all that a configuration can set. */
export function argumentsOf({ attributes, blocks = {} }: Block): string[] {
  return [...Object.keys(attributes).filter((name) => attributes[name]?.use !== "computed"), ...Object.keys(blocks)];
}

export function haveSameArguments(prior: SharedValues, config: Arguments, names: readonly string[]): boolean {
  const [before, after]: Record<string, unknown>[] = [prior, { ...config, wait: config.wait ?? true }];
  return names.every(
    (name) => !(after?.[name] instanceof Unknown) && equal(after?.[name] as Json, before?.[name] as Json),
  );
}

/** Whether all that decides how objects are written is known. */
export function areArgumentsKnown({ id, changes, manifests, inventory, exported, ...args }: Arguments): boolean {
  return isWhollyKnown(args);
}

export function timeoutOf(
  { timeouts }: Pick<Arguments, "timeouts">,
  operation: "create" | "update" | "delete",
): number {
  return parseDuration(known(timeouts)?.[operation], `timeouts.${operation}`);
}

export function optionsOf(values: Arguments, owner: string, appNamespace: string | undefined): ApplyOptions {
  const app = known(values.app);
  const name = known(values.name);
  const failAfter = known(values.fail_after);
  return {
    owner,
    release: name && `${known(values.namespace) || "default"}/${name}`,
    namespace: known(values.namespace) || null,
    app: app && appNamespace ? { name: app, namespace: appNamespace } : undefined,
    takeOwnership: known(values.take_ownership) ?? false,
    mode: {
      serverSide: known(values.server_side) ?? false,
      forceConflicts: known(values.force_conflicts) ?? false,
      fieldManager: known(values.field_manager) || null,
      // As in Helm. A chart's user cannot take a misplaced field out of it.
      ...(name && { fieldValidation: "Warn" }),
    },
    ignoreFields: fieldsOf(values, "ignore_fields"),
    revertManagers: (known(values.revert_managers) ?? []).map(parseWildcard),
    deletion: {
      keep: selectorsOf(values, "keep"),
      allowPrune: selectorsOf(values, "allow_prune"),
      allowRecreate: selectorsOf(values, "allow_recreate"),
      cascade: known(values.cascade) ?? "background",
    },
    wait: known(values.wait) ?? true,
    waitFor: waitRulesOf(values),
    failAfterMs: failAfter == null ? undefined : parseDuration(failAfter, "fail_after"),
    restartOnConfigChange: known(values.restart_on_config_change) ?? false,
  };
}

/** As `optionsOf`, assuming the worst of what is unknown: that objects move, and that they may be recreated. */
export function assumedOptionsOf(values: Arguments, owner: string, appNamespace: string | undefined): ApplyOptions {
  const allowRecreate = values.allow_recreate instanceof Unknown ? ["*"] : values.allow_recreate;
  const namespace = values.namespace instanceof Unknown ? "(known after apply)" : values.namespace;
  return optionsOf({ ...values, namespace, allow_recreate: allowRecreate }, owner, appNamespace);
}

export function displayRulesOf(values: Arguments): DisplayRules {
  return {
    namespace: known(values.namespace) || null,
    ignoreFields: fieldsOf(values, "ignore_fields"),
    sensitiveFields: fieldsOf(values, "sensitive_fields"),
    nonsensitiveFields: fieldsOf(values, "nonsensitive_fields"),
    sensitiveValues: (known(values.sensitive_values) ?? []).filter(Boolean),
  };
}

/** Selectors that match nothing are most likely misspelt. `leaving` are tracked objects that are no longer declared. */
export function checkSelectors(values: Arguments, declared: readonly Ref[], leaving: readonly Ref[]): Diagnostic[] {
  const unmatched = (selectors: Selector[], refs: readonly Ref[]): string[] =>
    selectors
      .filter((selector) => selector.text !== "*" && !refs.some((ref) => selects(selector, ref)))
      .map(({ text }) => `"${text}"`);
  const unawaitable = unmatched(
    waitRulesOf(values).map(({ selector }) => selector),
    declared,
  );
  if (unawaitable.length > 0)
    throw new Problem(`wait_for: ${unawaitable.join(", ")} matches no object`, SELECTOR_ADVICE);

  for (const name of values.namespace instanceof Unknown ? [] : (["ignore_fields", "nonsensitive_fields"] as const)) {
    for (const { selector } of fieldsOf(values, name)) refuseGuesses([selector], declared, name);
  }

  const lists = [
    ...SELECTOR_LISTS.map((name) => [name, selectorsOf(values, name)] as const),
    ...FIELD_LISTS.map((name) => [name, fieldsOf(values, name).map(({ selector }) => selector)] as const),
  ];
  return lists.flatMap(([name, selectors]) => {
    const texts = unmatched(selectors, [...declared, ...leaving]);
    return texts.length > 0 ? warning(`${name}: ${texts.join(", ")} matches no object`, SELECTOR_ADVICE) : [];
  });
}

function waitRulesOf(values: Arguments): WaitRule[] {
  return Object.entries(known(values.wait_for) ?? {})
    .filter(([, expression]) => expression !== null)
    .map(([text, expression]) => ({
      selector: parseSelector(text, "wait_for"),
      expression,
      check: expression === "none" ? undefined : parseWaitFor(expression),
    }))
    .sort((a, b) => specificityOf(b.selector) - specificityOf(a.selector));
}

function selectorsOf(values: Arguments, name: (typeof SELECTOR_LISTS)[number]): Selector[] {
  return (known(values[name]) ?? []).map((text) => parseSelector(text ?? "", name));
}

function fieldsOf(values: Arguments, name: (typeof FIELD_LISTS)[number]): Field[] {
  return (known(values[name]) ?? []).map((text) => parseField(text ?? "", name));
}

function parseWildcard(text: string | null): RegExp {
  if (!text) throw new Problem("revert_managers has an empty entry", 'Expected a field manager, such as "kubectl-*".');
  return new RegExp(`^${text.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replace(/\*+/g, ".*")}$`);
}
