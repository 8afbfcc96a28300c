import { type IResolveContext, Token } from "cdktf";
import { expressionOf } from "./expression";

/**
 * The `content` of a Manifest, from plain objects, cdk8s charts or lists of them. Keys and text reach the cluster as
 * written, `${HOME}` included. Tokens resolve. The sources are read when the stack is synthesised.
 */
export function toContent(...sources: object[]): string {
  for (const source of sources) {
    if (typeof source !== "object" || source === null) {
      throw new TypeError(
        `toContent takes objects, lists of objects or cdk8s charts, not ${source === null ? "null" : typeof source}.`,
      );
    }
  }
  return Token.asString({
    creationStack: [],
    resolve(context: IResolveContext): string {
      const expression = `jsonencode(${expressionOf(sources.flat(), context, "objects")})`;
      return context.suppressBraces ? expression : `\${${expression}}`;
    },
  });
}
