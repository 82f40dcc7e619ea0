#!/usr/bin/env bash
# usage: loopback_only.sh [--or-fail] COMMAND...
# Runs a command in a network namespace that has only loopback, where the system allows one.

required=false
if [[ $1 == --or-fail ]]; then
  required=true
  shift
fi

PATH=$PATH:/usr/sbin:/sbin
for flags in --net '--net --map-root-user'; do
  # shellcheck disable=SC2086,SC2016 # The flags are words, and the inner shell expands "$@".
  unshare $flags true 2>/dev/null && exec unshare $flags sh -c 'ip link set lo up && exec "$@"' - "$@"
done
if $required; then
  echo "error: this needs a network namespace, and none can be made here" >&2
  exit 1
fi
echo "No network namespace can be made here, so the engines run on this machine's network." >&2
exec "$@"
