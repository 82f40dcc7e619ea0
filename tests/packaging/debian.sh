# The Debian package has its files, and depends on all that they link or include.

# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

[[ -e /etc/debian_version ]] || skip "this is not Debian"
cpack --config "$build/CPackConfig.cmake" -B "$work"
dpkg-deb --extract troupe_*.deb tree

for file in bin/troupe libexec/troupe/troupe-{keeper,relay,network.so} include/troupe/{troupe,caf}.hpp \
  share/systemd/user/troupe.{service,socket} share/doc/troupe/{copyright,commands.md} \
  share/doc/troupe/examples/{CMakeLists.txt,minimal_host.cpp} \
  share/man/man1/troupe.1 share/troupe/mcp.schema.json share/bash-completion/completions/troupe \
  share/fish/vendor_completions.d/troupe.fish share/zsh/vendor-completions/_troupe; do
  [[ -s tree/usr/$file ]] || fail "the package lacks /usr/$file"
done
library=$(find tree/usr/lib -name libtroupe.so)
[[ -s $library ]] || fail "the package lacks the library"
[[ -s ${library%/*}/cmake/troupe/troupe-config.cmake ]] || fail "the package lacks CMake's files"
expect_output "$("$build/bin/troupe" --version)" tree/usr/bin/troupe --version

depends=", $(dpkg-deb --field troupe_*.deb Depends) "
echo "Depends:${depends#,}"
needed=$(objdump -p "$library" tree/usr/bin/troupe tree/usr/libexec/troupe/troupe-* |
  awk '$1 == "NEEDED" { print $2 }' | sort -u)
[[ $needed == *libcaf_core* ]] || fail "found no linked libraries"
for file in $needed nlohmann/json.hpp caf/actor_system.hpp sbin/update-ca-certificates; do
  provided=
  mapfile -t owners < <(dpkg-query --search "*/$file" | grep -oP '^[^: ]+(?=:)')
  ((${#owners[@]})) || fail "no package has $file"
  # A dependency may name a virtual package.
  for package in $(dpkg-query --show --showformat '${Package} ${Provides} ' "${owners[@]}" |
    tr -d ,); do
    [[ $depends != *", $package"[\ ,]* ]] || provided=yes
  done
  [[ $provided ]] || fail "no dependency provides $file"
done
