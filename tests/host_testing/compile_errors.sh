# A typed tool that cannot work does not compile, and the first error says why.

set -euo pipefail

headers=$1

# refuses MESSAGE DECLARATIONS FUNCTION
refuses() {
  local first
  first=$("$CXX" -std=c++20 -fsyntax-only -I "$headers" -x c++ - 2>&1 <<END | grep -m 1 'error' || true
#include <troupe/typed_tool.hpp>
$2
void add(troupe::local_server& server) { server.add_tool({.name = "tool"}, $3); }
END
  )
  [[ $first == *"$1"* ]] || {
    echo "FAILED: expected \"$1\" for $2 $3, but got: $first" >&2
    exit 1
  }
}

refuses 'cannot use this type' 'struct in { const char* text; };' '[](in) {}'
refuses 'cannot use this type' 'enum loose { a }; struct in { loose which; };' '[](in) {}'
refuses 'cannot use this type' '' "[] { return 'c'; }"
refuses 'cannot contain itself' 'struct in { std::vector<in> children; };' '[](in) {}'
refuses 'at most 32 fields' "struct in { int $(seq -s , -f 'f%g' 33); };" '[](in) {}'
refuses 'must be a plain struct' '' '[](int) {}'
refuses 'at most a const troupe::request&' 'struct in {};' '[](in, int) {}'
refuses 'cannot be mutable' 'struct in {};' '[n = 0](in) mutable { return ++n; }'
refuses 'other than auto' '' '[](auto, auto) {}'
