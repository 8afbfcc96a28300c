import { keyOf, refOf } from "../../provider/manifest/identity.ts";
import { optionsOf } from "../../provider/resources/manifest/arguments.ts";
import { blankValues } from "../../provider/resources/manifest/state.ts";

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
export const optionsWith = (args = {}) => optionsOf({ ...blankValues(), ...args }, "me", "x");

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
