#!/usr/bin/env bash
# Runs a test program. CAF names a failed check only when it also prints those that pass.

set -o pipefail
"$@" --no-colors --console-verbosity=4 2>&1 | grep --line-buffered -av '^\*\* '
