# By default a subproject adds only its library to the parent. fetch_content.sh builds one.

# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

cmake -S "$root/tests/packaging/consumer" -B parent -G Ninja -DTROUPE_FOLDER="$root" \
  -DCAF_SOURCE="$root/apps/examples/caf_application.cpp"

ninja -C parent -t targets all >listed
grep -oP '^troupe/bin/\K[^:]+' listed | sort >programs
expect_output $'troupe-keeper\ntroupe-network.so' cat programs

cmake --install parent --prefix "$work/prefix"
[[ ! -e prefix ]] || fail "Troupe's files were installed with the parent's"

if grep -E '^(BUILD_TESTING|CMAKE_INSTALL_[A-Z]*DIR|CPACK_)' parent/CMakeCache.txt; then
  fail "the above were added to the parent's cache"
fi
