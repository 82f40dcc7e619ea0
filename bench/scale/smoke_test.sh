#!/usr/bin/env bash
# usage: smoke_test.sh BENCH_SCALE
# Checks that each kind runs, and that wrong replies and missing tools are noticed.

set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# expect STATUS PATTERN COMMAND...
expect() {
  local line status=0
  line=$("${@:3}") || status=$?
  if [[ $status != "$1" || ! $line =~ $2 ]]; then
    echo "${*:3}: wanted status $1 and $2, but got status $status and: $line"
    exit 1
  fi
}

for kind in servers tools scopes sessions chat tokens people resources subscriptions listen \
  chats checkpoints; do
  expect 0 "\"kind\":\"$kind\",\"count\":8,.*\"errors\":0" "$1" "$kind" 8
done

# A copy finds this server beside it, whose replies the sed script in EDIT rewrites.
cp "$1" "$folder"
cat > "$folder/bench-echo-server" << END
#!/bin/sh
"$(dirname "$1")/bench-echo-server" "\$@" | sed -u "\$EDIT"
END
chmod +x "$folder/bench-echo-server"
for kind in scopes sessions; do
  EDIT='s/"text":"5-x/"text":"5-y/' expect 1 '"errors":1}' "$folder/bench-scale" "$kind" 8
done
EDIT='s/dummy_3/dummy_x/' expect 1 '"errors":1}' "$folder/bench-scale" tools 8
