import type { Diagnostic } from "../diagnostics.ts";
import { isHook } from "../helm/hooks.ts";
import { parseField } from "../kube/fields/fields.ts";
import { customise, customiseSome } from "../kube/fields/overrides.ts";
import { type Selector, selects } from "../kube/fields/selector.ts";
import { Display, type DisplayRules } from "../kube/mask/display.ts";
import type { KubeObject, Ref } from "../kube/object/identity.ts";
import { selectableRefsOf } from "../kube/object/namespace.ts";
import type { Declared } from "../kube/parse/declared.ts";
import { known, type Pending } from "../plugin/values.ts";
import { displayRulesOf } from "./arguments.ts";
import { customisationOf } from "./customisation.ts";
import type { SharedValues } from "./values.ts";

/** What a source yields. */
export interface Documents {
  /** Before `overrides` and `exclude`. */
  written: Declared;
  /** The keys of those that come from a chart's crds/. */
  crds?: ReadonlySet<string>;
  hooks?: readonly KubeObject[];
}

/** Documents, with the arguments that change and mask them. Most plans never need them, so they are read on demand. */
export class Content {
  /** Undefined while they are unknown, and for write-only content in a state. */
  readonly documents: () => Documents | undefined;
  /** After `overrides` and `exclude`. Undefined also while those are unknown. */
  readonly declared = once((): Declared | undefined => {
    const written = this.documents()?.written;
    return written && this.customised(written);
  });

  constructor(
    readonly args: Pending<SharedValues>,
    read: () => Documents | undefined = () => undefined,
    readonly isWriteOnly = false,
  ) {
    this.documents = once(read);
  }

  /** After `overrides` and `exclude`. */
  hooks(): KubeObject[] {
    const hooks = (this.documents()?.hooks ?? []).filter(isHook);
    // Keyed by position, because two hooks may have one name.
    const written = new Map(hooks.map((object, index) => [String(index), { object, place: "A hook" }]));
    return objectsOf(this.customised(written) ?? written);
  }

  /** The same content, as far as state may hold it. */
  visible(): Content {
    return this;
  }

  /** The documents both with and without overrides. A secret is one in either. */
  allObjects(): KubeObject[] {
    return [...new Set([...objectsOf(this.documents()?.written), ...objectsOf(this.declared())])];
  }

  /** How selectors see the declared objects. */
  refs(): Ref[] {
    return selectableRefsOf(objectsOf(this.declared()), known(this.args.namespace) || null);
  }

  rules(): DisplayRules {
    const rules = displayRulesOf(this.args);
    // All of a write-only content counts as secret.
    return this.isWriteOnly ? { ...rules, sensitiveFields: [parseField("*", "content_wo")] } : rules;
  }

  /** Throws unless each entry of `overrides` and `exclude` selects something. */
  checkCustomisation(): void {
    const [{ written, hooks = [] } = {}, customisation] = [this.documents(), customisationOf(this.args)];
    if (!written || !customisation) return;
    const { overrides, exclude, namespace } = customisation;
    const [objects, others] = [selectableRefsOf(objectsOf(written), namespace), selectableRefsOf(hooks, namespace)];
    const isForObjects = (selector: Selector): boolean =>
      objects.some((ref) => selects(selector, ref)) || !others.some((ref) => selects(selector, ref));
    customise(written, {
      overrides: overrides.filter(({ selector }) => isForObjects(selector)),
      exclude: exclude.filter(isForObjects),
      namespace,
    });
  }

  /** Takes the masked values out of diagnostics. */
  redact(diagnostics: Diagnostic[]): Diagnostic[] {
    if (diagnostics.length === 0) return diagnostics;
    const redact = new Display(this.rules(), this.readableObjects()).redactor(
      diagnostics.map(({ summary }) => summary),
    );
    return diagnostics.map((diagnostic) => ({ ...diagnostic, detail: redact(diagnostic.detail) }));
  }

  private customised(written: Declared): Declared | undefined {
    const customisation = customisationOf(this.args);
    if (customisation === undefined) return undefined;
    const isPlain = customisation.overrides.length + customisation.exclude.length === 0;
    return isPlain ? written : customiseSome(written, customisation).declared;
  }

  private readableObjects(): KubeObject[] {
    try {
      return [...this.allObjects(), ...this.hooks()];
    } catch {
      // The diagnostic is that it cannot be read, and quotes nothing.
      return [];
    }
  }
}

/** Takes the masked values of several contents out of diagnostics. */
export function redacted(
  diagnostics: Diagnostic[],
  ...contents: (Pick<Content, "redact"> | undefined)[]
): Diagnostic[] {
  return contents.reduce((all, content) => content?.redact(all) ?? all, diagnostics);
}

export function objectsOf(declared: Declared | undefined): KubeObject[] {
  return [...(declared?.values() ?? [])].map(({ object }) => object);
}

function once<T>(compute: () => T): () => T {
  let result: [T] | undefined;
  return () => {
    result ??= [compute()];
    return result[0];
  };
}
