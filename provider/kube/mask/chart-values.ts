import { isObject, type Json } from "../object/json.ts";
import { isSecretUnder, tellingFlagOf, tellingNameOf } from "./default-masks.ts";
import { namedValuesIn } from "./named-values.ts";
import { Needles } from "./needles.ts";

/** Shorter strings turn up by chance. Letters mixed with anything else are rarer than either alone. */
const DISTINCTIVE = /^.{6}|^(?=.*[a-z])(?=.*[^a-z]).{4}/is;
/** Stock passwords that are also the words of manifests. Masking them everywhere would only tell what they are. */
const STOCK_WORD = /^(?:password|secret|default|postgres(?:ql)?|mariadb|mongodb|rabbitmq|grafana|elastic|keycloak)$/;

/**
 * The strings in a chart's values that a key gives away as secret, to be masked wherever the chart writes them.
 * `names`, such as the release's and the chart's, are public, as are the values under other keys.
 */
export function secretsInValues(values: Json, names: readonly string[] = []): string[] {
  const secrets = new Set<string>();
  const open = [...names];

  function visit(value: Json, name: string | undefined, parentKey: string): void {
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) visit(item, tellingFlagOf(value, index) ?? name, parentKey);
    } else if (isObject(value)) {
      for (const [key, member] of Object.entries(value)) {
        // Under `secretKeys` and `existingSecret`, `adminPassword` says which key holds that password.
        const isIndex = /secretKeys$|existingSecret/i.test(parentKey);
        visit(member, isIndex ? undefined : tellingNameOf({ key, parent: value, parentKey, grandparent: null }), key);
      }
    } else if (value !== null) {
      const text = String(value);
      const parts = isSecretUnder(name, text) ? [text] : namedValuesIn(text).map((span) => text.slice(...span));
      for (const part of parts) secrets.add(part);
      if (parts.length === 0 && /^[\w./-]+$/.test(text)) open.push(text);
    }
  }

  visit(values, undefined, "");
  const openText = open.join(" ");
  const words = new Needles([...secrets].filter((text) => /^[-a-z]+$/.test(text)));
  const publicWords = new Set(words.spansIn(openText).map((span) => openText.slice(...span)));
  return [...secrets]
    .filter((text) => DISTINCTIVE.test(text) && !STOCK_WORD.test(text) && !publicWords.has(text))
    .sort();
}
