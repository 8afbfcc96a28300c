import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const CLI = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));
export const PLUGIN_BUNDLE = fileURLToPath(new URL("../dist/plugin/provider.cjs", import.meta.url));
/** The name of the file, beside each bundle, with the licences of the libraries in it. */
export const NOTICES = "THIRD-PARTY-NOTICES.txt";
