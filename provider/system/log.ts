export const isLogging = Boolean(process.env.TF_LOG || process.env.TF_LOG_PROVIDER);

export function debug(line: string): void {
  log("DEBUG", line);
}

/** Progress, which `TF_LOG_PROVIDER=info` shows. */
export function info(line: string): void {
  log("INFO", line);
}

/** Terraform copies a plugin's standard error into its log, at the level that starts each line. */
function log(level: string, line: string): void {
  if (isLogging) process.stderr.write(`[${level}] ${line.replace(/[\r\n]+/g, " ")}\n`);
}
