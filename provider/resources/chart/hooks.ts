import type { ChartValues } from "../../../schema/chart.ts";
import { type Diagnostic, warning } from "../../diagnostics.ts";
import type { Hook } from "../../engine/hooks.ts";
import { type HookEvent, hasDeletePolicy, hooksFor } from "../../helm/hooks.ts";
import { formatRef, type KubeObject, refOf } from "../../manifest/identity.ts";
import type { Config } from "./arguments.ts";

export type Action = "install" | "upgrade" | "delete";

/** The hooks that run at an event, in order. */
export function hooksAt(event: HookEvent, hooks: readonly KubeObject[], _values: Config): Hook[] {
  return hooksFor(event, hooks).map((object) => ({
    object,
    deletion: {
      before: hasDeletePolicy(object, "before-hook-creation"),
      succeeded: hasDeletePolicy(object, "hook-succeeded"),
      failed: hasDeletePolicy(object, "hook-failed"),
    },
  }));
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
  return [warning(`The ${action} of ${releaseOf(values)} will run hooks`, detail)];
}

/** Terraform folds warnings with the same summary into one, so each names its release. */
export function releaseOf({ namespace, name }: ChartValues): string {
  return `${namespace}/${name}`;
}
