# Installs Debian 12's packages; on other systems, names what is missing.

# Use, Debian package, and the command or <header> that shows it is there. The `speed` packages
# only shorten builds, and the `runtime` ones matter only to some users, so both come with the
# product's first installation and are never demanded.
package_table='
product g++                g++
product cmake              cmake
product ninja-build        ninja
product pkg-config         pkg-config
product libcaf-dev         <caf/actor_system.hpp>
product nlohmann-json3-dev <nlohmann/json.hpp>
product libsimdjson-dev    <simdjson.h>
product libpcre2-dev       <pcre2.h>
product libboost-dev       <boost/asio.hpp>
product libssl-dev         <openssl/ssl.h>
product libspdlog-dev      <spdlog/spdlog.h>
product libcli11-dev       <CLI/CLI.hpp>
product libedit-dev        <histedit.h>
product libsqlite3-dev     <sqlite3.h>
product libcpp-httplib-dev <httplib.h>
product libtomlplusplus-dev <toml++/toml.h>
runtime ca-certificates    /usr/sbin/update-ca-certificates
speed   ccache             ccache
speed   mold               mold
tests   librapidcheck-dev  <rapidcheck.h>
tests   curl               curl
tests   man-db             man
tests   jq                 jq
tests   git                git
tests   python3            /usr/bin/python3
package dpkg-dev           dpkg-shlibdeps
package file               file
tests   iproute2           ip
tests   openssl            openssl
tests   tinyproxy-bin      tinyproxy
tests   haproxy            /usr/sbin/haproxy
sanitize clang             clang++
sanitize libclang-rt-dev   <../lib/clang/14/include/sanitizer/asan_interface.h>
lint    clang-format       clang-format
lint    clang-tidy         clang-tidy
lint    shellcheck         shellcheck
npm     npm                npm
'

is_present() {
  local prefixes prefix
  if [[ $1 != '<'* ]]; then
    has_command "$1"
    return
  fi
  IFS=: read -ra prefixes <<<"/usr:/usr/local:${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    [[ -e $prefix/include/${1:1:-1} ]] && return
  done
  return 1
}

# Prints "package probe" for each package of the given uses that is not there.
missing_packages() {
  local use package probe
  while read -r use package probe; do
    if [[ -n $use && " $* " == *" $use "* ]] && ! is_present "$probe"; then
      echo "$package $probe"
    fi
  done <<<"$package_table"
}

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

apt_get() {
  local command=(apt-get -q -o DPkg::Lock::Timeout=300 "$@")
  ((EUID == 0)) || command=(sudo "${command[@]}")
  DEBIAN_FRONTEND=noninteractive "${command[@]}" >&2 </dev/null
}

# require_packages USE...
require_packages() {
  local missing packages package probe
  missing=$(missing_packages "$@")
  [[ -n $missing ]] || return 0
  if ! is_debian_12; then
    say "These are missing:"
    while read -r package probe; do
      say "  $probe (Debian's $package)"
    done <<<"$missing"
    die "packages are installed automatically on Debian 12 only; install them and try again"
  fi

  mapfile -t packages < <(cut -d' ' -f1 <<<"$missing")
  if ((EUID != 0)) && ! has_command sudo; then
    die "packages are missing and there is no sudo; as root, run:" \
      "apt-get update && apt-get install ${packages[*]}"
  fi
  say "Missing packages: ${packages[*]}"
  # One broken third-party source fails the update, though Debian's own lists arrived.
  apt_get update || say "Going on with the package lists as they are"
  if [[ -n $(missing_packages product) ]]; then
    while read -r package probe; do
      # Not every architecture has them.
      if apt-cache show "$package" &>/dev/null; then packages+=("$package"); fi
    done < <(missing_packages runtime speed)
  fi
  say "Installing ${packages[*]}"
  apt_get install --yes --no-install-recommends "${packages[@]}" ||
    die "could not install ${packages[*]}"
}
