import type { Kind } from "./model.ts";

const HELPERS = `/** Marks the kind of an embedded resource that has no types here: \`kind: "Bucket" as OtherKind\`. */
export type OtherKind = string & { readonly otherKind: true };

/** A resource inside another, as in a Composition. Patches may complete it, so it requires no other field. */
export type EmbeddedResource = Embedded<AnyResource> | { apiVersion: string; kind: OtherKind; [field: string]: unknown };

type Embedded<T> = T extends AnyResource ? { apiVersion: T["apiVersion"]; kind: T["kind"] } & Incomplete<T> : never;

type Incomplete<T> = T extends { kind: OtherKind }
  ? T
  : T extends (infer Item)[]
    ? Incomplete<Item>[]
    : T extends object
      ? { [Field in keyof T]?: Incomplete<T[Field]> }
      : T;
`;

const RESERVED = ["AnyResource", "EmbeddedResource", "OtherKind"];
const STAGES = ["alpha", "beta", ""];

/** "apps/v1" as appsV1. */
export function aliasOf(module: string): string {
  const alias = module.replace(/\W+(\w?)/g, (_all, letter: string) => letter.toUpperCase());
  return /^\d/.test(alias) ? `_${alias}` : alias;
}

export function indexOf(kinds: Kind[]): string {
  const modules = [...new Set(kinds.map(({ module }) => module))];
  const union = kinds.map(({ module, name }) => `\n  | ${aliasOf(module)}.${name}`).join("");
  return [
    ...modules.map((module) => `import type * as ${aliasOf(module)} from "./${module}.js";`),
    "",
    ...modules.map((module) => `export type { ${aliasOf(module)} };`),
    ...preferred(kinds).map(({ module, name }) => `export type { ${name} } from "./${module}.js";`),
    "",
    "/** Any of these kinds, told apart by apiVersion and kind. */",
    `export type AnyResource =${union};`,
    "",
    HELPERS,
  ].join("\n");
}

/** What a bare name stands for: the newest stable version, in the core group or else the only group that has it. */
function preferred(kinds: Kind[]): Kind[] {
  const names = new Set(kinds.map(({ name }) => name).filter((name) => !RESERVED.includes(name)));
  return [...names].flatMap((name) => {
    const named = kinds.filter((kind) => kind.name === name);
    const core = named.filter(({ module }) => module.startsWith("core/"));
    const candidates = core.length > 0 ? core : named;
    if (new Set(candidates.map(({ module }) => module.split("/")[0])).size > 1) return [];
    return candidates.sort((a, b) => priorityOf(b) - priorityOf(a)).slice(0, 1);
  });
}

/** Kubernetes' order of versions: v2, v1, v2beta1, v1beta2, v1alpha1, anything else. */
function priorityOf({ module }: Kind): number {
  const [, major, stage = "", minor = 0] = /\/v(\d+)(?:(alpha|beta)(\d+))?$/.exec(module) ?? [];
  return major === undefined ? -1 : STAGES.indexOf(stage) * 1e8 + Number(major) * 1e4 + Number(minor);
}
