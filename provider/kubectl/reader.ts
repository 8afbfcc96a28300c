import { setImmediate as nextTurn } from "node:timers/promises";
import type { KubeObject, Ref } from "../manifest/identity.ts";
import { listAt, objectAt, textAt } from "../manifest/json.ts";
import type { Api } from "./api.ts";
import { type ApiResource, collectionPath, type Discovery, objectPath } from "./discovery.ts";
import { hasCause, unlessGone } from "./failure.ts";

/** Fewer objects of one kind and namespace are cheaper to get one by one. */
const FEWEST_TO_LIST = 12;
const PAGE_SIZE = 500;

/** What a list has told about the wanted names. If it was read to its end, the others do not exist. */
interface Listing {
  found: Map<string, KubeObject>;
  isComplete: boolean;
}

/** Reads objects. Reads that are asked for together share a list where that is cheaper. */
export class Reader {
  private readonly gathering = new Map<string, { names: Set<string>; listing: Promise<Listing | undefined> }>();

  constructor(
    private readonly api: Api,
    private readonly discovery: Discovery,
  ) {}

  /** The object, or undefined if it definitely does not exist. */
  async read(ref: Ref, mayRetry = true): Promise<KubeObject | undefined> {
    const resource = await this.discovery.findInAnyVersion(ref);
    if (resource === undefined) return undefined;
    const listing = await this.joinListing(resource, ref);
    if (listing?.isComplete || listing?.found.has(ref.name)) return listing.found.get(ref.name);
    try {
      return (await this.api.get(objectPath(resource, ref))) as KubeObject;
    } catch (error) {
      if (!hasCause(error, "kind not served") || !mayRetry) return unlessGone(error);
      // Its CRD may have gone since discovery.
      this.discovery.forget();
      return this.read(ref, false);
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
  ): AsyncGenerator<{ items: KubeObject[]; isLast: boolean }> {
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
