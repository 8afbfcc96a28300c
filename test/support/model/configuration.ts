import { documentOf, NAMES, RESOURCES } from "./sequences.ts";
import { configOf } from "./terraform.ts";

/** The user's files: which resource declares which objects, and with which arguments. */
export class Configuration {
  versions = Object.fromEntries(NAMES.map((name) => [name, { value: 0, shape: 0 }]));

  constructor(declared) {
    this.resources = Object.fromEntries(
      RESOURCES.map((resource, index) => [
        resource,
        { names: new Set(declared[index]), allow_prune: true, allow_recreate: true, keep: false },
      ]),
    );
  }

  edit({ type, resource, name, version, argument }) {
    const target = this.resources[resource];
    if (type === "move") for (const { names } of Object.values(this.resources)) names.delete(name);
    if (type === "move" || type === "declare") target.names.add(name);
    if (type === "drop") target.names.delete(name);
    if (type === "revise") this.versions[name] = version;
    if (type === "remove resource") target.names.clear();
    if (type === "toggle") target[argument] = !target[argument];
  }

  declarersOf(name) {
    return RESOURCES.filter((resource) => this.resources[resource].names.has(name));
  }

  documentOf(name) {
    return documentOf(name, this.versions[name]);
  }

  /** The arguments of each resource. One that has no objects is left out, and so destroyed. */
  configs() {
    const all = (isSet) => (isSet ? ["*"] : null);
    const present = Object.entries(this.resources).filter(([, { names }]) => names.size > 0);
    return Object.fromEntries(
      present.map(([resource, { names, allow_prune, allow_recreate, keep }]) => [
        resource,
        configOf(resource, {
          content: [...names].map((name) => JSON.stringify(this.documentOf(name))).join("\n---\n"),
          allow_prune: all(allow_prune),
          allow_recreate: all(allow_recreate),
          keep: all(keep),
          timeouts: { create: "8s", update: "8s", delete: "8s" },
        }),
      ]),
    );
  }
}
