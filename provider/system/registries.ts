import { writeFile } from "node:fs/promises";

export interface Login {
  username: string;
  password: string;
}

/** What a repository wants of a client. The files are paths of PEM files. */
export interface Credentials {
  login?: Login;
  caFile?: string;
  certFile?: string;
  keyFile?: string;
}

/** An entry of the provider's `registries`. */
export interface Registry extends Credentials {
  url: URL;
}

const DOCKER_HUB = /^(?:(?:index|registry-1)\.)?docker\.io$/;
/** Docker, Helm and oras look for Docker Hub's login under this key, whichever of its names an address has. */
const DOCKER_HUB_KEY = "https://index.docker.io/v1/";

/** Those of the entry with the longest path above `address`. As with Docker, a login to a registry is for its whole host. */
export function credentialsFor(address: string, registries: readonly Registry[]): Credentials {
  if (!URL.canParse(address)) return {};
  const wanted = new URL(address);
  const isOci = wanted.protocol === "oci:";
  const pathOf = ({ pathname }: URL): string =>
    `${(isOci ? pathname.replace(/[:@][^/]*$/, "") : pathname).replace(/\/+$/, "")}/`;
  const onHost = registries.filter(
    ({ url }) =>
      hostOf(url) === hostOf(wanted) && (url.protocol === wanted.protocol || (isOci && url.protocol === "https:")),
  );
  const [longest] = onHost
    .filter(({ url }) => pathOf(wanted).startsWith(pathOf(url)))
    .sort((a, b) => pathOf(b.url).length - pathOf(a.url).length);
  const { url: _url, ...credentials } = longest ?? onHost.find(({ url }) => url.protocol === "oci:") ?? {};
  return credentials;
}

/** The flags that Helm and oras share for an `oci://` address, without their dashes. A login is written to `file`. */
export async function registryFlags(address: string, credentials: Credentials, file: string): Promise<string[]> {
  const { login, caFile, certFile, keyFile } = credentials;
  if (login) {
    const { host } = new URL(address);
    const auth = Buffer.from(`${login.username}:${login.password}`).toString("base64");
    const auths = { [DOCKER_HUB.test(host) ? DOCKER_HUB_KEY : host]: { auth } };
    await writeFile(file, JSON.stringify({ auths }), { mode: 0o600 });
  }
  const flags = { "registry-config": login && file, "ca-file": caFile, "cert-file": certFile, "key-file": keyFile };
  return Object.entries(flags).flatMap(([name, value]) => (value ? `${name}=${value}` : []));
}

function hostOf({ host }: URL): string {
  return host.toLowerCase().replace(/:443$/, "").replace(DOCKER_HUB, "docker.io");
}
