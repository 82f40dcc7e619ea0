# For the long runs, which must not notice a build that happens meanwhile.

# use_snapshot TARGET...: provides Node, builds `troupe` and those programs, and exports
# TROUPE_BENCH_BIN as a folder of copies. If that is set already, its programs are used instead.
use_snapshot() {
  local name
  with_lock "${node_dir:?}" provide_node
  [[ -z ${TROUPE_BENCH_BIN:-} ]] || return 0
  require_packages product tests
  require_node_modules "${root:?}/apps/web"
  build_with_tests troupe_cli "$@"
  TROUPE_BENCH_BIN=$(mktemp -d)
  export TROUPE_BENCH_BIN
  trap 'rm -rf "$TROUPE_BENCH_BIN"' EXIT
  for name in troupe troupe-keeper troupe-relay troupe-network.so "$@"; do
    cp "${build_dir:?}/bin/$name" "$TROUPE_BENCH_BIN"
  done
}
