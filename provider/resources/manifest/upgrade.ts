import { MANIFEST_STATE_VERSION, type ManifestValues, manifestBlock } from "../../../schema/manifest.ts";
import { refuseNewerFormat } from "../../inventory/private-state.ts";
import { upgradeValues } from "../../lifecycle/upgrade.ts";
import { createTextSource } from "../../sources/text/source.ts";
import { moveManifest } from "./move.ts";

/** Step N turns the JSON of a version N state into that of version N + 1. */
const STEPS: readonly ((stateJson: string) => string)[] = [
  // Version 0 is another provider's k8s_manifest, after `terraform state replace-provider`.
  (stateJson) =>
    JSON.stringify(
      moveManifest({ typeName: "k8s_manifest", providerAddress: "another provider", stateJson, private: "" }).values,
    ),
];

export function upgradeManifest(version: number, stateJson: string): ManifestValues {
  refuseNewerFormat(version, MANIFEST_STATE_VERSION);
  const current = STEPS.slice(version).reduce((json, step) => step(json), stateJson);
  return upgradeValues(manifestBlock, current, createTextSource(new Map()).contentOf);
}
