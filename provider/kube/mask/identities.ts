// A message also names objects that no document declares, and a name may look generated.
import { looksRandom } from "./randomness.ts";
import { blank } from "./spans.ts";

/** The id of an object or of a resource. */
const ID = /\b(?:uid|id|owner)(?: in [\w ]{1,30})?\W{1,4}[-\da-f]{36}\b/gi;
/** As the server and a command line name one. */
const NAMESPACE = /(?<=\bnamespaces? "|--namespace[ =])[-a-z\d]{1,63}(?![^\s"`.,])/g;
/** Kind/namespace/name, or Kind/name. */
const REFERENCE = /(?<![^\s"(])([A-Z][A-Za-z\d]{2,62})(?:\/[-.:a-z\d]{1,253}){1,2}(?![^\s"),;])/g;
/** A shorter kind, such as VMRule, says too little about how it was made. */
const SHORTEST_JUDGED = 10;

/** The same text, with spaces in place of the ids and names. */
export function withoutIdentities(message: string): string {
  const isBase64 = (kind: string): boolean => kind.length >= SHORTEST_JUDGED && looksRandom(kind);
  return message
    .replace(ID, blank)
    .replace(NAMESPACE, blank)
    .replace(REFERENCE, (found, kind: string) => (isBase64(kind) ? found : blank(found)));
}
