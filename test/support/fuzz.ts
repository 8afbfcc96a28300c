import fc from "fast-check";
import { Problem } from "../../provider/diagnostics.ts";

/** Texts made of a parser's own tokens, with a few strays. */
export function textsOf(tokens, maxLength = 12) {
  const stray = fc.oneof(fc.string({ unit: "binary", maxLength: 2 }), fc.constantFrom("__proto__", "constructor"));
  const unit = fc.oneof({ arbitrary: fc.constantFrom(...tokens), weight: 15 }, stray);
  return fc.string({ unit, maxLength, size: "max" });
}

/** A short text, repeated between two others. A parser whose cost is not in proportion runs out of time on these. */
export function longTextsOf(tokens, repeats) {
  const part = textsOf(tokens, 3);
  return fc.tuple(part, part, part).map(([start, middle, end]) => start + middle.repeat(repeats) + end);
}

/** Undefined if the input is refused. Any other error would reach users as "failed unexpectedly". */
export function resultOrProblem(parse) {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
}
