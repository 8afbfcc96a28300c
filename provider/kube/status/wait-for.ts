import { Problem } from "../../diagnostics.ts";
import { parsePath, valuesAt } from "../fields/path.ts";
import type { KubeObject } from "../object/identity.ts";
import { textAt } from "../object/json.ts";
import {
  conditionOf,
  describeCondition,
  isStale,
  NOT_OBSERVED,
  READY,
  type Readiness,
  readinessOf,
  waiting,
} from "./readiness.ts";

/** Judges an object, or its absence. */
export type Check = (live: KubeObject | undefined) => Readiness;

const whenPresent =
  (rule: (live: KubeObject) => Readiness): Check =>
  (live) =>
    live ? rule(live) : waiting("it does not exist");

export const checkReady: Check = whenPresent(readinessOf);

/** Reads what `kubectl wait --for` takes. The check runs on polled objects, so waiting needs no right to watch. */
export function parseWaitFor(expression: string): Check {
  if (/^create$/i.test(expression)) return whenPresent(() => READY);
  if (/^delete$/i.test(expression)) return (live) => (live ? waiting("it still exists") : READY);

  const [, type, status = "True"] = /^condition=([^=]+)(?:=(.+))?$/i.exec(expression) ?? [];
  if (type !== undefined) return whenPresent((live) => checkCondition(live, type, status));

  const [, braced, bare, wanted] =
    /^jsonpath=['"]?(?:\{\$?(.+)\}|((?:[^={}[]*\[.*\]|[^={}[])[^={}[]*?))['"]?(?:=['"]?(.+?)['"]?)?$/.exec(
      expression,
    ) ?? [];
  const source = braced ?? bare;
  const path = source === undefined ? undefined : parsePath(source);
  if (path === undefined) {
    throw new Problem(
      `Invalid wait_for expression "${expression}"`,
      "Expected condition=TYPE[=STATUS], jsonpath={.path}[=VALUE], create or delete.",
    );
  }
  return whenPresent((live) => {
    const values = valuesAt(live, path).filter((value) => value !== null);
    if (values.length === 0) return waiting(`${source} is not set`);
    if (wanted === undefined || values.every((value) => typeof value !== "object" && String(value).trim() === wanted)) {
      return READY;
    }
    // Only a status is safe to quote: the path may lead into a Secret.
    const found = /^\.?status\./.test(source ?? "") && typeof values[0] !== "object" ? ` ${values[0]},` : "";
    return waiting(`${source} is${found} not ${wanted}`);
  });
}

function checkCondition(live: KubeObject, type: string, status: string): Readiness {
  const condition = conditionOf(live, type);
  if (condition === undefined) return waiting(`it has no condition ${type}`);
  if (isStale(live, condition) || isStale(live, live.status)) return NOT_OBSERVED;
  const matches = textAt(condition, "status")?.toLowerCase() === status.toLowerCase();
  return matches ? READY : waiting(describeCondition(condition));
}
