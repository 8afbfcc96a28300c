import { installTools } from "./tools.ts";

await installTools().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
