import { gunzipSync, gzipSync } from "node:zlib";
import type { Capabilities } from "../helm/capabilities.ts";
import type { ReleaseOrigin } from "../helm/origin.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { parseJson, stringify } from "../kube/object/json.ts";

/** What a chart last rendered. CRDs make it megabytes, so it is stored packed, and most plans never unpack it. */
export interface StoredRendering {
  /** As they were last sent. */
  documents: KubeObject[];
  /** After a failed repair, `documents` are a mix, and these are what is still to be applied. */
  intended?: KubeObject[];
  hooks: KubeObject[];
  /** Of the cluster, when it was rendered. */
  capabilities?: Capabilities;
  /** Helm rendered it, from this, and nothing has been applied since. */
  origin?: ReleaseOrigin;
}

export function packRendering(rendering: StoredRendering): string {
  const given = Object.entries(rendering).filter(([, value]) => value !== undefined);
  return gzipSync(stringify(Object.fromEntries(given))).toString("base64");
}

export function unpackRendering(packed: string): StoredRendering {
  return parseJson(String(gunzipSync(Buffer.from(packed, "base64")))) as unknown as StoredRendering;
}
