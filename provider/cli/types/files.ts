import { join } from "node:path";
import { text } from "node:stream/consumers";
import { kindsDefinedBy } from "../../../schema/types/custom-resources.ts";
import { checkDefinition } from "../../../schema/types/generate.ts";
import { InvalidDefinition, type Kind } from "../../../schema/types/model.ts";
import { listSome, namingSource, Problem } from "../../diagnostics.ts";
import { formatRef, type KubeObject, refOf } from "../../kube/object/identity.ts";
import { stringify, textAt } from "../../kube/object/json.ts";
import { parseDocuments } from "../../kube/parse/documents.ts";
import { objectsIn } from "../../kube/parse/objects.ts";
import { isDirectory, manifestNamesIn, readText } from "../../render/files.ts";

/** The kinds that the CRDs and XRDs in some files and directories define. */
export async function readDefinitions(paths: string[]): Promise<Kind[]> {
  const kinds: Kind[] = [];
  for (const path of paths) {
    const isFolder = path !== "-" && (await isDirectory(path));
    for (const file of isFolder ? (await manifestNamesIn(path)).map((name) => join(path, name)) : [path]) {
      const content = file === "-" ? await text(process.stdin) : await readText(file);
      kinds.push(...kindsIn(content, file === "-" ? "standard input" : file));
    }
  }
  if (paths.length > 0 && kinds.length === 0) {
    throw new Problem(
      `${listSome(paths)}: no CRD or XRD found`,
      "Expected a CustomResourceDefinition or CompositeResourceDefinition with a served version. Built-in kinds come from --cluster.",
    );
  }
  return kinds;
}

function kindsIn(content: string, origin: string): Kind[] {
  return namingSource(origin, () => {
    // Other documents, such as a kustomization or a chart's values, are not this command's to judge.
    const documents = parseDocuments(content).filter(
      ({ value }) => Array.isArray(value) || /(?:ResourceDefinition|List)$/.test(textAt(value, "kind") ?? ""),
    );
    return objectsIn(documents).flatMap(({ object }) => kindsOf(object));
  });
}

function kindsOf(object: KubeObject): Kind[] {
  try {
    // JSON Schema tools have no exact integers, so a bound of 2^63 becomes a double.
    const kinds = kindsDefinedBy(JSON.parse(stringify(object)));
    kinds.forEach(checkDefinition);
    return kinds;
  } catch (error) {
    if (!(error instanceof InvalidDefinition)) throw error;
    throw new Problem(`${formatRef(refOf(object))} is invalid`, error.message);
  }
}
