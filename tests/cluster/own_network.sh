#!/usr/bin/env bash
# Runs a command as the owner of a new network namespace, or exits with 77 if none can be made.

export PATH=$PATH:/usr/sbin:/sbin
for flags in --net '--net --map-root-user'; do
  # shellcheck disable=SC2086,SC2016 # The flags are words, and the inner shell expands "$@".
  unshare $flags ip link add name near type veth peer name far 2>/dev/null &&
    TROUPE_TEST_OWN_NETWORK=1 exec unshare $flags sh -c 'ip link set lo up && exec "$@"' - "$@"
done
echo "No network namespace with a veth pair can be made here." >&2
exit 77
