import { isUtf8 } from "node:buffer";
import type { ObjectValues } from "../../schema/object.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { locate } from "../cluster/locate.ts";
import { Problem, warning } from "../diagnostics.ts";
import type { ClusterContext } from "../engine/context.ts";
import { forEachObject } from "../engine/failures.ts";
import { readExisting } from "../engine/find.ts";
import { Deadline } from "../engine/operation.ts";
import { waitFor } from "../engine/wait/wait.ts";
import { formatRef, type KubeObject, type Ref, refOf, uidOf } from "../kube/object/identity.ts";
import { type JsonObject, objectAt, withoutPaths } from "../kube/object/json.ts";
import { isKind } from "../kube/object/kinds.ts";
import { LAST_APPLIED } from "../kube/object/last-applied.ts";
import { parseDuration } from "../kube/parse/duration.ts";
import { parseWaitFor } from "../kube/status/wait-for.ts";
import type { Session } from "../lifecycle/session.ts";
import type { DataSource, Result } from "../plugin/api.ts";
import { known, Unknown } from "../plugin/values.ts";

export function createObjectSource(session: Session, isEphemeral: boolean): DataSource<ObjectValues> {
  return {
    validate(config) {
      const expression = known(config.wait_for);
      if (expression && expression !== "none") parseWaitFor(expression);
      parseDuration(known(config.timeout), "timeout");
      const empty = (["api_version", "kind", "name"] as const).find((name) => config[name] === "");
      if (empty) throw new Problem(`${empty} is empty`, "An object needs api_version, kind and name.");
    },

    async read(config) {
      // Terraform lets an ephemeral result be unknown in a plan, but not a data source's.
      if (isEphemeral && !session.isClusterKnown(config.cluster)) {
        return { values: { ...config, object: new Unknown(), uid: new Unknown(), secret_data: new Unknown() } };
      }
      const context = await session.connect(config.cluster);
      const ref = {
        apiVersion: config.api_version,
        kind: config.kind,
        namespace: config.namespace ?? "",
        name: config.name,
      };
      const { wait_for: expression, timeout } = config;
      if (config.optional && !(await exists(context.cluster, ref))) return { values: config };
      const live =
        expression && expression !== "none"
          ? await awaitObject(context, ref, expression, timeout)
          : await readExisting(context.cluster, ref);
      return live ? resultFor(config, live) : { values: config };
    },
  };
}

async function exists(cluster: Cluster, ref: Ref): Promise<boolean> {
  const [live] = await forEachObject([{ ref }], "read failed", async () =>
    cluster.get(await locate(cluster, ref), { view: "metadata" }),
  );
  return live !== undefined;
}

async function awaitObject(
  context: ClusterContext,
  written: Ref,
  expression: string,
  timeout: string | null,
): Promise<KubeObject | undefined> {
  const ref = await locate(context.cluster, written);
  const deadline = new Deadline(context, parseDuration(timeout, "timeout"));
  let found: KubeObject | undefined;
  const onReady = (live: KubeObject | undefined): void => {
    found = live;
  };
  try {
    await waitFor(deadline, [{ ref, check: parseWaitFor(expression), onReady }], "ready");
    return found;
  } finally {
    deadline.close();
  }
}

/** An object as it may be shown and stored. The last-applied annotation would repeat a Secret's values. */
export function publicPartOf(live: KubeObject): JsonObject {
  const hidden = [
    ["metadata", "managedFields"],
    ["metadata", "annotations", LAST_APPLIED],
    ...(isKind(live, "secret") ? [["data"]] : []),
  ];
  return withoutPaths(live, hidden);
}

function resultFor(config: ObjectValues, live: KubeObject): Result<ObjectValues> {
  const values = { ...config, object: publicPartOf(live), uid: uidOf(live) };
  if (!isKind(live, "secret")) return { values };

  const entries = Object.entries(objectAt(live, "data")).map(
    ([key, text]) => [key, Buffer.from(String(text), "base64")] as const,
  );
  const binary = entries.filter(([, bytes]) => !isUtf8(bytes)).map(([key]) => key);
  const texts = entries.filter(([key]) => !binary.includes(key)).map(([key, bytes]) => [key, bytes.toString()]);
  const summary = `${formatRef(refOf(live))} has values that are not text`;
  return {
    values: { ...values, secret_data: Object.fromEntries(texts) },
    diagnostics:
      binary.length > 0
        ? [warning(summary, `Terraform's strings cannot hold them, so secret_data lacks ${binary.join(", ")}.`)]
        : [],
  };
}
