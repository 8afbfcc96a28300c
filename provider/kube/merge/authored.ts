import { hasDefault } from "../object/defaults.ts";
import { type KubeObject, withIdentityOf } from "../object/identity.ts";
import { at, isEmpty, isObject, type Json, mapObject, objectAt } from "../object/json.ts";
import { isBuiltIn } from "../object/kinds.ts";
import { CONTROLLERS, declaredPartOf, withoutAssignedFields } from "../object/server-fields.ts";
import { type FieldOwner, fieldOwnersOf, ownersOfItem, ownersOfKey } from "./managed-fields.ts";

/** The field managers of tools that install objects. The later ones are also used to change what others installed. */
const INSTALLERS = [
  /^(?:HashiCorp$|terraform-provider-kubernetes)/,
  /^(?:argocd-controller|kustomize-controller|helm-controller|kapp|pulumi-kubernetes.*)$/,
  /^(?:helm$|terraform-provider-helm)/,
  /^kubectl(?:-create|-replace|-client-side-apply|-run|-expose)?$/,
  /^Terraform$/,
];

/**
 * The content of an imported object that has no last-applied annotation: the fields that its author wrote. What the
 * server or anybody else has added is left out, so that no update removes it.
 */
export function contentOfLive(live: KubeObject): KubeObject {
  const owners = fieldOwnersOf(live);
  const authors = authorsAmong(owners);
  const isAuthor = ({ manager, subresource }: FieldOwner): boolean => !subresource && authors.includes(manager);
  // Only server-side apply tells what was asked for from what the server filled in.
  const isApplier = (owner: FieldOwner): boolean => isAuthor(owner) && owner.operation === "Apply";

  function authored(value: Json, holders: readonly FieldOwner[], place: string): Json | undefined {
    if (!holders.some(isAuthor)) return undefined;
    if (typeof value !== "object" || isEmpty(value)) return value;
    const isOneValue = holders.every(({ fields }) => isEmpty(fields));
    const item = (one: Json): Json[] => {
      const inner = isOneValue ? holders : ownersOfItem(holders, one);
      // To have changed a field of an item is not to have added the item.
      const isAdded = inner.some((owner) => isAuthor(owner) && (isEmpty(owner.fields) || "." in owner.fields));
      return isAdded ? [authored(one, inner, `${place}[]`) ?? {}] : [];
    };
    const member = (one: Json, key: string): Json | undefined => {
      const isAskedFor = holders.some((owner) => isApplier(owner) && at(owner.fields, `f:${key}`) !== undefined);
      if (!isAskedFor && isBuiltIn(live) && hasDefault(objectAt(value), key, place)) return undefined;
      return authored(one, ownersOfKey(holders, key), `${place}.${key}`);
    };
    const rest = isObject(value) ? mapObject(value, member) : (value ?? []).flatMap(item);
    return isEmpty(rest) && !holders.some(isApplier) ? undefined : rest;
  }

  const whole = declaredPartOf(owners.some(isApplier) ? live : withoutAssignedFields(live));
  return declaredPartOf(withIdentityOf(live, objectAt(authored(whole, owners, ""))));
}

/** None, if there is no telling who made the object. */
function authorsAmong(owners: readonly FieldOwner[]): string[] {
  const writers = owners.filter(({ manager, subresource }) => !subresource && !CONTROLLERS.includes(manager));
  const managers = [...new Set(writers.map(({ manager }) => manager))];
  const installer = INSTALLERS.find((pattern) => managers.some((manager) => pattern.test(manager)));
  if (installer) return managers.filter((manager) => installer.test(manager));
  return managers.length === 1 ? managers : [];
}
