import type { RenderValues } from "../../schema/render.ts";
import { Problem, warning } from "../diagnostics.ts";
import { registriesIn } from "../lifecycle/registries.ts";
import type { Session } from "../lifecycle/session.ts";
import type { DataSource } from "../plugin/api.ts";
import { known, type Pending } from "../plugin/values.ts";
import { parseReference } from "../render/reference.ts";
import { render } from "../render/render.ts";

export function createRenderSource(session: Session): DataSource<RenderValues> {
  const tools = {
    kubectlPath: () => session.kubectlPath(),
    registries: () => registriesIn(session.registries()),
    signal: session.stopped,
  };
  return {
    validate,
    async read(config) {
      validate(config);
      const { source, command, values } = config;
      const rendered = await render({ source: source ?? ".", command, values }, tools);
      const nothing = warning(
        `${command?.[0] ?? source}: rendered no objects`,
        "A k8s_manifest with this content deletes the objects that it has.",
      );
      return { values: { ...config, ...rendered }, diagnostics: rendered.content === "" ? [nothing] : [] };
    },
  };
}

function validate(config: Pending<RenderValues>): void {
  const source = known(config.source);
  const command = known(config.command);
  if (source === null && command === null) {
    throw new Problem("k8s_render has nothing to render", "Set source, command or both.");
  }
  if (source === "") throw new Problem("source is empty", "Expected a file, a directory or an oci:// reference.");
  if (source) parseReference(source);
  if (command && (!command[0] || command.some((word) => word === null || word.includes("\0")))) {
    throw new Problem("command is invalid", 'Expected a program and its arguments, such as ["helm", "template", "."].');
  }
  if (command === null && (known(config.values) ?? null) !== null) {
    throw new Problem(
      "values needs a command",
      "Files and kustomizations take no values. Set command, or remove values.",
    );
  }
}
