#!/bin/sh
# Terraform runs this file. It holds no path of its own, so one lock file serves every machine.
if ! command -v node >/dev/null 2>&1; then
  echo "terraform-provider-k8s needs Node.js 20.5 or later on PATH. Install it from https://nodejs.org." >&2
  exit 1
fi
exec node "${0%/*}/start.cjs" "$@"
