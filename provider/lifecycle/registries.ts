import type { RegistryValues } from "../../schema/provider.ts";
import { Problem } from "../diagnostics.ts";
import { expandHome } from "../system/home.ts";
import type { Login, Registry } from "../system/registries.ts";

/** The provider's `registries`, which are undefined while they are unknown. Errors never quote a URL: it may hold a password. */
export function registriesIn(entries: readonly RegistryValues[] | undefined): Registry[] {
  if (entries === undefined) {
    throw new Problem(
      "The provider's registries are not known yet",
      "They depend on something that this apply creates. Give a data source depends_on on it, or apply that first.",
    );
  }
  return entries.map((entry, index) => {
    const url = entry.url.includes("://") ? entry.url : `oci://${entry.url}`;
    if (!/^(?:oci|https?):\/\/[^/]/.test(url) || !URL.canParse(url)) {
      throw new Problem(
        `registries[${index}]: invalid url`,
        "Expected an address such as oci://ghcr.io or https://example.com/charts.",
      );
    }
    if (!entry.cert_file !== !entry.key_file) {
      throw new Problem(`registries[${index}]: incomplete client certificate`, "Set both cert_file and key_file.");
    }
    const [caFile, certFile, keyFile] = [entry.ca_file, entry.cert_file, entry.key_file].map((path) =>
      path ? expandHome(path) : undefined,
    );
    return { url: new URL(url), login: loginOf(entry.username, entry.password), caFile, certFile, keyFile };
  });
}

export function loginOf(username: string | null, password: string | null): Login | undefined {
  return username || password ? { username: username ?? "", password: password ?? "" } : undefined;
}
