import { blankOf } from "../../../schema/block.ts";
import { type ManifestValues, manifestBlock } from "../../../schema/manifest.ts";
import type { Diagnostic } from "../../diagnostics.ts";
import { findObjects } from "../../engine/find.ts";
import { entryOfExisting, type Origin } from "../../inventory/entry.ts";
import { contentOfLive } from "../../kube/merge/authored.ts";
import { type KubeObject, keyOf, type Ref, refOf, withIdentityOf } from "../../kube/object/identity.ts";
import { lastAppliedOf, withOmittedValues } from "../../kube/object/last-applied.ts";
import { declaredPartOf } from "../../kube/object/server-fields.ts";
import { inNamespace } from "../../kube/parse/declared.ts";
import { importedState } from "../../lifecycle/import.ts";
import { splitClusterPrefix } from "../../lifecycle/relocate.ts";
import type { Session } from "../../lifecycle/session.ts";
import { withDistinctKeys, writeState } from "../../lifecycle/state.ts";
import type { Result, Stored } from "../../plugin/api.ts";
import { textOf } from "../../sources/text/source.ts";
import { parseImportId } from "./import-id.ts";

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
  return { ...importedManifest([...objects.values()].map(contentOf), values, originOf), diagnostics };
}

export function importedManifest(
  documents: readonly KubeObject[],
  values: Partial<ManifestValues>,
  originOf: (ref: Ref) => Origin = () => ({ type: "imported" }),
): Stored<ManifestValues> {
  const distinct = withDistinctKeys(documents.map((document) => entryOfExisting(document, originOf(refOf(document)))));
  return writeState(
    importedState(distinct.entries, { ...blankOf(manifestBlock), ...values, content: textOf(distinct.documents) }),
  );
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
