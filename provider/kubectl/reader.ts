import { setImmediate as nextTurn } from "node:timers/promises";
import type { ApiResource, GetOptions, View } from "../cluster/cluster.ts";
import { hasCause, unlessGone } from "../cluster/error.ts";
import { groupKindOf, type KubeObject, keyOf, type Ref, resourceVersionOf } from "../kube/object/identity.ts";
import { CRD, isKind } from "../kube/object/kinds.ts";
import type { Api } from "./api.ts";
import { collectionPath, type Discovery, objectPath } from "./discovery.ts";
import { type Collection, FEWEST_TO_LIST, type Listing, search, survey } from "./listing.ts";

/** Even the metadata of other people's can hold their values, or a schema, in the last-applied annotation. */
const NEVER_LISTED = ["secret", CRD];
const RECENT_MS = 10_000;

type Found = Promise<KubeObject | undefined>;

/** Reads objects. Reads that are asked for together share a list where that is cheaper. */
export class Reader {
  private readonly gathering = new Map<string, { names: Set<string>; listing: Promise<Listing | undefined> }>();
  /** By collection: how many of its objects were asked for one by one, and the metadata that a survey has found. */
  private readonly surveys = new Map<string, { asked: number; found: Map<string, KubeObject> }>();
  /** The whole objects that refresh has read. */
  private readonly recent = new Map<string, KubeObject>();
  private expiry: NodeJS.Timeout | undefined;

  constructor(
    private readonly api: Api,
    private readonly discovery: Discovery,
  ) {}

  find(ref: Ref, { view, purpose, knownVersion, seen }: GetOptions = {}): Found {
    if (view === "metadata") return this.withResource(ref, (resource) => this.get(resource, ref, view));
    if (purpose === "refresh") return this.readRecent(ref, knownVersion);
    return purpose === "plan" ? this.reread(ref) : this.read(ref, seen);
  }

  private read(ref: Ref, seen?: KubeObject): Found {
    return this.withResource(ref, async (resource) => {
      if (seen && isKind(ref, CRD)) return this.getIfChanged(resource, ref, seen);
      const listing = await this.joinListing({ resource, namespace: ref.namespace, view: "whole" }, ref.name);
      return tells(listing, ref) ? listing.found.get(ref.name) : this.get(resource, ref, "whole");
    });
  }

  /** Lists nothing but metadata, so it never fetches the body of an object that was not asked for. */
  private readRecent(ref: Ref, knownVersion?: string): Found {
    this.expiry ??= setTimeout(() => this.forgetRecent(), RECENT_MS).unref();
    return this.withResource(ref, async (resource) => {
      if (knownVersion !== undefined) {
        const metadata = await this.cheapMetadata({ resource, namespace: ref.namespace, view: "metadata" }, ref);
        if (metadata && resourceVersionOf(metadata) === knownVersion) return metadata;
      }
      const live = this.recent.get(keyOf(ref)) ?? (await this.get(resource, ref, "whole"));
      if (live) this.recent.set(keyOf(ref), live);
      return live;
    });
  }

  private async reread(ref: Ref): Found {
    const recent = this.recent.get(keyOf(ref));
    return recent?.apiVersion === ref.apiVersion ? recent : this.read(ref);
  }

  forgetRecent(): void {
    clearTimeout(this.expiry);
    this.expiry = undefined;
    this.surveys.clear();
    this.recent.clear();
  }

  private async withResource(ref: Ref, read: (resource: ApiResource) => Found, mayRetry = true): Found {
    const resource = await this.discovery.findKind(ref);
    try {
      return resource && (await read(resource));
    } catch (error) {
      if (!hasCause(error, "kind not served") || !mayRetry) return unlessGone(error);
      // Its CRD may have gone since discovery.
      if (resource) this.discovery.forget(resource);
      return this.withResource(ref, read, false);
    }
  }

  /** With `notOlderThan`, a resource version, the server answers from its cache. */
  private async get(resource: ApiResource, ref: Ref, view: View, notOlderThan?: string): Found {
    const { apiVersion, kind } = resource;
    const query = notOlderThan ? `?${new URLSearchParams({ resourceVersion: notOlderThan })}` : "";
    return { ...(await this.api.get(objectPath(resource, ref) + query, view)), apiVersion, kind } as KubeObject;
  }

  /** Decoding a large schema for each poll would keep the server from the very work that is awaited. */
  private async getIfChanged(resource: ApiResource, ref: Ref, seen: KubeObject): Found {
    const known = resourceVersionOf(seen);
    const metadata = await this.get(resource, ref, "metadata", known);
    const current = metadata && resourceVersionOf(metadata);
    return current === known ? seen : this.get(resource, ref, "whole", current);
  }

  /** An object's metadata, if that costs less than to get it whole. */
  private async cheapMetadata(collection: Collection, ref: Ref): Found {
    // A CRD's schema can be megabytes.
    if (isKind(ref, CRD)) return this.get(collection.resource, ref, "metadata");
    const listing = await this.joinListing(collection, ref.name);
    if (listing || NEVER_LISTED.includes(groupKindOf(ref))) return listing?.found.get(ref.name);

    // With one resource for each object, Terraform asks for a few at a time.
    const path = collectionPath(collection.resource, ref.namespace);
    const known = this.surveys.get(path) ?? { asked: 0, found: new Map() };
    this.surveys.set(path, known);
    if (++known.asked === FEWEST_TO_LIST) survey(this.api, collection, known.found).catch(() => {});
    return known.found.get(ref.name);
  }

  private joinListing(collection: Collection, name: string): Promise<Listing | undefined> | undefined {
    const { resource, namespace, view } = collection;
    if (NEVER_LISTED.includes(groupKindOf(resource))) return undefined;
    const key = `${view} ${collectionPath(resource, namespace)}`;
    let group = this.gathering.get(key);
    if (group === undefined) {
      const names = new Set<string>();
      const listing = nextTurn().then(() => {
        this.gathering.delete(key);
        // Listing is only a short cut, and may be forbidden where getting is not.
        return names.size < FEWEST_TO_LIST ? undefined : search(this.api, collection, names).catch(() => undefined);
      });
      group = { names, listing };
      this.gathering.set(key, group);
    }
    group.names.add(name);
    return group.listing;
  }
}

function tells(listing: Listing | undefined, { name }: Ref): listing is Listing {
  return listing !== undefined && (listing.isComplete || listing.found.has(name));
}
