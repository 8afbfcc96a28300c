import type { Json } from "./json.ts";

/** Under these keys the server respells amounts: 0.5 becomes "500m". */
export const QUANTITY_KEYS = new Set([
  "requests",
  "limits",
  "hard",
  "capacity",
  "overhead",
  "sizeLimit",
  "divisor",
  "averageValue",
  "target",
]);

const SUFFIXES = new Map(
  Object.entries({ n: 1e-9, u: 1e-6, m: 1e-3, "": 1, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18 }).concat(
    ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].map((suffix, index) => [suffix, 1024 ** (index + 1)]),
  ),
);

/** Whether two values spell the same Kubernetes quantity. False if either is none. */
export function isSameQuantity(a: Json, b: Json): boolean {
  const [first = 0, second = 0] = [a, b].map((value) => {
    const text = typeof value === "object" ? "" : String(value);
    const [, amount, suffix = ""] = /^([-+]?[\d.]+(?:[eE][-+]?\d+)?)([a-zA-Z]*)$/.exec(text) ?? [];
    return Number(amount) * (SUFFIXES.get(suffix) ?? Number.NaN);
  });
  return Math.abs(first - second) <= Math.abs(first) * 1e-12;
}
