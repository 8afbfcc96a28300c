import type { ApiResource, View } from "../cluster/cluster.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { listAt, objectAt, textAt } from "../kube/object/json.ts";
import { holdersOf } from "../kube/object/marks.ts";
import type { Api } from "./api.ts";
import { collectionPath } from "./discovery.ts";

/** Fewer objects of one kind and namespace are cheaper to get one by one. */
export const FEWEST_TO_LIST = 12;
const PAGE_SIZE = 500;
/** Reading a page takes four times its size in memory, and an object can have a megabyte. */
const SEARCH_PAGE_SIZES = { metadata: PAGE_SIZE, whole: 120 };
/** Room in a page for the few objects that a cluster adds to each namespace. */
const SPARE = 4;

export interface Collection {
  resource: ApiResource;
  /** Empty for all. */
  namespace: string;
  view: View;
}

/** What a list has told about the wanted names. If it was read to its end, the others do not exist. */
export interface Listing {
  found: Map<string, KubeObject>;
  isComplete: boolean;
}

/** Every object that matches a query, such as `{ labelSelector }`. */
export async function listAll(api: Api, collection: Collection, query: Record<string, string>): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  for await (const { items } of pages(api, collection, () => PAGE_SIZE, query)) objects.push(...items);
  return objects;
}

/** Gives up once it has passed over as many strangers as there are names, so their number does not set the cost. */
export async function search(api: Api, collection: Collection, names: ReadonlySet<string>): Promise<Listing> {
  const found = new Map<string, KubeObject>();
  let strangers = 0;
  const size = Math.min(names.size + SPARE, SEARCH_PAGE_SIZES[collection.view]);
  for await (const { items, isLast } of pages(api, collection, () => size)) {
    for (const item of items) {
      if (names.has(item.metadata.name)) found.set(item.metadata.name, item);
      else strangers++;
    }
    if (isLast) return { found, isComplete: true };
    if (strangers >= names.size || names.size - found.size < FEWEST_TO_LIST) break;
  }
  return { found, isComplete: false };
}

/** Adds the objects that bear this provider's marks to `found`, in growing pages, for as long as they are most. */
export async function survey(api: Api, collection: Collection, found: Map<string, KubeObject>): Promise<void> {
  let seen = 0;
  for await (const { items } of pages(api, collection, () => FEWEST_TO_LIST + SPARE + 3 * found.size)) {
    for (const item of items) if (holdersOf(item).length > 0) found.set(item.metadata.name, item);
    seen += items.length;
    if (2 * found.size < seen) return;
  }
}

async function* pages(
  api: Api,
  { resource, namespace, view }: Collection,
  wantedSize: () => number,
  query: Record<string, string> = {},
): AsyncGenerator<{ items: KubeObject[]; isLast: boolean }, undefined> {
  const { apiVersion, kind } = resource;
  let token = "";
  do {
    const limit = String(Math.min(PAGE_SIZE, wantedSize()));
    const search = new URLSearchParams({ ...query, limit, continue: token });
    const page = await api.list(`${collectionPath(resource, namespace)}?${search}`, view);
    if (page.items === undefined) throw new Error(`The server did not answer with a list of ${resource.plural}.`);
    token = textAt(page, "metadata", "continue") ?? "";
    // Items of built-in lists come without their type.
    const items = listAt(page, "items").map((item) => ({ ...objectAt(item), apiVersion, kind }) as KubeObject);
    yield { items, isLast: token === "" };
  } while (token !== "");
}
