# Installs missing packages on Debian, Ubuntu and their relatives. Elsewhere prints a command.

# What the calling script was given, before it takes any of it away.
script_arguments=("$@")

# Each row has a use, a Debian package, and a probe: the command, /file, <header> or has_ function
# that shows that the package is there. The `speed` packages only shorten builds, and the `runtime`
# ones matter only to some users, so both are installed with the product's and are never required.
package_table='
product g++                g++
product cmake              cmake
product ninja-build        ninja
product pkg-config         pkg-config
product libcaf-dev         <caf/actor_system.hpp>
product nlohmann-json3-dev <nlohmann/json.hpp>
product libsimdjson-dev    <simdjson.h>
product libpcre2-dev       <pcre2.h>
product libboost-dev       <boost/beast.hpp>
product libssl-dev         <openssl/ssl.h>
product libcjose-dev       <cjose/jws.h>
product libjansson-dev     <jansson.h>
product libspdlog-dev      <spdlog/spdlog.h>
product libcli11-dev       <CLI/CLI.hpp>
product libedit-dev        <histedit.h>
product libsqlite3-dev     <sqlite3.h>
product zlib1g-dev         <zlib.h>
product libcpp-httplib-dev <httplib.h>
product libwslay-dev       <wslay/wslay.h>
product libtomlplusplus-dev <toml++/toml.h>
product libprotozero-dev   <protozero/pbf_writer.hpp>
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
tests   prometheus         promtool
bench   haproxy            /usr/sbin/haproxy
bench   nginx              /usr/sbin/nginx
browser chromium           chromium
browser fonts-dejavu-core  /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf
sanitize clang             clang++
sanitize libclang-rt-dev   has_sanitizer_runtime
lint    clang-format       clang-format
lint    clang-tidy         clang-tidy
lint    shellcheck         shellcheck
npm     npm                npm
debian  debootstrap        /usr/sbin/debootstrap
debian  debian-archive-keyring /usr/share/keyrings/debian-archive-keyring.gpg
'

# Asks the default Clang, as another version's runtime is of no use to it.
has_sanitizer_runtime() {
  has_command clang++ && [[ -e $(clang++ -print-resource-dir)/include/sanitizer/asan_interface.h ]]
}

is_present() {
  case $1 in
    has_*) "$1" ;;
    /*) [[ -e $1 ]] ;;
    '<'*) has_header "${1:1:-1}" ;;
    *) has_command "$1" ;;
  esac
}

has_header() {
  local prefixes prefix
  IFS=: read -ra prefixes <<<"/usr:/usr/local:${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    [[ -e $prefix/include/$1 ]] && return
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

uses_apt() {
  grep -qsE '^ID(_LIKE)?=.*\<(debian|ubuntu)\>' /etc/os-release && has_command apt-get
}

# Prints a command that runs this script again in a Debian container, which has every package.
suggest_container() {
  local engine=docker
  if has_command podman; then engine=podman; fi
  say "To run this in a Debian container instead:"
  say "  $(printf '%q ' "$engine" run --rm -it -v "${root:?}:$root" -w "$root" debian:13 \
    "$(readlink -f "$0")" "${script_arguments[@]}")"
}

# suggest_installation MISSING: for a system without apt. Its packages have other names, so the
# command asks for them by their files.
suggest_installation() {
  local package probe files=()
  say "These are missing:"
  while read -r package probe; do
    say "  $probe (Debian's $package)"
    case $probe in
      '<caf/'*) say "    It must be CAF 0.17, which you may have to build from its sources." ;;
      '<'*) files+=("/usr/include/${probe:1:-1}") ;;
      /*) files+=("$probe") ;;
      has_*) ;;
      *) files+=("/usr/bin/$probe") ;;
    esac
  done <<<"$1"
  if ((${#files[@]})) && has_command dnf; then
    say "To install them:"$'\n'"  sudo dnf install ${files[*]}"
  elif ((${#files[@]})) && has_command pacman; then
    say "To install them:"$'\n'"  sudo pacman -Fy && pacman -Fq ${files[*]} | sudo pacman -S --needed -"
  fi
  suggest_container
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
  if ! uses_apt; then
    suggest_installation "$missing"
    die "packages are missing, and only Debian's and Ubuntu's are installed automatically"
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
  apt_get install --yes --no-install-recommends "${packages[@]}" && return
  suggest_container
  die "could not install ${packages[*]}"
}
