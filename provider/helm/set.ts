import { Problem } from "../diagnostics.ts";
import type { Json } from "../kube/object/json.ts";
import { LIMITS } from "../kube/parse/limits.ts";

/** How a value is read: as by Helm's --set, --set-string or --set-literal. */
const SET_TYPES = ["auto", "string", "literal"];

export interface Setting {
  /** The argument that it comes from, for messages. */
  argument: string;
  name: string;
  value: string | null;
  type: string;
}

export interface Assignment {
  path: (string | number)[];
  /** Integers are bigints: Helm tells those of --set from the floats of a file. */
  value: Json;
}

const MAX_INDEX = 65_536;
const LONGEST_QUOTED_NAME = 100;
const EXPECTED_NAME = "Expected a name such as image.tag or hosts[0].name. A dot within a key is written \\\\.";
const OR_LITERALLY = 'or set type = "literal".';
const WORDS = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

/** What `--set NAME=VALUE` assigns. Errors never quote the value, which may be secret. */
export function parseSetting(setting: Setting): Assignment[] {
  const { name, value, type } = setting;
  const refuse = (cause: string): never => {
    throw invalidSetting(setting, cause);
  };
  if (!SET_TYPES.includes(type)) refuse(`Its type must be one of ${SET_TYPES.join(", ")}.`);
  const path = pathOf(name, refuse);
  if (type === "literal") return [{ path, value }];

  // As for helm_release, null is the empty text.
  const line = new Scanner(`${name}=${value ?? ""}`);
  const typed = (text: string): Json => (type === "string" ? text : typedValueOf(text));
  const assignments: Assignment[] = [];
  while (!line.isDone) {
    const key = line.readRawUntil("=,");
    if (!line.skip("=")) refuse(`Helm ends a value at a comma. Write it as \\\\, ${OR_LITERALLY}`);
    const path = pathOf(key, refuse);
    if (!line.skip("{")) {
      assignments.push({ path, value: typed(line.readUntil(",")) });
    } else {
      const items = [typed(line.readUntil(",}"))];
      while (line.skip(",")) items.push(typed(line.readUntil(",}")));
      if (!line.skip("}")) refuse(`Helm reads { as the start of a list. Write it as \\\\{ ${OR_LITERALLY}`);
      assignments.push({ path, value: items });
    }
    line.skip(",");
  }
  return assignments;
}

export function invalidSetting({ argument, name }: Setting, cause: string): Problem {
  const quoted = name.length > LONGEST_QUOTED_NAME ? `${name.slice(0, LONGEST_QUOTED_NAME)}...` : name;
  return new Problem(`${argument}: "${quoted}" is invalid`, cause);
}

function pathOf(name: string, refuse: (cause: string) => never): Assignment["path"] {
  const scanner = new Scanner(name);
  const path: Assignment["path"] = [];
  const add = (step: string | number): void => {
    if (path.push(step) > LIMITS.depth) refuse(`It has more than ${LIMITS.depth} levels.`);
  };
  do {
    add(scanner.readUntil(".[") || refuse(EXPECTED_NAME));
    while (scanner.skip("[")) {
      const index = scanner.readUntil("]");
      if (!scanner.skip("]") || !/^\d+$/.test(index) || Number(index) > MAX_INDEX) refuse(EXPECTED_NAME);
      add(Number(index));
    }
  } while (scanner.skip("."));
  return scanner.isDone ? path : refuse(EXPECTED_NAME);
}

function typedValueOf(text: string): Json {
  const word = WORDS.get(text.toLowerCase());
  if (word !== undefined) return word;
  // A leading zero makes it text, as does overflowing 64 bits.
  const isInteger = /^(?:0|[1-9]\d{0,18}|[-+]0*\d{1,19})$/.test(text);
  return isInteger && BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? BigInt(text) : text;
}

/** Reads a text in which a backslash makes the next character an ordinary one. */
class Scanner {
  private position = 0;

  constructor(private readonly text: string) {}

  get isDone(): boolean {
    return this.position >= this.text.length;
  }

  /** Passes the character, if it comes next. */
  skip(character: string): boolean {
    const isNext = this.text[this.position] === character;
    if (isNext) this.position++;
    return isNext;
  }

  /** The text before the next of these characters, with its backslashes. */
  readRawUntil(stops: string): string {
    const { text, position: start } = this;
    while (!this.isDone && !stops.includes(text.charAt(this.position))) {
      this.position += text[this.position] === "\\" ? 2 : 1;
    }
    return text.slice(start, this.position);
  }

  readUntil(stops: string): string {
    return this.readRawUntil(stops).replace(/\\(.?)/gs, "$1");
  }
}
