#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback, where the system allows one.

PATH=$PATH:/usr/sbin:/sbin
for flags in --net '--net --map-root-user'; do
  # shellcheck disable=SC2086,SC2016 # The flags are words, and the inner shell expands "$@".
  unshare $flags true 2>/dev/null && exec unshare $flags sh -c 'ip link set lo up && exec "$@"' - "$@"
done
echo "No network namespace can be made here, so the engines run on this machine's network." >&2
exec "$@"
