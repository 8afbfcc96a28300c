import { engines } from "../../package.json";

/** What to tell the user if this Node is older than package.json allows. */
export function complaintAboutNode(): string | undefined {
  const oldest = engines.node.replace(">=", "");
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  const [oldestMajor = 0, oldestMinor = 0] = oldest.split(".").map(Number);
  if ((major - oldestMajor || minor - oldestMinor) >= 0) return undefined;
  return (
    `terraform-provider-k8s needs Node.js ${oldest} or later, and ${process.execPath} is ${process.versions.node}. ` +
    "Install a newer one from https://nodejs.org."
  );
}
