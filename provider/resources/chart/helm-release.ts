import type { ChartValues } from "../../../schema/chart.ts";
import type { RegistryValues } from "../../../schema/provider.ts";
import { type Diagnostic, warning } from "../../diagnostics.ts";
import { addressOf } from "../../helm/address.ts";
import { at, isEmpty, type Json, type JsonObject, listAt } from "../../kube/object/json.ts";
import { type Config, releaseNameOf } from "../../sources/chart/arguments.ts";

/** What becomes of an argument of hashicorp/helm's helm_release. */
type Counterpart =
  | ({ fate: "the same" } & Carried)
  | ({ fate: "another name"; to: keyof ChartValues } & Carried)
  | { fate: "another name"; to: "registries"; field: keyof RegistryValues; loss: string }
  | { fate: "not needed" }
  | ({ fate: "not offered" } & Pick<Carried, "loss">);

interface Carried {
  /** The value that the moved state gets, given the old one. Default: the same. */
  carry?: (value: Json, state: JsonObject) => Json;
  /** What happens if it was set, and the new configuration has no match. Only for a setting that matters. */
  loss?: string;
  /** Default: if it is set. */
  matters?: (value: Json, state: JsonObject) => boolean;
}

const HISTORY_KEPT = 10;
const DEFAULT_TIMEOUT_SECONDS = 300;

/** Version 2 of that provider stores "" and [] for what is not set. */
const given = (value: Json | undefined): Json => (isEmpty(value) ? null : value || null);
/** And it has blocks, which state holds as lists. */
const single = (value: Json | undefined): Json => given(Array.isArray(value) ? value[0] : value);
const picked = (item: Json, fields: string[]): Json =>
  Object.fromEntries(fields.map((one) => [one, given(at(item, one))]));
const items = (...fields: string[]): Carried => ({
  carry: (list) => list && listAt(list).map((item) => picked(item, fields)),
});
const SAME = { fate: "the same" } as const;
const NOT_NEEDED = { fate: "not needed" } as const;
const NOT_CARRIED = { carry: (): Json => null };
const FAILURE_STAYS = "What a failed upgrade has written stays.";
const TIMEOUT = { ...NOT_CARRIED, loss: "The default timeouts apply." };
const ofRegistry = (field: keyof RegistryValues): Counterpart => ({
  fate: "another name",
  to: "registries",
  field,
  loss: "The chart is downloaded without it.",
});

