import { type Diagnostic, diagnosticsOf } from "../diagnostics.ts";
import { formatPrivateState, type PrivateState, type Successor } from "../inventory/private-state.ts";
import type { Result } from "../plugin/api.ts";
import { known, type Pending, Unknown } from "../plugin/values.ts";
import { optionsOf, validateArguments } from "./arguments.ts";
import { announceKnownChanges } from "./changes.ts";
import { planComputed } from "./computed.ts";
import { type Content, redacted } from "./content.ts";
import { announceDifferences } from "./differences.ts";
import { planExported } from "./exported.ts";
import { leavesItsCluster, requireOwnCluster } from "./relocate.ts";
import type { Session } from "./session.ts";
import type { Source } from "./source.ts";
import { newId, type State } from "./state.ts";
import type { SharedValues } from "./values.ts";
import { warningsOfChange, warningsOfDestroy, warningsOfNoChange } from "./warnings.ts";

/** `stored` rides along in every plan, because a delete is given the plan's private state and not the stored one. */
export async function plan<V extends SharedValues>(
  session: Session,
  source: Source<V>,
  prior: State<V> | undefined,
  config: Pending<V> | null,
  stored: PrivateState,
): Promise<Result<Pending<V> | null>> {
  if (prior && (config === null || config.cluster === prior.values.cluster)) await requireOwnCluster(session, prior);
  const planDestroy = async (): Promise<Diagnostic[]> =>
    prior ? warningsOfDestroy(session, prior, source.releaseToDelete?.(prior)) : [];
  if (config === null) return { values: null, private: formatPrivateState(stored), diagnostics: await planDestroy() };

  source.validate(config);
  validateArguments(config);
  const isMoving = prior !== undefined && (await leavesItsCluster(session, prior, config.cluster));
  const replace = [...((prior && source.replacing?.(prior.values, config)) ?? []), ...(isMoving ? ["cluster"] : [])];
  // Terraform plans a replacement twice, and shows only the warnings of this first call.
  const ofDestroy = replace.length > 0 ? await planDestroy() : [];
  try {
    const result = await planChange(session, source, replace.length > 0 ? undefined : prior, config, stored);
    const remarks = (prior && source.remarks?.(prior, config)) ?? [];
    return { ...result, replace, diagnostics: [...remarks, ...ofDestroy, ...(result.diagnostics ?? [])] };
  } catch (error) {
    return { values: config, diagnostics: redacted(diagnosticsOf(error), prior?.content) };
  }
}

async function planChange<V extends SharedValues>(
  session: Session,
  source: Source<V>,
  prior: State<V> | undefined,
  config: Pending<V>,
  stored: PrivateState,
): Promise<Result<Pending<V>>> {
  const proposal = await source.propose(prior, config);
  if (proposal.changes === "nothing") {
    const { values } = prior as State<V>;
    return { values, private: formatPrivateState(stored), diagnostics: warningsOfNoChange(prior as State<V>, config) };
  }
  const values: Pending<V> = {
    ...proposal.values,
    wait: proposal.values.wait ?? true,
    id: prior?.owner ?? new Unknown(),
    changes: null,
    manifests: prior?.values.manifests,
    inventory: prior?.values.inventory,
    exported: planExported(config, undefined, undefined),
  };
  if (proposal.changes === "arguments") return { values, private: formatPrivateState(stored) };

  const { planned, expected, memory } = proposal;
  const owner = prior?.owner ?? stored.claimant ?? newId();
  const diagnostics = [...proposal.warnings];
  let ofUnknown: Diagnostic[] = [];
  try {
    const computed = memory?.recalled ?? planComputed(planned, prior);
    if (computed.changes instanceof Unknown) ofUnknown = announceKnownChanges(planned, prior);
    if (!memory?.recalled) await memory?.keep(computed);
    Object.assign(values, computed, proposal.isGuess && { inventory: new Unknown() });
    diagnostics.push(...(await warningsOfChange(session, prior, owner, expected, values)));
    if (planned.content !== expected.content) {
      const predicate = "will differ from what the plan shows";
      diagnostics.push(...announceDifferences(predicate, values, expected, prior, !planned.regenerates));
    }
  } catch (error) {
    diagnostics.push(...diagnosticsOf(error));
  }
  const ofCreate = prior ? {} : { claimant: owner, successor: successorOf(expected.content) };
  return {
    values,
    private: formatPrivateState({ ...stored, ...ofCreate }),
    diagnostics: [...ofUnknown, ...redacted(diagnostics, expected.content, prior?.content)],
  };
}

function successorOf(content: Content): Successor {
  const { args } = content;
  const { release } = optionsOf(args, "", undefined);
  try {
    return { refs: content.declared() ? content.refs() : "unknown", cluster: known(args.cluster), release };
  } catch {
    // The plan has failed for the same reason.
    return { refs: "unknown" };
  }
}
