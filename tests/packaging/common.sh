# Each test here takes the build folder as its argument and runs in a folder of its own.

set -euo pipefail

build=$1
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
cd "$work"
export TROUPE_HOME=$work/home
server=$build/bin/example-in_process_server

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  echo "Skipped: $*"
  exit 77
}

# expect_output TEXT COMMAND...: the command must succeed and print exactly that.
expect_output() {
  local actual
  actual=$("${@:2}") || fail "${*:2} ended with status $?, after printing: $actual"
  diff -u <(echo "$1") <(echo "$actual") || fail "${*:2} printed something else"
}

# build_consumer CMAKE_OPTION...: builds a copy of consumer/ in consumer-build/.
build_consumer() {
  cp -r "$root/tests/packaging/consumer" consumer
  cmake -S consumer -B consumer-build -G Ninja -DCMAKE_BUILD_TYPE=None "$@"
  cmake --build consumer-build --parallel 2
}

# expect_keeper KEEPER COMMAND...: the command, a consumer, must call a child run by that keeper.
expect_keeper() {
  rm -f "$work/keeper"
  expect_output 42 "${@:2}" "$root/tests/packaging/note_keeper.sh" "$work/keeper" "$server"
  expect_output "$1" cat "$work/keeper"
}
