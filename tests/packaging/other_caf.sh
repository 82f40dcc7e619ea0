# A project that has another version of CAF is told so, when it is configured or starts a host.

# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

# expect_failure TEXT... -- COMMAND...: the command must fail and print each text.
expect_failure() {
  local texts=() text output
  while [[ $1 != -- ]]; do
    texts+=("$1")
    shift
  done
  if output=$("${@:2}" 2>&1); then fail "${*:2} succeeded: $output"; fi
  # CMake wraps its messages.
  output=$(tr -s ' \n' ' ' <<<"$output")
  for text in "${texts[@]}"; do
    [[ $output == *"$text"* ]] || fail "${*:2} did not say \"$text\": $output"
  done
}

# The stand-in has one function of every CAF, which must never run, and its version.
mkdir -p other/caf/detail project
touch other/caf/config.hpp
echo '#define CAF_VERSION 10203' >other/caf/detail/build_config.hpp
cat >other.cpp <<'END'
namespace caf {
struct actor_system_config { actor_system_config(); };
actor_system_config::actor_system_config() { __builtin_trap(); }
#ifdef WITH_VERSION
struct version { static const char* c_str(); };
const char* version::c_str() { return "1.2.3"; }
#endif
}
END
"$CXX" -shared -fPIC -DWITH_VERSION other.cpp -o new.so
"$CXX" -shared -fPIC other.cpp -o libcaf_core.so.0.19.5
ln -s libcaf_core.so.0.19.5 old.so

cat >host.cpp <<'END'
#include <cstdio>
#include <troupe/host.hpp>
int main() try {
  troupe::host{troupe::config{}};
} catch (const troupe::bad_result& failure) {
  std::puts(failure.what());
  return 1;
}
END
"$CXX" -std=c++20 -I "$root/include" -c host.cpp
# run_host LIBRARY...
run_host() {
  "$CXX" host.o -Wl,--no-as-needed "$build/lib/libtroupe.so" "$@" -Wl,-rpath,"$build/lib" && ./a.out
}
run_host -lm || fail "a host does not start beside a harmless library"
expect_failure 'built with CAF 0.17.' 'links CAF 1.2.3 in' -- run_host "$work/new.so"
expect_failure 'built with CAF 0.17.' libcaf_core.so.0.19.5 -- run_host "$work/old.so"

# configure COMMAND: of a project that has found the other CAF, and then runs that CMake command.
configure() {
  cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(other LANGUAGES CXX)
add_library(CAF::core INTERFACE IMPORTED)
target_include_directories(CAF::core INTERFACE "$work/other")
$1
END
  cmake -S project -B project-build -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix"
}
cmake --install "$build" --prefix "$work/prefix" >/dev/null
configure 'find_package(troupe REQUIRED)' || fail "troupe::troupe alone is refused"
expect_failure 'needs CAF 0.17' 'has CAF 1.2.3' -- configure 'find_package(troupe REQUIRED COMPONENTS caf)'
expect_failure 'needs CAF 0.17' '"1.2.3"' -- configure "add_subdirectory(\"$root\" troupe)"
