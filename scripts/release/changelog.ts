/** The text under a version's heading in CHANGELOG.md. */
export function releaseNotes(changelog: string, version: string): string {
  const entries = changelog.split(/^## /m).map((entry) => entry.split(/\r?\n/));
  const [, ...lines] = entries.find(([heading]) => heading?.split(" ")[0] === version) ?? [];
  const notes = lines.join("\n").trim();
  if (!notes) throw new Error(`CHANGELOG.md has no entry under "## ${version}".`);
  return notes;
}
