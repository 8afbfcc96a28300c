import type { LogQuery } from "../cluster/cluster.ts";
import { requireKind } from "../cluster/locate.ts";
import { type KubeObject, type Ref, refOf, resourceVersionOf, uidOf } from "../kube/object/identity.ts";
import { objectAt, parseJson, textAt } from "../kube/object/json.ts";
import type { Api } from "./api.ts";
import { collectionPath, type Discovery, objectPath } from "./discovery.ts";

/** Reads what has happened, where a `Reader` reads what is. */
export class History {
  constructor(
    private readonly api: Api,
    private readonly discovery: Discovery,
  ) {}

  async readLog(pod: Ref, { container, previous, tailLines }: LogQuery): Promise<string> {
    const query = new URLSearchParams({ container, previous: String(previous), tailLines: String(tailLines) });
    return this.api.getText(`${objectPath(await requireKind(this.discovery, pod), pod)}/log?${query}`);
  }

  /** A watch that starts in the past replays the changes since, and the last of them holds the deleted object. */
  async readFinalState(seen: KubeObject): Promise<KubeObject | undefined> {
    const { namespace, name } = refOf(seen);
    const query = new URLSearchParams({
      watch: "true",
      fieldSelector: `metadata.name=${name}`,
      resourceVersion: resourceVersionOf(seen) ?? "",
      timeoutSeconds: "1",
    });
    const text = await this.api.getText(
      `${collectionPath(await requireKind(this.discovery, seen), namespace)}?${query}`,
    );
    const changes = text.split("\n").filter(Boolean).map(parseJson);
    const deleted = changes.filter((change) => textAt(change, "type") === "DELETED");
    return deleted.map((change) => objectAt(change, "object") as KubeObject).find((one) => uidOf(one) === uidOf(seen));
  }
}
