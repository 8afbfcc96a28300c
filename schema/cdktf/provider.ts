import { Token } from "cdktf";
import { K8SProvider as GeneratedProvider } from "./generated/providers/k8s/provider/index";

/** The provider block. */
export class K8sProvider extends GeneratedProvider {
  /** CDKTF rewrites every key of a provider block to snake case, AWS_PROFILE included, but not inside a token. */
  protected override synthesizeAttributes(): Record<string, unknown> {
    const { exec, clusters, ...attributes } = super.synthesizeAttributes();
    return {
      ...attributes,
      clusters: clusters && Token.asAny(clusters),
      exec: exec?.env ? { ...exec, env: Token.asAny(exec.env) } : exec,
    };
  }

  /** For HCL, CDKTF would write a map of objects as a block. */
  protected override synthesizeHclAttributes(): Record<string, unknown> {
    const { clusters, ...attributes } = super.synthesizeHclAttributes();
    return clusters ? { ...attributes, clusters: this.synthesizeAttributes().clusters } : attributes;
  }
}
