#!/usr/bin/env bash
# usage: descriptor_limit.sh TROUPE SERVER
# Servers need more descriptors than the soft limit allows, and each must still get that limit.

set -euo pipefail

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
export TROUPE_HOME=$home

cat > "$home/server" << END
#!/bin/sh
test "\$(ulimit -Sn)" = 64 && exec "$2"
END
chmod +x "$home/server"
entries=$(printf "\"s%s\": {\"command\": \"$home/server\"}," {1..30})
echo "{\"mcpServers\": {${entries%,}}}" > "$home/servers.json"

ulimit -Sn 64
listing=$("$1" --config "$home/servers.json" list)
if [[ $(grep -cw connected <<< "$listing") != 30 ]]; then
  echo "wanted 30 connected servers, but got: $listing"
  exit 1
fi