/** Every argument of hashicorp/helm 3. The migration guide has a row for each. */
export const HELM_RELEASE_ARGUMENTS: Record<string, Counterpart> = {
  atomic: { fate: "another name", to: "rollback", loss: FAILURE_STAYS },
  chart: SAME,
  cleanup_on_fail: { fate: "another name", to: "rollback", ...NOT_CARRIED, loss: FAILURE_STAYS },
  create_namespace: SAME,
  dependency_update: NOT_NEEDED,
  description: { fate: "not offered" },
  devel: { fate: "another name", to: "version", ...NOT_CARRIED },
  disable_crd_hooks: NOT_NEEDED,
  disable_openapi_validation: NOT_NEEDED,
  disable_webhooks: {
    fate: "another name",
    to: "disable_hooks",
    loss: "Upgrades and the destroy run the chart's hooks.",
  },
  force_update: {
    fate: "another name",
    to: "allow_recreate",
    ...NOT_CARRIED,
    loss: "Objects are updated in place, and a change to an immutable field fails.",
  },
  keyring: { ...SAME, carry: (path, { verify }) => (verify ? path : null) },
  lint: NOT_NEEDED,
  max_history: {
    ...SAME,
    loss: `The next upgrade keeps ${HISTORY_KEPT} revisions.`,
    // There, the default is to keep them all.
    matters: (count, { metadata }) =>
      count ? count !== HISTORY_KEPT : Number(at(single(metadata), "revision")) >= HISTORY_KEPT,
  },
  name: SAME,
  namespace: SAME,
  pass_credentials: { fate: "not offered", loss: "The login goes to the repository's own host only." },
  postrender: {
    ...SAME,
    carry: (value) => single(value) && picked(single(value), ["binary_path", "args"]),
    loss: "An upgrade undoes what the program has changed.",
  },
  recreate_pods: {
    fate: "another name",
    to: "restart_on_config_change",
    ...NOT_CARRIED,
    loss: "An upgrade restarts only the pods whose template changes.",
  },
  render_subchart_notes: { fate: "not offered" },
  replace: NOT_NEEDED,
  repository: SAME,
  repository_ca_file: ofRegistry("ca_file"),
  repository_cert_file: ofRegistry("cert_file"),
  repository_key_file: ofRegistry("key_file"),
  repository_password: SAME,
  repository_username: SAME,
  reset_values: NOT_NEEDED,
  reuse_values: { fate: "not offered", loss: "An upgrade drops the values that the configuration lacks." },
  set: { ...SAME, ...items("name", "value", "type") },
  set_list: { ...SAME, ...items("name", "value") },
  set_sensitive: { ...SAME, ...items("name", "value", "type") },
  set_wo: { ...SAME, ...NOT_CARRIED },
  set_wo_revision: { ...SAME, loss: "An upgrade drops the values of set_wo." },
  skip_crds: { ...SAME, loss: "An upgrade installs the chart's crds/." },
  take_ownership: SAME,
  timeout: {
    fate: "another name",
    to: "timeouts",
    ...TIMEOUT,
    matters: (seconds) => seconds !== null && seconds !== DEFAULT_TIMEOUT_SECONDS,
  },
  timeouts: { ...SAME, ...TIMEOUT },
  upgrade_install: NOT_NEEDED,
  values: SAME,
  verify: { ...SAME, loss: "The chart's signature is not checked." },
  // There it is computed. A local chart's is seldom configured, and means nothing.
  version: {
    ...SAME,
    carry: (version, { chart, repository }) =>
      addressOf(String(chart), String(repository ?? "") || null).type === "local" ? null : version,
  },
  wait: { ...SAME, carry: (_value, { wait }) => wait !== false },
  wait_for_jobs: NOT_NEEDED,
};

/** The arguments of a k8s_chart that mean what a helm_release's state says. */
export function carriedArguments(state: JsonObject): Partial<ChartValues> {
  const carried = Object.entries(HELM_RELEASE_ARGUMENTS).flatMap(([name, row]) => {
    if (row.fate === "not needed" || row.fate === "not offered" || "field" in row) return [];
    const value = row.carry ? row.carry(given(state[name]), state) : given(state[name]);
    return value === null ? [] : [["to" in row ? row.to : name, value]];
  });
  return Object.fromEntries(carried);
}

/** The names of the settings in a helm_release's state that would be missed. */
export function settingsThatMatter(state: JsonObject): string[] {
  return Object.entries(HELM_RELEASE_ARGUMENTS).flatMap(([name, row]) => {
    const matters = ("matters" in row && row.matters) || Boolean;
    return "loss" in row && matters(given(state[name]), state) ? name : [];
  });
}

/** `registries` are undefined while they are unknown. */
export function announceUnmatched(
  settings: readonly string[],
  moved: ChartValues,
  config: Config,
  registries: readonly RegistryValues[] | undefined,
): Diagnostic[] {
  const lines = settings.flatMap((name) => {
    const row = HELM_RELEASE_ARGUMENTS[name];
    if (!row || !("loss" in row)) return [];
    if (row.fate === "not offered") return `  ${name}: ${row.loss} It has no counterpart.`;
    if ("field" in row) {
      const isMatched = registries?.some((registry) => registry[row.field]) ?? true;
      return isMatched ? [] : `  ${name}: ${row.loss} Set ${row.field} in the provider's registries.`;
    }
    const to = "to" in row ? row.to : (name as keyof ChartValues);
    return config[to] === null ? `  ${name}: ${row.loss} Set ${to}.` : [];
  });
  if (lines.length === 0) return [];
  const summary = `Settings of the helm_release for ${releaseNameOf(moved)} have no match in the configuration`;
  return [warning(summary, lines.join("\n"))];
}
