const isEnabled = Boolean(process.env.TF_LOG || process.env.TF_LOG_PROVIDER);

/** Terraform copies a plugin's standard error into its log, at the level that starts the line. */
export function debug(message: string): void {
  if (isEnabled) process.stderr.write(`[DEBUG] ${message}\n`);
}
