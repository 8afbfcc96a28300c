#!/bin/sh
# Terraform runs this file. It holds no path of its own, so one lock file serves every machine.
if ! command -v node >/dev/null 2>&1; then
  # Terraform shows the first line of standard output, and only logs standard error.
  echo "terraform-provider-k8s needs Node.js 20.5 or later, and there is no node on PATH. Install it from https://nodejs.org."
  exit 1
fi
case $0 in
  */*) folder=${0%/*} ;;
  *) folder=. ;;
esac
exec node "$folder/start.cjs" "$@"
