#!/bin/sh
# Terraform runs this file. It holds no path of its own, so one lock file serves every machine.
if ! command -v node >/dev/null 2>&1; then
  # Terraform shows the first line of standard output, and only logs standard error.
  echo "terraform-provider-k8s needs Node.js 20.5 or later, and there is no node on PATH. Install it from https://nodejs.org."
  exit 1
fi
# Node would parse every certificate in this file before it starts. start.cjs restores the variable for child programs.
if [ -n "${NODE_EXTRA_CA_CERTS-}" ]; then
  export TF_K8S_HIDDEN_CA_CERTS="$NODE_EXTRA_CA_CERTS"
  unset NODE_EXTRA_CA_CERTS
fi
case $0 in
  */*) exec node "${0%/*}/start.cjs" "$@" ;;
  *) exec node start.cjs "$@" ;;
esac
