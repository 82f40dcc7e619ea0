#!/usr/bin/env bash
# usage: smoke_test.sh ECHO_SERVER BENCHMARK [OPTION...]
# Checks that a benchmark counts right replies, and notices each kind of wrong one.

set -euo pipefail

server=$1
benchmark=("${@:2}" -n 200 --warmup 20 --seconds 300 --timeout 300)

# expect NAME EDIT STATUS CALLS ERRORS [OPTION...]: the sed script EDIT rewrites the replies.
expect() {
  local line status=0
  # shellcheck disable=SC2016 # The inner shell expands them.
  line=$("${benchmark[@]}" "${@:6}" -- sh -c '"$0" | sed -u "$1"' "$server" "$2") || status=$?
  if [[ $status != "$3" || $line != *"\"calls\":$4,"*"\"errors\":$5,"* ]]; then
    echo "$1: wanted status $3, $4 calls and $5 errors, but got status $status and: $line"
    exit 1
  fi
}

expect 'right replies' '' 0 200 0
expect 'right blobs' '' 0 200 0 --blob
expect 'one changed byte in one reply' '/"text":"100-/s/x"}/y"}/' 1 199 1
expect 'a wrong reply in warm-up' '/"text":"10-/s/x"}/y"}/' 1 200 1
expect "another call's reply" 's/"text":"100-/"text":"101-/' 1 199 1
expect 'short blobs' 's/xx"}/x"}/' 1 0 220 --blob
expect 'failed tools' 's/{"content"/{"isError":true,"content"/' 1 0 220
expect 'protocol errors' 's/"result":{"content".*/"error":{"code":1,"message":"no"}}/' 1 0 220
