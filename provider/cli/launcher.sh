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

# With this variable, Node parses all of its root certificates as it starts, and the plugin makes no TLS connection of
# its own. start.cjs gives it back for child programs.
export TF_K8S_SAVED_CA_CERTS="${NODE_EXTRA_CA_CERTS-}"
unset NODE_EXTRA_CA_CERTS
exec node "$folder/start.cjs" "$@"
