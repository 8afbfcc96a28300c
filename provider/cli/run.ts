import { version } from "../../package.json";
import { Problem } from "../diagnostics.ts";
import { INSTALL_USAGE, runInstall } from "./install.ts";
import { runTypes, TYPES_USAGE } from "./types.ts";

interface Command {
  usage: string;
  run(args: string[]): void | Promise<void>;
}

const COMMANDS: Record<string, Command> = {
  install: { usage: INSTALL_USAGE, run: runInstall },
  types: { usage: TYPES_USAGE, run: runTypes },
};

const HELP = [
  `terraform-provider-k8s ${version} applies Kubernetes manifests and Helm charts with kubectl.\n` +
    "It is a plugin that Terraform or OpenTofu starts. By hand, it has these commands:",
  ...Object.values(COMMANDS).map(({ usage }) => usage.trim()),
  "Usage: terraform-provider-k8s --help | --version",
].join("\n\n");

const asksForHelp = (arg: string): boolean => arg === "--help" || arg === "-h";

export async function runCommandLine([name = "help", ...args]: string[]): Promise<void> {
  // A reader such as `head` may close the pipe early.
  process.stdout.on("error", () => {});
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  try {
    if (command && args.some(asksForHelp)) console.log(command.usage.trim());
    else if (command) await command.run(args);
    else if (name === "help" || asksForHelp(name)) console.log(HELP);
    else if (name === "--version" || name === "-v") console.log(version);
    else
      throw new Problem(`Unknown command "${name}"`, `Use ${Object.keys(COMMANDS).join(", ")}, --help or --version.`);
  } catch (error) {
    console.error(`Error: ${describeError(error, command)}`);
    process.exitCode = 1;
  }
}

function describeError(error: unknown, command: Command | undefined): string {
  if (error instanceof Problem) return `${error.summary}\n${error.detail}`.trim();
  const { code, message = String(error) } = error as Partial<NodeJS.ErrnoException>;
  return String(code).startsWith("ERR_PARSE_ARGS") ? `${message}\n\n${command?.usage.trim()}` : message;
}
