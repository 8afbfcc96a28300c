import { posix } from "node:path";
import type { Block, FunctionSignature } from "../../schema/block.ts";
import { catalogue } from "../../schema/index.ts";
import { NOTES, type Notes } from "./notes.ts";
import { blockSections, functionSections } from "./sections.ts";

/** The registry's folder and word for each part of the catalogue. */
const PARTS = {
  resources: { folder: "resources", noun: "Resource" },
  dataSources: { folder: "data-sources", noun: "Data Source" },
  ephemeralResources: { folder: "ephemeral-resources", noun: "Ephemeral Resource" },
  functions: { folder: "functions", noun: "Function" },
} as const;
type Part = keyof typeof PARTS;

export const GENERATED_FOLDERS: string[] = Object.values(PARTS).map(({ folder }) => folder);

interface Page {
  /** From docs/. */
  path: string;
  title: string;
  description: string;
  notes: Notes;
  sections: string[];
}

/** The text of each reference page, by its path from docs/. */
export function referencePages(): Map<string, string> {
  const pages = (Object.keys(PARTS) as Part[]).flatMap(pagesOf);
  const contents = pages.map(({ path, title }) => `- [${title}](${path})`);
  const index: Page = {
    path: "index.md",
    title: "k8s Provider",
    description: catalogue.provider.description,
    notes: NOTES.provider,
    sections: [...blockSections(catalogue.provider), "## Reference", contents.join("\n")],
  };
  return new Map([index, ...pages].map((page) => [page.path, render(page)]));
}

function pagesOf(part: Part): Page[] {
  const { folder, noun } = PARTS[part];
  return Object.entries<Block | FunctionSignature>(catalogue[part]).map(([name, entry]) => {
    const notes = (NOTES[part] as Record<string, Notes>)[name] as Notes;
    return {
      path: `${folder}/${name.replace(/^k8s_/, "")}.md`,
      title: `${name} (${noun})`,
      description: entry.description,
      notes,
      sections: "attributes" in entry ? blockSections(entry, notes.sharesWith) : functionSections(name, entry),
    };
  });
}

function render({ path, title, description, notes, sections }: Page): string {
  const links = Object.entries(notes.seeAlso).map(
    ([target, text]) => `- [${text}](${posix.relative(posix.dirname(path), target)})`,
  );
  const paragraphs = [
    `---\npage_title: ${JSON.stringify(title)}\ndescription: ${JSON.stringify(description)}\n---`,
    "<!-- `npm run docs` writes this page from schema/ and scripts/reference/notes.ts. -->",
    `# ${title}`,
    description,
    "## Example",
    `\`\`\`hcl\n${notes.example.trim()}\n\`\`\``,
    notes.remarks?.trim(),
    ...sections,
    "## See also",
    links.join("\n"),
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}
