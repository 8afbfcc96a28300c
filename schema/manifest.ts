import type { Block, Values } from "./block.ts";
import { clusterAttribute } from "./provider.ts";

/** Raise this, and add a step to provider/resources/manifest/upgrade.ts, when stored state changes its meaning. */
export const MANIFEST_STATE_VERSION = 1;

const strings = ["list", "string"] as const;

export const manifestBlock = {
  description: "Any number of Kubernetes objects, applied in order with kubectl.",
  attributes: {
    content: {
      type: "string",
      sensitive: true,
      description: "YAML or JSON documents. Lists and JSON arrays are unpacked. Zero documents is valid.",
    },
    content_wo: {
      type: "string",
      sensitive: true,
      writeOnly: true,
      description:
        "Alternative to `content` that is never stored. It is applied when `content_wo_version` changes or an object is missing. Refresh checks only that its objects exist.",
    },
    content_wo_version: { type: "string", description: "Change it to apply `content_wo` again." },
    namespace: {
      type: "string",
      // An import fills it in, so that a configuration with or without it can plan nothing.
      use: "defaulted",
      description: "For namespaced objects that name none. Default: the context's, at the time the object is created.",
    },
    overrides: {
      type: "typed",
      sensitive: true,
      description:
        "An object from field to a value of any type, set in the documents before anything else reads them. `null` removes the field.",
    },
    exclude: { type: strings, description: "Selectors of documents to treat as if the content lacked them." },
    export: {
      type: ["map", "string"],
      description: "Maps a name to a field of one live object, for `exported`. The apply waits until each exists.",
    },
    wait: { type: "bool", use: "defaulted", description: "Wait until written objects are ready. Default: `true`." },
    wait_for: {
      type: ["map", "string"],
      description:
        'Maps a selector to what `kubectl wait --for` takes, or to `"none"`. It replaces the default readiness of those objects, and holds even with `wait = false`.',
    },
    fail_after: {
      type: "string",
      description:
        'A duration such as `"2m"`. A pod of the new revision that has been unable to pull, start, stay up or be scheduled for this long fails the apply. Default: wait for the timeout.',
    },
    rollback: {
      type: "bool",
      description:
        "After a failed update, apply the previous objects again and wait for them, within a second `timeouts.update`. The apply still fails. It deletes no stored data.",
    },
    restart_on_config_change: {
      type: "bool",
      description:
        "Restart a Deployment, StatefulSet or DaemonSet when a ConfigMap or Secret of this resource that its pods use changes.",
    },
    ignore_fields: {
      type: strings,
      description:
        'Fields that are set at creation, then neither shown, compared nor rewritten. With `"*"`, objects are created, then left to others.',
    },
    revert_managers: {
      type: strings,
      description:
        'Field managers, with `*` as a wildcard, whose additions count as drift and are removed. `["kubectl-*"]` undoes edits by hand.',
    },
    sensitive_fields: { type: strings, description: 'More fields to mask. `"*"` masks all.' },
    nonsensitive_fields: {
      type: strings,
      description: "Fields that the default masks leave alone. Never a Secret's values.",
    },
    sensitive_values: { type: strings, sensitive: true, description: "Strings to mask wherever they occur." },
    keep: { type: strings, description: "Selectors of objects to release instead of deleting." },
    allow_prune: {
      type: strings,
      description: "Selectors of Namespaces, CRDs, volumes and claims whose stored data an update may delete.",
    },
    allow_recreate: {
      type: strings,
      description: "Selectors of objects that may be deleted and created again when an immutable field changes.",
    },
    cascade: { type: "string", description: 'As kubectl\'s: `"background"` (default), `"foreground"` or `"orphan"`.' },
    app: { type: "string", description: "Records the objects in the cluster as an application of this name." },
    take_ownership: {
      type: "bool",
      description:
        "Take over objects of other holders or another application. For a chart, also those of another release or of nobody.",
    },
    server_side: { type: "bool", description: "Use server-side apply for every object." },
    force_conflicts: {
      type: "bool",
      description: "With `server_side`, take fields from other managers. Otherwise a conflict fails the plan.",
    },
    field_manager: { type: "string", description: "The manager name that the server records. Default: kubectl's." },
    cluster: {
      ...clusterAttribute,
      description: `${clusterAttribute.description} A change replaces the resource, unless its objects are there too.`,
    },
    id: { type: "string", use: "computed", description: "Random. Each object's holder annotation names it." },
    changes: {
      type: ["map", "string"],
      use: "computed",
      description:
        "What this plan changes, by object. Read the plan here. It is null in a plan without changes, and its wording may change in any release.",
    },
    manifests: {
      type: ["map", "string"],
      use: "computed",
      sensitive: true,
      description:
        "Each object as masked JSON, by `kind[.group]/[namespace/]name`. It is sensitive so that a plan folds it.",
    },
    exported: {
      type: ["map", "string"],
      use: "computed",
      description: "The live value of each entry of `export`, as JSON unless it is a string.",
    },
    inventory: {
      type: [
        "list",
        ["object", { api_version: "string", kind: "string", namespace: "string", name: "string", uid: "string" }],
      ],
      use: "computed",
      description:
        "The objects in the cluster. `namespace` is empty for cluster-scoped ones. It is unknown on a create. Look items up by name, not by position.",
    },
  },
  blocks: {
    timeouts: {
      description: 'Durations such as `"90s"` or `"1h30m"`. Default: 10 minutes each.',
      attributes: {
        create: { type: "string", description: "Limit for creating and waiting." },
        update: { type: "string", description: "Limit for updating, waiting and pruning." },
        delete: { type: "string", description: "Limit for destroying." },
      },
    },
  },
} as const satisfies Block;

export type ManifestValues = Values<typeof manifestBlock>;
