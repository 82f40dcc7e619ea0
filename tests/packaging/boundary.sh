# The headers and the library show all of the public API, and nothing else.

# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

included=$("$CXX" -std=c++20 -M -I "$root/include" -x c++ - <<<'#include <troupe/troupe.hpp>')
[[ $included == *nlohmann/json.hpp* ]] || fail "the compiler listed no headers"
if grep -E '/(boost|caf|openssl)/[^ ]*\.(h|hpp)\b' <<<"${included//"$root"/}"; then
  fail "troupe.hpp includes the above"
fi

# Every namespace below troupe, except the public headers' own.
internal=$(cd "$root" && grep -rhoP '^namespace troupe::\K\w+' actors services config protocol transports |
  grep -vxE 'detail|testing' | sort -u | paste -sd '|')
# The headers name friends such as reply_access, but do not define them.
internal_name="^troupe::($internal|\w+_access)::"

# functions NM_ARGUMENT...: the functions that are neither inline nor templates.
functions() {
  nm --defined-only --demangle "$@" | sed -n 's/^[0-9a-f]* T //p' | sort -u
}

functions --dynamic "$build/lib/libtroupe.so" >exported
mapfile -t layers < <(find "$build"/{actors,services,config,protocol,transports} -name '*.a')
functions "${layers[@]}" | grep '^troupe::' | grep -vE "$internal_name" >public
grep -q '^troupe::load_config' public || fail "found no public functions"
diff -u public exported || fail "packaging/exports.map does not match the public functions"
