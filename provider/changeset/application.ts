import { type App, type MemberScope, widened } from "../inventory/application.ts";
import { isTerminating, type KubeObject, type Ref, refOf } from "../kube/object/identity.ts";

/**
 * The scope of an application's parent, or undefined if the parent is to go. `own` are the resource's objects, unless
 * it has left. `members` is undefined if they may not be listed, and then others may still be there.
 */
export function decideScope(
  app: App,
  scope: MemberScope,
  own: readonly Ref[] | undefined,
  members: readonly KubeObject[] | undefined,
): MemberScope | undefined {
  if (members === undefined) return widened(app, scope, own ?? []);
  const refs = [...(own ?? []), ...members.filter((member) => !isTerminating(member)).map(refOf)];
  return own === undefined && refs.length === 0 ? undefined : widened(app, { kinds: [], namespaces: [] }, refs);
}
