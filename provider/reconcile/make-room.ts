import { at, type Json, listAt } from "../manifest/json.ts";
import { isKind } from "../manifest/kinds.ts";
import { removeObjects } from "./remove.ts";
import type { Run } from "./run.ts";
import type { Pairing, Target } from "./targets.ts";

/** Prunes, ahead of their turn, the departing Services that hold a port or an address which a target asks for. */
export async function makeRoom(run: Run, { departing }: Pairing, { object }: Target): Promise<void> {
  const services = departing.filter(({ ref }) => isKind(ref, "service") && run.recordOf(ref));
  const lives = await Promise.all(services.map(({ ref }) => run.read(ref)));
  const wanted = holdingsOf(object);
  const holders = services.filter((_, index) => holdingsOf(lives[index]).some((held) => wanted.includes(held)));
  await removeObjects(run, holders, [], true);
}

function holdingsOf(service: Json | undefined): Json[] {
  return [
    at(service, "spec", "clusterIP"),
    at(service, "spec", "healthCheckNodePort"),
    ...listAt(service, "spec", "clusterIPs"),
    ...listAt(service, "spec", "ports").map((port) => at(port, "nodePort")),
  ].flatMap((value) => (value && value !== "None" ? [value] : []));
}
