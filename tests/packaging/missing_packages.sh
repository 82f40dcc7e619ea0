# On a system without apt, the scripts install nothing and print a command to paste.

# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

# A PATH with what the scripts use to look around, and with no compiler, CMake or apt-get.
mkdir bin
for program in bash dirname grep readlink; do ln -s "$(command -v "$program")" bin; done

# expect_advice TEXT
expect_advice() {
  local output
  if output=$(PATH=$work/bin "$root/scripts/run" call 'a b' 2>&1); then fail "it ran: $output"; fi
  [[ $output == *"$1"* ]] || fail "it did not say \"$1\": $output"
}

expect_advice "cmake (Debian's cmake)"
expect_advice "docker run --rm -it -v $(printf '%q -w %q' "$root:$root" "$root") debian:13"
expect_advice 'scripts/run call a\ b'
ln -s /bin/false bin/dnf
expect_advice 'sudo dnf install /usr/bin/g++ /usr/bin/cmake '
mv bin/dnf bin/pacman
expect_advice 'pacman -Fq /usr/bin/g++ /usr/bin/cmake '
