import { type Field, pathsFor } from "../fields/fields.ts";
import { withoutFields } from "../fields/ignored.ts";
import type { Step } from "../fields/path.ts";
import { isGuess } from "../fields/selector.ts";
import { type KubeObject, type Ref, refOf, stubOf } from "../object/identity.ts";
import { at, digestOf, isObject, listAt, objectAt, parseJson, stringifyForTerraform, withAt } from "../object/json.ts";
import { CRD, isKind, type Scopes, scopesDefinedBy } from "../object/kinds.ts";
import { type SelectableRef, selectableRefOf } from "../object/namespace.ts";
import { CHANGED_OUTSIDE, type MaskOptions, maskObject } from "./mask.ts";
import { isSetting } from "./names.ts";
import { restored } from "./restore.ts";
import { linesOf, SecretFinder, secretValuesOf } from "./secrets.ts";

const STATUS_KEY = "(status)";
/** The middle of Kind/namespace/name. */
const NAMESPACES = /(?<=\w\/)[-a-z\d]+(?=\/)/g;

/** The namespace and the name of the same. */
const IDENTITY_PARTS = /(?<=\w\/)[-.a-z\d]+/g;

export interface DisplayRules {
  /** The resource's `namespace`, which selectors see in documents that name none. */
  namespace: string | null;
  ignoreFields: readonly Field[];
  sensitiveFields: readonly Field[];
  nonsensitiveFields?: readonly Field[];
  sensitiveValues: readonly string[];
}

/** An object as it was last declared, and its entry in `manifests` then. */
export interface Before {
  document: KubeObject | undefined;
  shown: string;
}

/** Writes the entries of `manifests` for one content, and keeps what it masks out of messages. */
export class Display {
  private readonly secrets: string[];
  private readonly finder: SecretFinder;
  private readonly scopes: Scopes;

  constructor(
    private readonly rules: DisplayRules,
    private readonly objects: readonly KubeObject[],
  ) {
    this.scopes = scopesDefinedBy(objects);
    this.secrets = objects.flatMap(secretValuesOf);
    const names = namesIn(objects.map(refOf));
    const publicWords = [...names, rules.namespace, ...this.secrets.filter(isSetting)];
    this.finder = new SecretFinder(this.secrets, rules.sensitiveValues, publicWords.join(" "), names);
  }

  show(document: KubeObject, before?: Before): string {
    return stringifyForTerraform(this.mask(document, before, {}));
  }

  showDrift(drifted: KubeObject, before: Before): string {
    return stringifyForTerraform(this.mask(drifted, before, { isDrift: true }));
  }

  /**
   * An entry that any release stored, with today's masks. It keeps its revisions, its drift and its status, and gains no
   * field. Without its document it can only gain masks.
   */
  upgrade(shown: string, document?: KubeObject): string {
    const stored = objectAt(parseJson(shown)) as KubeObject;
    // Drift may have moved the items of a list, so that the document no longer says what a mask stands for.
    const own = shown.includes(CHANGED_OUTSIDE) ? undefined : document;
    const object = restored(stored, own && this.visible(own)) as KubeObject;
    const before = { declared: object, shown: stored };
    const masked = maskObject(withAt(object, [STATUS_KEY], undefined) as KubeObject, {
      ...this.optionsFor(object),
      before,
    });
    return stringifyForTerraform(withAt(masked, [STATUS_KEY], at(stored, STATUS_KEY)));
  }

  /** Whether the resource's `namespace`, which may be unknown, could show a word that is now masked where it recurs. */
  dependsOnNamespace(): boolean {
    const words = this.secrets.map((value) => value.trim()).filter((value) => /^[-a-z\d]{1,63}$/.test(value));
    if (words.length === 0) return false;
    const other = new Display({ ...this.rules, namespace: words.join(" ") }, this.objects);
    return this.objects.some((object) => other.show(object) !== this.show(object));
  }

