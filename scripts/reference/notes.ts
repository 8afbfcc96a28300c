import type { Block } from "../../schema/block.ts";
import type { catalogue } from "../../schema/index.ts";
import { chartNotes } from "./notes/chart.ts";
import { clusterNotes, ephemeralObjectNotes, objectNotes, objectsNotes, renderNotes } from "./notes/data-sources.ts";
import { decodeNotes, encodeNotes, splitNotes } from "./notes/functions.ts";
import { manifestNotes } from "./notes/manifest.ts";
import { patchNotes } from "./notes/patch.ts";
import { providerNotes } from "./notes/provider.ts";

/** What a reference page says beyond the schema. */
export interface Notes {
  /** HCL that passes `terraform validate` by itself. */
  example: string;
  remarks?: string;
  /** What is shared with this block is only named, with a Markdown link to the page that describes it. */
  sharesWith?: { block: Block; link: string };
  /** Link texts, by path from docs/. */
  seeAlso: Record<string, string>;
}

type Catalogue = typeof catalogue;
/** An addition to the catalogue does not compile until it has notes. */
type AllNotes = { [Part in keyof Catalogue]: Part extends "provider" ? Notes : Record<keyof Catalogue[Part], Notes> };

export const NOTES: AllNotes = {
  provider: providerNotes,
  resources: { k8s_manifest: manifestNotes, k8s_chart: chartNotes, k8s_patch: patchNotes },
  dataSources: {
    k8s_object: objectNotes,
    k8s_objects: objectsNotes,
    k8s_cluster: clusterNotes,
    k8s_render: renderNotes,
  },
  ephemeralResources: { k8s_object: ephemeralObjectNotes },
  functions: { decode: decodeNotes, encode: encodeNotes, split: splitNotes },
};
