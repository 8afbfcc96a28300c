import type { DesiredObject } from "../changeset/desired.ts";
import type { Subject } from "../changeset/request.ts";
import type { KubeObject } from "../kube/object/identity.ts";

/** A declared object during an apply. `live` is what its write returned, if it has been written. */
export interface Applied extends DesiredObject, Subject {
  live?: KubeObject;
}
