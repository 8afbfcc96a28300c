import { kubeconfigText } from "../../scripts/control-plane.ts";
import { role } from "./objects.ts";

/** From now on Terraform runs as an account that has only these rules, in the workspace's namespace. */
export async function restrictTo({ kubectl, cluster, namespace, write }, name, rules) {
  await kubectl.create(role(name, rules));
  await kubectl("create", "serviceaccount", name);
  await kubectl("create", "rolebinding", name, `--role=${name}`, `--serviceaccount=${namespace}:${name}`);
  const token = await kubectl("create", "token", name);
  const server = { server: cluster.server, "certificate-authority": cluster.caFile };
  await write("kubeconfig", kubeconfigText(server, { token }, namespace));
}

/** A rule to write and read, but not to watch. */
export const mayManage = (group, ...resources) => ({
  apiGroups: [group],
  resources,
  verbs: ["get", "list", "create", "patch", "delete"],
});
