import { groupKindOf, type KubeObject, keyOf, refOf } from "../manifest/identity.ts";
import { at, isObject, listAt, parseJson } from "../manifest/json.ts";

/** What kubectl has printed of an object that it handled: the stored object, or true for its name. */
export type Printed = KubeObject | true | undefined;

/** Indented JSON closes a document, and nothing else, with a brace at the start of a line. */
const DOCUMENT = /^\{\n.*?\n\}\n/gms;

const identityOf = (object: KubeObject): string => keyOf(refOf(object));
/** As `--output=name` has it, without the namespace. */
const nameOf = (object: KubeObject): string => `${groupKindOf(object)}/${object.metadata.name}`;

/** Reads `--output=json` or `--output=name`, which may still be cut off, and answers for each object in order. */
export function findPrinted(objects: readonly KubeObject[], stdout: string): Printed[] {
  const documents = (stdout.match(DOCUMENT) ?? []).map(parseJson);
  const items = documents.flatMap((one) => (at(one, "kind") === "List" ? listAt(one, "items") : [one]));
  const stored = items.filter(isObject) as KubeObject[];
  if (stored.length > 0) return pairUp(objects.map(identityOf), stored.map(identityOf)).map((index) => stored[index]);
  return pairUp(objects.map(nameOf), stdout.split("\n").slice(0, -1)).map((index) => index >= 0 || undefined);
}

/** Where each sent label was printed, or -1. Equal labels cannot be told apart, so they count only if all are there. */
function pairUp(sent: readonly string[], printed: readonly string[]): number[] {
  const [sentAt, printedAt] = [positionsOf(sent), positionsOf(printed)];
  return sent.map((label, index) => {
    const [from = [], to = []] = [sentAt.get(label), printedAt.get(label)];
    return from.length === to.length ? (to[from.indexOf(index)] ?? -1) : -1;
  });
}

function positionsOf(labels: readonly string[]): Map<string, number[]> {
  const positions = new Map<string, number[]>();
  for (const [index, label] of labels.entries()) positions.set(label, [...(positions.get(label) ?? []), index]);
  return positions;
}
