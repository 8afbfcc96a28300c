import { setImmediate as nextTurn } from "node:timers/promises";
import type { ApiResource } from "../cluster/cluster.ts";
import { hasCause, unlessGone } from "../cluster/error.ts";
import type { KubeObject, Ref } from "../manifest/identity.ts";
import { listAt, objectAt, textAt } from "../manifest/json.ts";
import type { Api } from "./api.ts";
import { collectionPath, type Discovery, objectPath } from "./discovery.ts";

/** Fewer objects of one kind and namespace are cheaper to get one by one. */
const FEWEST_TO_LIST = 12;
const PAGE_SIZE = 500;
const SNAPSHOT_SIZE = 200;
const SNAPSHOT_LIFE_MS = 10_000;

interface Snapshot {
  asked: number;
  objects?: Promise<Map<string, KubeObject>>;
}

/** What a list has told about the wanted names. If it was read to its end, the others do not exist. */
interface Listing {
  found: Map<string, KubeObject>;
  isComplete: boolean;
}

/** Reads objects. Reads that are asked for together share a list where that is cheaper. */
export class Reader {
  private readonly gathering = new Map<string, { names: Set<string>; listing: Promise<Listing | undefined> }>();
  private readonly snapshots = new Map<string, Snapshot>();

  constructor(
    private readonly api: Api,
    private readonly discovery: Discovery,
  ) {}

  /** The object, or undefined if it definitely does not exist. */
  read(ref: Ref): Promise<KubeObject | undefined> {
    return this.find(ref, false, true);
  }

  /** As `read`, but the object may be some seconds old. For refresh, which many resources do one after another. */
  readRecent(ref: Ref): Promise<KubeObject | undefined> {
    return this.find(ref, true, true);
  }

  /** As `read`, but the object has only its type and metadata. */
  async readMetadata(ref: Ref): Promise<KubeObject | undefined> {
    const resource = await this.discovery.findInAnyVersion(ref);
    if (resource === undefined) return undefined;
    const { apiVersion, kind } = resource;
    const answer = await this.api.getMetadata(objectPath(resource, ref)).catch(unlessGone);
    return answer && ({ apiVersion, kind, metadata: objectAt(answer, "metadata") } as KubeObject);
  }

  private async find(ref: Ref, mayBeOld: boolean, mayRetry: boolean): Promise<KubeObject | undefined> {
    const resource = await this.discovery.findInAnyVersion(ref);
    if (resource === undefined) return undefined;
    const listing = await this.joinListing(resource, ref);
    if (listing?.isComplete || listing?.found.has(ref.name)) return listing.found.get(ref.name);
    const recent = mayBeOld && !listing ? (await this.snapshotOf(resource, ref.namespace))?.get(ref.name) : undefined;
    if (recent) return recent;
    try {
      return (await this.api.get(objectPath(resource, ref))) as KubeObject;
    } catch (error) {
      if (!hasCause(error, "kind not served") || !mayRetry) return unlessGone(error);
      // Its CRD may have gone since discovery.
      this.discovery.forget();
      return this.find(ref, false, false);
    }
  }

  /** Every object that matches a query, such as `{ labelSelector }`. An empty namespace means all. */
  async list(resource: ApiResource, namespace: string, query: Record<string, string>): Promise<KubeObject[]> {
    const objects: KubeObject[] = [];
    for await (const { items } of this.pages(resource, namespace, query, PAGE_SIZE)) objects.push(...items);
    return objects;
  }

  private joinListing(resource: ApiResource, { namespace, name }: Ref): Promise<Listing | undefined> {
    const path = collectionPath(resource, namespace);
    let group = this.gathering.get(path);
    if (group === undefined) {
      const names = new Set<string>();
      const listing = nextTurn().then(() => {
        this.gathering.delete(path);
        // Listing is only a short cut, and may be forbidden where getting is not.
        return names.size < FEWEST_TO_LIST ? undefined : this.search(resource, namespace, names).catch(() => undefined);
      });
      group = { names, listing };
      this.gathering.set(path, group);
    }
    group.names.add(name);
    return group.listing;
  }

  /** One page of a collection, taken when enough of its objects have been asked for one by one. */
  private snapshotOf(resource: ApiResource, namespace: string): Snapshot["objects"] {
    const path = collectionPath(resource, namespace);
    const snapshot = this.snapshots.get(path) ?? { asked: 0 };
    this.snapshots.set(path, snapshot);
    if (++snapshot.asked === FEWEST_TO_LIST) {
      const firstPage = this.pages(resource, namespace, {}, SNAPSHOT_SIZE).next();
      snapshot.objects = firstPage.then(
        ({ value }) => new Map(value?.items.map((item) => [item.metadata.name, item])),
        () => new Map(),
      );
      setTimeout(() => delete snapshot.objects, SNAPSHOT_LIFE_MS).unref();
    }
    return snapshot.objects;
  }

  /** Gives up once it has passed over as many strangers as there are names, so their number does not set the cost. */
  private async search(resource: ApiResource, namespace: string, names: Set<string>): Promise<Listing> {
    const found = new Map<string, KubeObject>();
    let strangers = 0;
    for await (const { items, isLast } of this.pages(resource, namespace, {}, Math.min(PAGE_SIZE, names.size + 8))) {
      for (const item of items) {
        if (names.has(item.metadata.name)) found.set(item.metadata.name, item);
        else strangers++;
      }
      if (isLast) return { found, isComplete: true };
      if (strangers >= names.size || names.size - found.size < FEWEST_TO_LIST) break;
    }
    return { found, isComplete: false };
  }

  private async *pages(
    resource: ApiResource,
    namespace: string,
    query: Record<string, string>,
    limit: number,
  ): AsyncGenerator<{ items: KubeObject[]; isLast: boolean }, undefined> {
    const { apiVersion, kind } = resource;
    let token = "";
    do {
      const search = new URLSearchParams({ ...query, limit: String(limit), continue: token });
      const page = await this.api.get(`${collectionPath(resource, namespace)}?${search}`);
      if (page.items === undefined) throw new Error(`The server did not answer with a list of ${resource.plural}.`);
      token = textAt(page, "metadata", "continue") ?? "";
      // Items of built-in lists come without their type.
      const items = listAt(page, "items").map((item) => ({ ...objectAt(item), apiVersion, kind }) as KubeObject);
      yield { items, isLast: token === "" };
    } while (token !== "");
  }
}
