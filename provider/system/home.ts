import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** A path in the user's home folder. Undefined for a user who has none, such as a bare uid in a container. */
export function inHome(...parts: string[]): string | undefined {
  try {
    return isAbsolute(homedir()) ? join(homedir(), ...parts) : undefined;
  } catch {
    return undefined;
  }
}

/** Without a home folder the tilde stays, so that an error shows the path as it was written. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, (tilde) => inHome() ?? tilde);
}
