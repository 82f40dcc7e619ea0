# The programs in this folder call every function of the library, and use every name in its headers.

here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/packaging/common.sh
source "$here/../packaging/common.sh"

# symbols TYPE NM_ARGUMENT...
symbols() {
  nm --demangle "${@:2}" | sed -n "s/^[0-9a-f ]* $1 //p" | grep 'troupe::' | sort -u
}

# Constructors that take an `impl` are private, and `inspect` is called by CAF.
symbols T --dynamic "$build/lib/libtroupe.so" | grep -vE '::impl\b|^troupe::inspect\(|reply::kind' >exported
grep -q '^troupe::load_config' exported || fail "found no public functions"
mapfile -t objects < <(find "$build/tests/compatibility" -name '*.o')
if symbols U "${objects[@]}" | comm -13 - exported | grep .; then
  fail "no program here calls the functions above"
fi

# Types, fields, enumerators and member functions, outside `detail` and private parts.
declared=$(sed -E 's|//.*||; /^namespace detail/,/^}  *$/d; /^ (private|protected):/,/^};/d' \
  "$root"/include/troupe/*.hpp |
  grep -oP '^(struct|class|enum class|using) \K\w+|^  ([^ (][^(=]* )?\K[a-z_]+(?= =|[;,{(])' |
  grep -vxE 'impl|operator|return|if|inspect|await_.*' | sort -u)
[[ $declared == *retry_idempotent* && $declared == *wait_for* ]] || fail "found no public names"
if grep -rhoE '\w+' "$here"/release_* | sort -u | comm -13 - <(echo "$declared") | grep .; then
  fail "no program here uses the names above"
fi
