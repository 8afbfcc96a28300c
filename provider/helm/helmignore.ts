import { posix } from "node:path";

const ALWAYS = "templates/.?*";

/** Tells whether Helm skips a path in a chart's folder, given its .helmignore. */
export function ignoredBy(helmignore: string): (path: string, isFolder: boolean) => boolean {
  const lines = [...helmignore.split("\n"), ALWAYS].map((line) => line.trim());
  const rules = lines.filter((line) => line && !line.startsWith("#")).map(ruleOf);
  return (path, isFolder) => rules.some((rule) => rule(path, isFolder));
}

function ruleOf(line: string): (path: string, isFolder: boolean) => boolean {
  const glob = line.replace(/^!|\/$/g, "");
  const pattern = patternOf(glob.replace(/^\//, ""));
  return (path, isFolder) => {
    const matches = (isFolder || !line.endsWith("/")) && pattern.test(glob.includes("/") ? path : posix.basename(path));
    // Unlike git's, Helm's "!" ignores everything else.
    return matches !== line.startsWith("!");
  };
}

/** Go's filepath.Match. */
function patternOf(glob: string): RegExp {
  const source = glob.replace(/\[[^\]]+\]|\\?./g, (token) => {
    if (token === "*" || token === "?") return token === "*" ? "[^/]*" : "[^/]";
    return token.length > 2 ? token : token.slice(-1).replace(/\W/, "\\$&");
  });
  return new RegExp(`^${source}$`);
}
