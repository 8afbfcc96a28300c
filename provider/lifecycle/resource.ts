import { parsePrivateState } from "../inventory/upgrade.ts";
import type { Resource, Result } from "../plugin/api.ts";
import type { Pending } from "../plugin/values.ts";
import { apply } from "./apply.ts";
import { destroy } from "./destroy.ts";
import { plan } from "./plan.ts";
import { read } from "./read.ts";
import type { Session } from "./session.ts";
import type { Source } from "./source.ts";
import type { State } from "./state.ts";
import { openState } from "./upgrade.ts";
import type { SharedValues } from "./values.ts";

/** Refresh, plan, apply and destroy, for a resource whose documents come from `source`. */
export function lifecycleOf<V extends SharedValues>(
  session: Session,
  source: Source<V>,
): Pick<Resource<V>, "read" | "plan" | "apply"> {
  const open = (values: V | null, text: string): State<V> | undefined =>
    values ? openState({ values, private: text }, source.contentOf) : undefined;
  const redacting = async <R extends Result<unknown>>(values: Pending<V> | null, work: Promise<R>): Promise<R> => {
    const result = await work;
    const { diagnostics = [] } = result;
    return { ...result, diagnostics: (values && source.redact?.(diagnostics, values)) || diagnostics };
  };
  return {
    read: (stored) => redacting(stored.values, read(session, source, stored)),
    async plan({ prior, config, private: text }) {
      return redacting(config ?? prior, plan(session, source, open(prior, text), config, parsePrivateState(text)));
    },
    async apply({ prior, planned, config, private: text }) {
      const [state, { claimant, successor }] = [open(prior, text), parsePrivateState(text)];
      if (planned && config) {
        return redacting(config, apply(session, source, state, { planned, config, claimant, successor }));
      }
      return state ? redacting(prior, destroy(session, source, state, successor)) : { values: null };
    },
  };
}
