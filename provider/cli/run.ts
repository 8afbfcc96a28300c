import { parseArgs } from "node:util";
import { install } from "./install.ts";

export async function runCommandLine([command, ...args]: string[]): Promise<void> {
  if (command === "install") install(parseArgs({ args, options: { dir: { type: "string" } } }).values.dir ?? "");
  if (command === "types") await (await import("./types.ts")).runTypes(args);
}
