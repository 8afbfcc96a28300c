import type { ManifestValues } from "../../../schema/manifest.ts";
import type { Diagnostic } from "../../diagnostics.ts";
import { findObjects } from "../../engine/find.ts";
import type { InventoryEntry, Origin } from "../../inventory/entry.ts";
import { showIdentity } from "../../kube/mask/display.ts";
import { type KubeObject, keyOf, type Ref, refOf, withIdentityOf } from "../../kube/object/identity.ts";
import { lastAppliedOf, withOmittedValues } from "../../kube/object/last-applied.ts";
import { contentOfLive, declaredPartOf } from "../../kube/object/server-fields.ts";
import { inNamespace } from "../../kube/parse/declared.ts";
import type { Result, Stored } from "../../plugin/api.ts";
import type { Session } from "../session.ts";
import { parseImportId } from "./import-id.ts";
import { splitClusterPrefix } from "./relocate.ts";
import { asContent, blankValues, newId, writeState } from "./state.ts";

export async function importManifest(session: Session, text: string): Promise<Result<ManifestValues>> {
  const { cluster: name, id } = splitClusterPrefix(session, text);
  const queries = parseImportId(id);
  const { cluster } = await session.connect(name);
  const diagnostics: Diagnostic[] = [];
  const found = await Promise.all(queries.map((query) => findObjects(cluster, query, diagnostics)));
  const objects = new Map(found.flat().map((live) => [keyOf(refOf(live)), live]));
  const app = queries.find((query) => query.type === "app")?.app;
  const values = { cluster: name, ...(app && { app: app.name, namespace: app.namespace }) };
  const named = new Set(
    found.flatMap((some, index) => (queries[index]?.type === "label" ? [] : some.map(refOf).map(keyOf))),
  );
  const originOf = (ref: Ref): Origin => ({ type: "imported", byLabel: !named.has(keyOf(ref)) });
  return { ...importedState([...objects.values()].map(contentOf), values, originOf), diagnostics };
}

/** The state for objects that were made elsewhere. Nothing is written to them, and the next refresh records their uids. */
export function importedState(
  documents: readonly KubeObject[],
  values: Partial<ManifestValues>,
  origin: Origin | ((ref: Ref) => Origin) = { type: "imported" },
): Stored<ManifestValues> {
  const { entries, content } = asContent(
    documents.map((document): InventoryEntry => {
      const ref = refOf(document);
      const identity = { key: keyOf(ref), ref, uid: "", shown: showIdentity(ref) };
      return {
        ...identity,
        document,
        status: { state: "synced" },
        origin: typeof origin === "function" ? origin(ref) : origin,
        ownership: "owned",
        traits: {},
      };
    }),
  );
  const namespace = values.namespace ?? entries.find(({ ref }) => ref.namespace)?.ref.namespace ?? null;
  return writeState({
    values: { ...blankValues(), ...values, id: newId(), content, namespace, wait: true },
    entries,
    appNamespace: namespace ?? undefined,
  });
}

function contentOf(live: KubeObject): KubeObject {
  const applied = lastAppliedOf(live);
  // A copy of another object carries that one's annotation.
  if (applied?.kind !== live.kind || applied.metadata.name !== live.metadata.name) return contentOfLive(live);
  const document = withIdentityOf(
    { ...live, apiVersion: applied.apiVersion },
    declaredPartOf(withOmittedValues(applied, live)),
  );
  return inNamespace(document, refOf(live).namespace);
}