  /**
   * Takes every masked value out of a text, ignored fields included: they are sent, so errors can quote them.
   * What a name or its shape gives away goes too, whether or not a document holds it.
   * `summaries` are printed as they are, and may show a namespace that no document names.
   */
  redactor(summaries: readonly string[] = []): (text: string) => string {
    const refs = this.objects.map((object) => selectableRefOf(object, this.rules.namespace));
    const namespaces = summaries.flatMap((summary) => summary.match(NAMESPACES) ?? []);
    const identities = new Set([...refs.flatMap(Object.values), ...namespaces]);
    const hidden = new Set(this.secrets);
    const requested = new Set<string>();
    const onHidden = (text: string, isRequested: boolean): void => {
      if (identities.has(text)) return;
      hidden.add(text);
      if (isRequested) requested.add(text);
    };
    for (const object of this.objects) maskObject(withSchemaDigests(object), { ...this.optionsFor(object), onHidden });
    const settings = [...hidden].filter((text) => isSetting(text) && !requested.has(text));
    // A value too short to look for by itself is unmistakable in the server's quotes.
    const short = [...hidden].filter((text) => text.length > 0 && text.length < 4 && !identities.has(text));
    const exact = [...this.rules.sensitiveValues, ...short.map((text) => `"${text}"`)];
    const finder = new SecretFinder(
      [...hidden, ...linesOf([...hidden, ...exact])],
      exact,
      [...namesIn(refs), ...namespaces, ...settings].join(" "),
      [...namesIn(refs), ...summaries.flatMap((summary) => summary.match(IDENTITY_PARTS) ?? [])],
    );
    return (text) => finder.redact(text);
  }

  private mask(object: KubeObject, before: Before | undefined, options: Partial<MaskOptions>): KubeObject {
    return maskObject(this.visible(object), {
      ...this.optionsFor(object),
      before: before && { declared: before.document && this.visible(before.document), shown: parseJson(before.shown) },
      ...options,
    });
  }

  private visible(object: KubeObject): KubeObject {
    const ignored = pathsFor(this.rules.ignoreFields, selectableRefOf(object, this.rules.namespace, this.scopes));
    return withSchemaDigests(withoutFields(object, ignored));
  }

  private optionsFor(object: KubeObject): MaskOptions {
    const { namespace, sensitiveFields, nonsensitiveFields = [] } = this.rules;
    const ref = selectableRefOf(object, namespace, this.scopes);
    return {
      finder: this.finder,
      sensitive: pathsFor(sensitiveFields, ref),
      nonsensitive: unmaskedPathsFor(nonsensitiveFields, ref),
    };
  }
}

/** A guess may mask, but never unmask. */
function unmaskedPathsFor(fields: readonly Field[], ref: SelectableRef): Step[][] {
  const certain = fields.filter(({ selector }) => !isGuess(selector, ref));
  return pathsFor(certain, ref);
}

/** A stored `manifests` with today's masks. `documents` are by key, as far as they are known. */
export function upgradeManifests(
  manifests: Record<string, string>,
  rules: DisplayRules,
  documents: ReadonlyMap<string, KubeObject> = new Map(),
): Record<string, string> {
  const entries = Object.entries(manifests);
  const stubs = entries.flatMap(([key, shown]) =>
    documents.has(key) ? [] : stubOf(refOf(parseJson(shown) as KubeObject)),
  );
  const display = new Display(rules, [...documents.values(), ...stubs]);
  return Object.fromEntries(entries.map(([key, shown]) => [key, display.upgrade(shown, documents.get(key))]));
}

function namesIn(refs: readonly Ref[]): Set<string> {
  return new Set(refs.flatMap(({ name, namespace }) => [name, namespace]));
}

export function showIdentity(ref: Ref): string {
  return stringifyForTerraform(stubOf(ref));
}

/** Adds a line that no plan has, so that the next plan shows the object as unfinished. Undefined removes it. */
export function withStatus(shown: string, status: string | undefined): string {
  if (status === undefined && !shown.includes(STATUS_KEY)) return shown;
  return stringifyForTerraform(withAt(objectAt(parseJson(shown)), [STATUS_KEY], status));
}

export function hasStatus(shown: string): boolean {
  return withStatus(shown, undefined) !== shown;
}

function withSchemaDigests(object: KubeObject): KubeObject {
  if (!isKind(object, CRD) || !Array.isArray(at(object, "spec", "versions"))) return object;
  const versions = listAt(object, "spec", "versions").map((version) => {
    const schema = at(version, "schema", "openAPIV3Schema");
    if (!isObject(version) || schema === undefined) return version;
    return withAt(version, ["schema", "openAPIV3Schema"], `(schema sha256:${digestOf(schema)})`);
  });
  return withAt(object, ["spec", "versions"], versions) as KubeObject;
}
