import { at, isObject, type Json, type JsonObject } from "../kube/object/json.ts";

// `helm template` lacks some of what `helm install` does. Two templates, added to a copy of the chart, make up for it.

/** Helm runs the deepest template first. */
const PRELUDE = `templates/${"t/".repeat(24)}terraform.yaml`;
/** By its name, it runs right after NOTES.txt. */
export const REPORT = "templates/NOTES.terraform.yaml";

export function additionsFor(revision: number, settings: JsonObject, hasNotes: boolean): Map<string, string> {
  return new Map([
    [PRELUDE, preludeFor(revision, settings)],
    [REPORT, reportFor(hasNotes)],
  ]);
}

/** `helm template` always says revision 1, and a file of values has only floats, which print as 1.2345678e+07. */
function preludeFor(revision: number, settings: JsonObject): string {
  const actions = [
    'define "terraform.globals"',
    ...integerActions(at(settings, "global"), ".Values.global"),
    'range .Subcharts }}{{ include "terraform.globals" . }}{{ end',
    "end",
    `$_ := set .Release "Revision" ${revision}`,
    ...integerActions(settings, ".Values"),
    'include "terraform.globals" .',
  ];
  return actions.map((action) => `{{- ${action} }}\n`).join("");
}

/** `helm template` prints neither the notes nor the capabilities that it found. */
function reportFor(hasNotes: boolean): string {
  const notes = hasNotes ? 'include (print .Template.BasePath "/NOTES.txt") .' : '""';
  return `apiVersion: v1
kind: ConfigMap
metadata: { name: terraform-report }
data:
  notes: "{{ ${notes} | b64enc }}"
  kubeVersion: {{ .Capabilities.KubeVersion.Version | quote }}
  apiVersions: {{ .Capabilities.APIVersions | toJson | quote }}
`;
}

/** Actions that put each integer within `value`, which templates reach as `place`, where its float is. */
function integerActions(value: Json | undefined, place: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => integerActions(item, `(index ${place} ${index})`));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]) => {
    const inner = `(index ${place} ${JSON.stringify(key)})`;
    const exact = exactExpression(member, inner);
    const own = exact === inner ? [] : [`$_ := set ${place} ${JSON.stringify(key)} ${exact}`];
    return [...own, ...integerActions(member, inner)];
  });
}

/** An expression for the value at `place` with exact integers. A template cannot change a list, so it makes another. */
function exactExpression(value: Json, place: string): string {
  if (typeof value === "bigint") return `(int64 ${value})`;
  if (!Array.isArray(value)) return place;
  const placeOf = (index: number): string => `(index ${place} ${index})`;
  const items = value.map((item, index) => exactExpression(item, placeOf(index)));
  return items.some((item, index) => item !== placeOf(index)) ? `(list ${items.join(" ")})` : place;
}
