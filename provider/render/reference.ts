import { Problem } from "../diagnostics.ts";

export interface Reference {
  /** As oras takes it: without the scheme. */
  address: string;
  isLoopback: boolean;
}

const SCHEME = "oci://";
const REFERENCE = /^(\w[\w.-]*|\[[\da-f:]+\])(?::\d+)?\/\w[\w./-]*(:\w[\w.-]*)?(@sha(?:256|512):[\da-f]{64,128})?$/;
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

/** The artifact that a source names, or undefined if it is a path. Errors do not quote it: it may hold a password. */
export function parseReference(source: string): Reference | undefined {
  if (!/^[a-z][a-z\d+]*:\/\//i.test(source)) return undefined;
  if (!source.startsWith(SCHEME)) {
    throw new Problem(
      `source: ${source.slice(0, source.indexOf(":"))}:// is not supported`,
      "Expected a file, a directory or an oci:// reference. A kustomization or a command can fetch other addresses.",
    );
  }
  const address = source.slice(SCHEME.length);
  const [, host = "", tag, digest] = REFERENCE.exec(address) ?? [];
  if (!tag && !digest) {
    throw new Problem(
      "source: invalid OCI reference",
      "Expected oci://REGISTRY/REPOSITORY:TAG or oci://REGISTRY/REPOSITORY@sha256:DIGEST. Credentials go into the provider's registries.",
    );
  }
  return { address, isLoopback: LOOPBACK.test(host) };
}
