import { appIdOf } from "../../provider/inventory/application.ts";
import { keyOf, refOf } from "../../provider/kube/object/identity.ts";
import { withAt } from "../../provider/kube/object/json.ts";
import { optionsOf } from "../../provider/lifecycle/arguments.ts";
import { blankOf } from "../../schema/block.ts";
import { manifestBlock } from "../../schema/manifest.ts";
import { holderMark } from "./objects.ts";

/** The entry of a document that its resource has created, and that is in sync. */
export const entryOf = (document, more = {}) => ({
  key: keyOf(refOf(document)),
  ref: refOf(document),
  uid: "uid",
  shown: "",
  document,
  status: { state: "synced" },
  origin: { type: "created" },
  ownership: "owned",
  traits: {},
  ...more,
});

/** The options of the resource "me", from its arguments. */
export const optionsWith = (args = {}) => optionsOf({ ...blankOf(manifestBlock), ...args }, "me", "x");

/** A document as the server holds it. */
export const liveOf = (document, annotations = {}, metadata = {}) => ({
  ...document,
  metadata: {
    ...document.metadata,
    uid: "uid",
    annotations: { ...document.metadata.annotations, ...annotations },
    ...metadata,
  },
});

/** The annotations with which resources hold an object. */
export const heldBy = (...ids) => Object.fromEntries(ids.map((id) => [holderMark(id), ""]));

/** The metadata of a member of an application, as `optionsWith` names it. */
export const memberOf = (app) => ({ labels: { "applyset.kubernetes.io/part-of": appIdOf(optionsWith({ app }).app) } });

/** An entry of `managedFields`. Each path is a list of its steps, such as ["f:data", "f:key"]. */
export function managedBy(manager, operation, ...paths) {
  const fieldsV1 = paths.reduce((fields, path) => withAt(fields, path, {}), {});
  return { manager, operation, fieldsV1 };
}

/** A document whose namespace needs no resolving. */
export const desiredOf = (object) => ({ object, ref: refOf(object), key: keyOf(refOf(object)), shown: "" });
