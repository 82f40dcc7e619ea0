# Another project fetches Troupe with git, builds it, and installs it in a multiarch layout.

# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

git -C "$root" rev-parse --git-dir >/dev/null || skip "the sources are not a git checkout"
export GIT_CONFIG_GLOBAL=/dev/null
mkdir origin
git -C "$root" ls-files -z --cached --others --exclude-standard |
  tar -C "$root" --null --ignore-failed-read -T - -c | tar -C origin -x
git -C origin init --quiet --initial-branch main
git -C origin add --all
git -C origin -c user.name=test -c user.email=test@localhost commit --quiet --message Snapshot

mapfile -t same_flags < <(sed -nE 's/^CMAKE_(BUILD_TYPE|CXX_FLAGS_RELEASE):/-D&/p' "$build/CMakeCache.txt")
library_dir=lib/x86_64-linux-gnu
build_consumer -DTROUPE_URL="file://$work/origin" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  -DTROUPE_INSTALL=ON -DCMAKE_INSTALL_LIBDIR="$library_dir" "${same_flags[@]}" \
  -DCMAKE_CXX_COMPILER_LAUNCHER="$root/tests/packaging/reuse_object.sh;$build"
fetched=$work/consumer-build/_deps/troupe-build
expect_keeper "$fetched/bin/troupe-keeper" consumer-build/consumer

# No command, tests or examples.
expect_output $'troupe-keeper\ntroupe-network.so' env LC_ALL=C ls "$fetched/bin"

compilation=$(grep '"command".*consumer\.dir' consumer-build/compile_commands.json)
expect_output "-I$work/consumer-build/_deps/troupe-src/include" \
  grep -oP ' \K-(D(?!NDEBUG)|I|W|f|isystem)\S*' <<<"$compilation"

cmake --install consumer-build --prefix "$work/prefix"
expect_keeper "$work/prefix/libexec/troupe/troupe-keeper" \
  env LD_LIBRARY_PATH="$work/prefix/$library_dir" consumer-build/consumer
