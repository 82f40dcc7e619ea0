# Configures and builds. All scripts share one folder and its flags, so nothing compiles twice.

build_dir=${root:?}/build
build_settings=(CMAKE_BUILD_TYPE=Release 'CMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG'
  'CMAKE_C_FLAGS_RELEASE=-O2 -DNDEBUG' TROUPE_SANITIZE=OFF)

# use_instrumented_build FOLDER OPTIMISATION SETTING...
use_instrumented_build() {
  build_dir=$root/$1
  require_packages sanitize
  # Clang instruments this code in little more than half the time that g++ takes.
  export CC=clang CXX=clang++
  # Line tables are all that a report needs.
  build_settings=(CMAKE_BUILD_TYPE=Debug "CMAKE_CXX_FLAGS_DEBUG=$2 -g1"
    "CMAKE_C_FLAGS_DEBUG=$2 -g1" "${@:3}")
}

use_sanitizer_build() {
  # -Og compiles more slowly.
  use_instrumented_build build-sanitize -O0 TROUPE_SANITIZE=ON
}

use_thread_sanitizer_build() {
  use_instrumented_build build-threads -O0 TROUPE_SANITIZE_THREADS=ON
}

use_fuzzer_build() {
  use_instrumented_build build-fuzz -O1 TROUPE_SANITIZE=ON TROUPE_FUZZ=ON
}

# Whether the build folder's cache has every NAME=VALUE given.
cache_has() {
  local cache setting
  [[ -f $build_dir/CMakeCache.txt ]] || return
  cache=$(sed 's/:[A-Z]*=/=/' "$build_dir/CMakeCache.txt")
  for setting; do
    [[ $'\n'$cache$'\n' == *$'\n'"$setting"$'\n'* ]] || return
  done
}

run_cmake() {
  local first_time=()
  if ! cache_has "CMAKE_HOME_DIRECTORY=$root" CMAKE_GENERATOR=Ninja; then
    # A new folder, or one that CMake would refuse: the checkout moved, or the generator differs.
    first_time=(--fresh -G Ninja -DTROUPE_BUILD_TESTS=OFF)
  elif [[ -f $build_dir/build.ninja ]] && cache_has "${build_settings[@]}"; then
    return
  fi
  say "Configuring $build_dir"
  quietly cmake -S "$root" -B "$build_dir" "${first_time[@]}" "${build_settings[@]/#/-D}" ||
    die "CMake could not configure $build_dir"
}

run_ninja() {
  [[ $(ninja -C "$build_dir" -n "$@" 2>&1) == *'ninja: no work to do.' ]] && return
  ninja -C "$build_dir" -j "$(job_count)" "$@" >&2 </dev/null || die "the build failed"
}

# build TARGET...: applies build_settings first. The folder keeps a setting until it is given
# another value. Silent when everything is up to date.
build() {
  with_lock "$build_dir" run_cmake && with_lock "$build_dir" run_ninja "$@"
}

# The same, for a target of the tests or benchmarks, which a plain build does not define.
build_with_tests() {
  build_settings+=(TROUPE_BUILD_TESTS=ON)
  build "$@"
}

build_product() {
  require_packages product
  require_node_modules "$root/apps/web"
  build troupe_cli
}
