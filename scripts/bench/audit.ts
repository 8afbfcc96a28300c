import { createReadStream } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";

/** What the API server was asked about the generated kinds. */
export interface Requests {
  writes: number;
  /** Those that do not ask for one object by name. */
  lists: number;
  /** Those of them that have no page size. */
  unpagedLists: number;
}

export interface Audit {
  apiServerFlags: string[];
  /** Starts counting. The function that it returns gives the counts. */
  watch(): Promise<() => Promise<Requests>>;
}

interface AuditEvent {
  verb: string;
  requestURI: string;
  userAgent?: string;
}

const POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    {
      level: "Metadata",
      verbs: ["list", "create", "update", "patch", "delete"],
      resources: [
        { group: "", resources: ["configmaps", "services"] },
        { group: "apps", resources: ["deployments"] },
      ],
    },
  ],
};
const CONTROL_PLANE_AGENT = /^kube-(apiserver|controller-manager)/;

/** Counts requests in the server's audit log, so that the figures do not rest on a tool's own word. */
export async function createAudit(dir: string): Promise<Audit> {
  const [policy, log] = [join(dir, "audit-policy.json"), join(dir, "audit.log")];
  await writeFile(policy, JSON.stringify(POLICY));
  return {
    // The size, in megabytes, keeps the log from rotating in the middle of a step.
    apiServerFlags: [`--audit-policy-file=${policy}`, `--audit-log-path=${log}`, "--audit-log-maxsize=100000"],
    async watch() {
      const start = (await stat(log)).size;
      return async () => countRequests(await text(createReadStream(log, { start })));
    },
  };
}

function countRequests(log: string): Requests {
  const events = (log.match(/^\{"kind":"Event".*\n/gm) ?? [])
    .map((line): AuditEvent => JSON.parse(line))
    .filter(({ userAgent = "" }) => !CONTROL_PLANE_AGENT.test(userAgent));
  const lists = events.filter(({ verb, requestURI }) => verb === "list" && !requestURI.includes("metadata.name"));
  return {
    writes: events.filter(({ verb, requestURI }) => verb !== "list" && !requestURI.includes("dryRun=")).length,
    lists: lists.length,
    unpagedLists: lists.filter(({ requestURI }) => !/[?&]limit=[1-9]/.test(requestURI)).length,
  };
}
