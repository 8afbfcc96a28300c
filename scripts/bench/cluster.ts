import { setTimeout as sleep } from "node:timers/promises";
import type { Manifest } from "./workloads.ts";

/** The administrator's kubectl, in one namespace. Resolves to standard output. */
export type Kubectl = (args: string[], input?: string) => Promise<string>;

const NEIGHBOUR_LABEL = "neighbour";
const DELETION_POLLS = 100;
const POLL_MS = 200;

export async function createNeighbours(kubectl: Kubectl, count: number): Promise<void> {
  const items = Array.from({ length: count }, (_, index) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `neighbour-${index}`, labels: { [NEIGHBOUR_LABEL]: "true" } },
    data: { filler: "x".repeat(1000) },
  }));
  await kubectl(["create", "--validate=false", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
}

/** Changes the fields of objects as another tool would, which leaves the last-applied annotation as it is. */
export async function editByHand(kubectl: Kubectl, items: Manifest[]): Promise<void> {
  const args = [
    "apply",
    "--server-side",
    "--force-conflicts",
    "--field-manager=by-hand",
    "--validate=false",
    "-f",
    "-",
  ];
  await kubectl(args, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
}

export async function checkNeighbours(kubectl: Kubectl, count: number): Promise<void> {
  const found = (await kubectl(["get", "configmaps", "-l", NEIGHBOUR_LABEL, "-o", "name"])).split("\n").length;
  if (found !== count) throw new Error(`${found} of the ${count} ConfigMaps of other owners are left.`);
}

export async function checkPresent(kubectl: Kubectl, expected: Manifest[]): Promise<void> {
  const live = await readLive(kubectl, expected);
  const wrong = expected.find((object) => !contains(live.get(keyOf(object)), object));
  if (wrong) throw new Error(`${keyOf(wrong)} is ${live.has(keyOf(wrong)) ? "not as declared" : "missing"}.`);
}

/** Waits for objects that are terminating, so that the next round starts clean. Any other survivor is an error. */
export async function checkGone(kubectl: Kubectl, deleted: Manifest[]): Promise<void> {
  for (let poll = 1; ; poll++) {
    const live = await readLive(kubectl, deleted);
    const left = deleted.flatMap((object) => live.get(keyOf(object)) ?? []);
    const survivor = left.find(({ metadata }) => !metadata.deletionTimestamp || poll === DELETION_POLLS);
    if (survivor) throw new Error(`${keyOf(survivor)} still exists.`);
    if (left.length === 0) return;
    await sleep(POLL_MS);
  }
}

async function readLive(kubectl: Kubectl, objects: Manifest[]): Promise<Map<string, Manifest>> {
  const kinds = [...new Set(objects.map(({ kind }) => kind))].join(",");
  const list: { items: Manifest[] } = JSON.parse(
    await kubectl(["get", kinds, "-l", `!${NEIGHBOUR_LABEL}`, "-o", "json"]),
  );
  return new Map(list.items.map((object) => [keyOf(object), object]));
}

function keyOf({ kind, metadata }: Manifest): string {
  return `${kind}/${metadata.name}`;
}

function contains(live: unknown, declared: unknown): boolean {
  if (typeof declared !== "object" || declared === null) return live === declared;
  return Object.entries(declared).every(([key, value]) => contains(Object(live)[key], value));
}
