import { type Block, nested, type Values } from "./block.ts";
import { manifestBlock } from "./manifest.ts";

/** Raise this, and add a step to the upgrade in provider/resources/chart, when stored state changes its meaning. */
export const CHART_STATE_VERSION = 1;

const {
  content: _content,
  content_wo: _writeOnly,
  content_wo_version: _writeOnlyVersion,
  namespace: _namespace,
  ...shared
} = manifestBlock.attributes;

const settings = ["list", ["object", { name: "string", value: "string", type: "string" }]] as const;

export const chartBlock = {
  description: "A Helm release, whose objects are planned and applied as those of a `k8s_manifest`.",
  attributes: {
    name: { type: "string", use: "required", description: "The release's name. A new one replaces the resource." },
    namespace: {
      type: "string",
      use: "defaulted",
      description: 'The release\'s namespace. A new one replaces the resource. Default: `"default"`.',
    },
    create_namespace: { type: "bool", description: "Create the namespace if it is missing. It is never deleted." },
    chart: {
      type: "string",
      use: "required",
      description: "A folder, an archive, a URL, `oci://...`, or a name in `repository`.",
    },
    repository: { type: "string", description: "The `https://` or `oci://` address of a repository." },
    version: {
      type: "string",
      description:
        "A version or a range. Default: the latest. It is resolved once, and stays until `version` changes. A local chart ignores it.",
    },
    repository_username: { type: "string", description: "For the repository. Helm's own logins work too." },
    repository_password: { type: "string", sensitive: true, description: "For the repository." },
    verify: { type: "bool", description: "Check an archive's signed `.prov` file before anything reads the chart." },
    keyring: {
      type: "string",
      description: "The keys that `verify` trusts, from `gpg --export`. Default: `~/.gnupg/pubring.gpg`.",
    },
    values: { type: ["list", "string"], sensitive: true, description: "YAML texts. Later ones win." },
    set: {
      type: settings,
      description:
        'Single values, as Helm\'s `--set` reads them. They win over `values`. `type` is `"auto"` (default), or `"string"` or `"literal"` as in `--set-string` and `--set-literal`.',
    },
    set_list: {
      type: ["list", ["object", { name: "string", value: ["list", "string"] }]],
      description: "Lists of values. They win over `set`.",
    },
    set_sensitive: {
      type: settings,
      sensitive: true,
      description: "As `set`. They win over `set_list`, and are masked wherever they occur.",
    },
    set_wo: {
      ...nested("list", {
        name: { type: "string", use: "required", writeOnly: true, description: "As in `set`." },
        value: { type: "string", use: "required", writeOnly: true, description: "As in `set`. It may be ephemeral." },
        type: { type: "string", writeOnly: true, description: "As in `set`." },
      }),
      sensitive: true,
      writeOnly: true,
      description:
        "As `set_sensitive`, over which they win, but neither the values nor anything rendered from them is in state or a saved plan. Drift in those fields goes unseen. Needs Terraform 1.11.",
    },
    set_wo_revision: { type: "number", description: "Required with `set_wo`, from 1. A new one upgrades the release." },
    skip_crds: { type: "bool", description: "Leave out the chart's `crds/` folders." },
    skip_schema_validation: { type: "bool", description: "Do not check the values against `values.schema.json`." },
    disable_hooks: { type: "bool", description: "Run none of the chart's hooks." },
    max_history: { type: "number", description: "How many revisions Helm's history keeps. Default: 10. 0 keeps all." },
    postrender: {
      ...nested("single", {
        binary_path: { type: "string", use: "required", description: "The program: a path, or a name on PATH." },
        args: { type: ["list", "string"], description: "Its arguments." },
      }),
      description:
        "A program that reads the rendered manifests, and prints those to apply. It runs before `overrides`, and sees neither hooks nor `crds/`.",
    },
    ...shared,
    chart_version: { type: "string", use: "computed", description: "The version of the chart in use." },
    app_version: { type: "string", use: "computed", description: "The chart's `appVersion`." },
    notes: { type: "string", use: "computed", sensitive: true, description: "The chart's rendered `NOTES.txt`." },
  },
  blocks: manifestBlock.blocks,
} as const satisfies Block;

export type ChartValues = Values<typeof chartBlock>;
