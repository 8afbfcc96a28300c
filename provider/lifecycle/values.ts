import type { ManifestValues } from "../../schema/manifest.ts";

/** The attributes that k8s_manifest and k8s_chart have in common. Only a chart has a `name`. */
export type SharedValues = Omit<ManifestValues, "content" | "content_wo" | "content_wo_version"> & { name?: string };
