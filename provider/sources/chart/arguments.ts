import type { ChartValues } from "../../../schema/chart.ts";
import { formatRelease } from "../../changeset/release.ts";
import { type Diagnostic, Problem } from "../../diagnostics.ts";
import { refuseChangedLiterals } from "../../helm/literals.ts";
import { parseSetting, type Setting } from "../../helm/set.ts";
import { mergedValues, readValues, textsIn, type Values } from "../../helm/values.ts";
import { secretsInValues } from "../../kube/mask/chart-values.ts";
import { SecretFinder } from "../../kube/mask/secrets.ts";
import { equal, type Json, type JsonObject } from "../../kube/object/json.ts";
import { known, type Pending, Unknown } from "../../plugin/values.ts";

export type Config = Pending<ChartValues>;

export const DEFAULT_NAMESPACE = "default";

/** What says which chart it is. */
const SOURCE = ["chart", "repository", "version"] as const;
/** What it takes to load the chart, without a bearing on which it is. */
export const LOGIN = ["repository_username", "repository_password", "keyring"] as const;
const VALUES = ["values", "set", "set_list", "set_sensitive"] as const;
const OPTIONS = ["skip_crds", "skip_schema_validation", "postrender", "verify", "set_wo_revision"] as const;
/** A change in the meaning of one of these is an upgrade. Any other leaves the stored rendering as it is. */
export const INPUTS = ["name", "namespace", ...SOURCE, ...VALUES, ...OPTIONS] as const;

const RELEASE_NAME = /^(?=.{1,53}$)[a-z\d](?:[-a-z\d]*[a-z\d])?(?:\.[a-z\d](?:[-a-z\d]*[a-z\d])?)*$/;

export function validateChartArguments(config: Config): void {
  const name = known(config.name);
  if (typeof name === "string" && !RELEASE_NAME.test(name)) {
    throw new Problem(`Invalid name "${name}"`, "Expected up to 53 lower-case letters, digits, hyphens and dots.");
  }
  if (config.chart === "") throw new Problem("chart is empty", "Name a folder, an archive or a chart in a repository.");
  const postrender = known(config.postrender);
  if (postrender && (!postrender.binary_path || postrender.args?.some((word) => word === null))) {
    throw new Problem("postrender is invalid", "Expected a program in binary_path, and no null in args.");
  }
  const history = known(config.max_history) ?? 0;
  if (!Number.isSafeInteger(history) || history < 0) {
    throw new Problem(`Invalid max_history ${history}`, "Expected a whole number of revisions, or 0 to keep them all.");
  }
  const revision = config.set_wo_revision ?? (known(config.set_wo)?.length ? 0 : 1);
  if (!(revision instanceof Unknown) && !(Number.isSafeInteger(revision) && revision >= 1)) {
    throw new Problem(
      "set_wo needs a set_wo_revision",
      "Expected a whole number from 1. A write-only value cannot be compared, so a new number says that it has changed.",
    );
  }
  valuesOf(config);
}

/** The arguments as state holds them. */
export function withoutWriteOnly<C extends Config>(config: C): C {
  return { ...config, set_wo: null };
}

export function withDefaults(config: Config): Config {
  return { ...config, namespace: config.namespace ?? DEFAULT_NAMESPACE };
}

export function namespaceOf({ namespace }: ChartValues): string {
  return namespace ?? DEFAULT_NAMESPACE;
}

/** Terraform folds warnings with the same summary into one, so each names its release. */
export function releaseNameOf(values: ChartValues): string {
  return formatRelease({ name: values.name, namespace: namespaceOf(values) });
}

export function areKnown(config: Config, names: readonly (keyof ChartValues)[]): boolean {
  return !names.some((name) => config[name] instanceof Unknown);
}

/** Null, false and an empty list say the same. */
export function haveSame(prior: ChartValues, config: Config, names: readonly (keyof ChartValues)[]): boolean {
  const plain = (value: unknown): Json => (value && !equal(value as Json, []) ? (value as Json) : null);
  return areKnown(config, names) && names.every((name) => equal(plain(prior[name]), plain(config[name])));
}

