import { randomBytes } from "node:crypto";
import type { ChartValues } from "../../../schema/chart.ts";
import type { DesiredRelease } from "../../changeset/release.ts";
import type { Rendering } from "../../helm/render.ts";
import type { StoredRelease } from "../../inventory/private-state.ts";
import { type StoredRendering, unpackRendering } from "../../inventory/stored-rendering.ts";
import { concealedFieldsOf } from "../../kube/fields/concealed.ts";
import type { DisplayRules } from "../../kube/mask/display.ts";
import { type KubeObject, keyOf, refOf } from "../../kube/object/identity.ts";
import { declaredPartOf } from "../../kube/object/server-fields.ts";
import type { Declared } from "../../kube/parse/declared.ts";
import { byKey } from "../../kube/parse/objects.ts";
import { Content, type Documents } from "../../lifecycle/content.ts";
import type { State } from "../../lifecycle/state.ts";
import { known } from "../../plugin/values.ts";
import { type Config, DEFAULT_NAMESPACE, sensitiveValuesOf, textsOf, withoutWriteOnly } from "./arguments.ts";
export type Prior = State<ChartValues>;

type Rendered = Pick<Rendering, "crds" | "objects" | "hooks" | "sources">;

const unpacked = new WeakMap<StoredRelease, StoredRendering>();

export function storedRenderingOf(release: StoredRelease): StoredRendering {
  const rendering = unpacked.get(release) ?? unpackRendering(release.rendering);
  unpacked.set(release, rendering);
  return rendering;
}

/** The content of a rendering, or without one a content that is unknown. Errors name the chart's files. */
export function renderedContent(args: Config, rendering?: Rendered & { visible?: Rendered }): Content {
  const visible = rendering?.visible && renderedContent(args, rendering.visible);
  return contentWith(args, visible, () => {
    if (rendering === undefined) return undefined;
    const { crds, objects, hooks, sources } = rendering;
    const templated = new Set(objects.map((object) => keyOf(refOf(object))));
    // A template may repeat what crds/ has.
    const untemplated = crds.filter((object) => !templated.has(keyOf(refOf(object))));
    const written = declare([...untemplated, ...objects], (key) => sources.get(key));
    return { written, crds: new Set(untemplated.map((object) => keyOf(refOf(object)))), hooks };
  });
}

/** The stored rendering under some arguments: as it was last "sent", or as it is "intended" to be. */
export function storedContent(
  args: Config,
  { release, entries }: Pick<Prior, "release" | "entries">,
  which: "sent" | "intended",
  revealing?: (document: KubeObject) => KubeObject,
): Content {
  const visible = revealing && storedContent(args, { release, entries }, which);
  return contentWith(args, visible, () => {
    if (!release?.rendering) return undefined;
    const { documents, intended = documents, hooks } = storedRenderingOf(release);
    const crds = new Set(entries.flatMap(({ key, traits }) => (traits.isFromCrds ? key : [])));
    const stored = which === "sent" ? documents : intended;
    return { written: declare(revealing ? stored.map(revealing) : stored), crds, hooks };
  });
}

/** A release that does nothing yet. */
export function releaseOf(args: Config, content: Content, more: Partial<DesiredRelease> = {}): DesiredRelease {
  return {
    name: known(args.name) ?? "(known after apply)",
    namespace: known(args.namespace) ?? DEFAULT_NAMESPACE,
    action: "repair",
    revision: 0,
    run: randomBytes(6).toString("hex"),
    createsNamespace: known(args.create_namespace) ?? false,
    hooks: known(args.disable_hooks) || !more.action ? [] : content.hooks(),
    maxHistory: Number(known(args.max_history) ?? DEFAULT_MAX_HISTORY),
    ...more,
  };
}

const DEFAULT_MAX_HISTORY = 10;

function contentWith(given: Config, visible: Content | undefined, read: () => Documents | undefined): Content {
  const args = withoutWriteOnly(given);
  if (visible) return new SecretContent(visible, textsOf(given, "set_wo"), read);
  return new Content({ ...args, sensitive_values: sensitiveValuesOf(args) }, read);
}

/** Holds what was rendered from `set_wo`, all of which is masked in messages. */
class SecretContent extends Content {
  constructor(
    private readonly stored: Content,
    private readonly secrets: string[],
    read: () => Documents | undefined,
  ) {
    super(stored.args, read);
  }

  override visible(): Content {
    return this.stored;
  }

  override rules(): DisplayRules {
    const rules = super.rules();
    const concealed = [...this.stored.allObjects(), ...this.stored.hooks()].flatMap(concealedFieldsOf);
    return {
      ...rules,
      sensitiveFields: [...rules.sensitiveFields, ...concealed],
      sensitiveValues: [...rules.sensitiveValues, ...this.secrets],
    };
  }
}

function declare(objects: readonly KubeObject[], sourceOf?: (key: string) => string | undefined): Declared {
  const placeOf = (object: KubeObject): string => `From ${sourceOf?.(keyOf(refOf(object))) ?? "the stored rendering"}`;
  return byKey(objects.map((object) => ({ object: declaredPartOf(object), place: placeOf(object) })));
}
