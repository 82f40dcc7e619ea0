#!/usr/bin/env bash
# usage: reuse_object.sh BUILD COMPILER ARGUMENT...
# A compiler launcher. It preprocesses a unit of a fetched Troupe, and takes the object from BUILD
# if that was compiled from the very same text. ccache cannot, since the paths differ.

set -euo pipefail

build=$1
shift
[[ " $* " =~ \ -o\ (_deps/troupe-build/([^ ]+))\  ]] || exec "$@"
object=${BASH_REMATCH[1]}
built=${BASH_REMATCH[2]}

"$@" -E -P
original=$(ninja -C "$build" -t commands -s "$built" | sed -E 's/ -MD .* -c / -E -P /')
(cd "$build" && eval "$original") | cmp -s - "$object" || exec "$@"
cp "$build/$built" "$object"
