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

# Parsing root certificates takes Node longer than the rest of its start, and the plugin makes no TLS connection of its
# own. So Node gets none, and start.cjs gives child programs the user's settings back.
export TF_K8S_SAVED_NODE_EXTRA_CA_CERTS="${NODE_EXTRA_CA_CERTS-}" TF_K8S_SAVED_SSL_CERT_FILE="${SSL_CERT_FILE-}"
unset NODE_EXTRA_CA_CERTS
export SSL_CERT_FILE=/dev/null
case ${NODE_OPTIONS-} in
  *--use-*-ca*) roots= ;; # Node refuses two such flags.
  *) roots=--use-openssl-ca ;;
esac
exec node $roots "$folder/start.cjs" "$@"