/** Whether Helm would be given the same. How the values are spelled, and in which argument, does not count. */
export function haveSameInputs(prior: ChartValues, config: Config): boolean {
  const named = withDefaults(config);
  if (!haveSame(prior, named, ["name", "namespace", ...SOURCE, ...OPTIONS]) || !areKnown(config, VALUES)) return false;
  if (haveSame(prior, config, VALUES)) return true;
  const values = mergedValues(valuesOf(withoutWriteOnly(config)));
  try {
    return equal(mergedValues(valuesOf(prior)), values);
  } catch (error) {
    // State that was moved here may hold what this provider refuses.
    if (error instanceof Problem) return false;
    throw error;
  }
}

/** Arguments that are not known yet count as not set. The order is helm_release's. */
export function valuesOf(config: Config): Values {
  const lists = (known(config.set_list) ?? []).map((item): Setting => {
    const value = `{${(item?.value ?? []).filter((text) => text !== null).join(",")}}`;
    return { argument: "set_list", name: item?.name ?? "", value, type: "auto" };
  });
  const texts = (known(config.values) ?? []).map((text) => text ?? "");
  const secret = [...settingsIn(config, "set_sensitive"), ...settingsIn(config, "set_wo")];
  return readValues(texts, [...settingsIn(config, "set"), ...lists, ...secret]);
}

/** For a release that has just been moved or imported, with the values that it was made from. */
export function checkAdoptedValues(config: Config, recorded: JsonObject): void {
  refuseChangedLiterals([...settingsIn(config, "set"), ...settingsIn(config, "set_sensitive")], recorded);
}

/**
 * `sensitive_values`, each value of `set_sensitive` both as it is written and as the chart gets it, and the other values
 * whose keys tell of a secret.
 */
export function sensitiveValuesOf(config: Config): string[] | Unknown {
  const { sensitive_values: own, set_sensitive: settings } = config;
  if (own instanceof Unknown || settings instanceof Unknown) return new Unknown();
  const given = textsOf(config, "set_sensitive");
  return [...new Set([...(own ?? []), ...given, ...namedSecretsOf(config)])];
}

function namedSecretsOf(config: Config): string[] {
  const names = [config.name, config.namespace, config.chart].flatMap((name) => known(name) ?? []);
  try {
    return secretsInValues(mergedValues(valuesOf(withoutWriteOnly(config))), names);
  } catch (error) {
    // State that was moved here may hold what this provider refuses.
    if (error instanceof Problem) return [];
    throw error;
  }
}

/** Each value both as it is written and as the chart gets it. */
export function textsOf(config: Config, argument: "set_sensitive" | "set_wo"): string[] {
  return settingsIn(config, argument).flatMap((setting) => [
    setting.value ?? "",
    ...parseSetting(setting).flatMap(({ value }) => textsIn(value)),
  ]);
}

/** Helm's errors quote values, and there may be no rendering yet that would tell which of them are secret. */
export function withoutSecrets(diagnostics: Diagnostic[], config: Config, more: Iterable<string> = []): Diagnostic[] {
  if (diagnostics.length === 0) return diagnostics;
  const exact = [
    ...(known(sensitiveValuesOf(config)) ?? []),
    known(config.repository_password) ?? "",
    ...textsOf(config, "set_wo"),
    ...more,
  ];
  const finder = new SecretFinder(namedSecretsOf(config), exact.filter(Boolean));
  return diagnostics.map((diagnostic) => ({ ...diagnostic, detail: finder.redact(diagnostic.detail) }));
}

function settingsIn(config: Config, argument: "set" | "set_sensitive" | "set_wo"): Setting[] {
  return (known(config[argument]) ?? []).map((item) => ({
    argument,
    name: item?.name ?? "",
    value: item?.value ?? null,
    type: item?.type || "auto",
  }));
}
