# What every script starts with. Set-up talks on stderr only, and never reads stdin.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)

say() {
  printf '%s\n' "$*" >&2
}

die() {
  say "error: $*"
  exit 1
}

# Prints the calling script's opening comment and exits with the status given.
usage() {
  sed -n '1d; /^#/!q; s/^# \?//p' "$0" >&2
  exit "$1"
}

has_command() {
  command -v "$1" >/dev/null
}

# Runs a command and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  say "$output"
  return 1
}

# Runs a command while no other script holds the lock of the folder given.
with_lock() (
  mkdir -p "$1"
  exec 9<"$1"
  if ! flock --nonblock 9; then
    say "Waiting for another script that is using $1"
    flock 9
  fi
  "${@:2}" 9<&-
)

# Prints the GiB of memory that are free, within the container's limit if there is one.
free_gib() {
  local free limit file
  free=$(($(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo) >> 20))
  for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
    if [[ -r $file ]] && read -r limit <"$file" && [[ $limit != max ]]; then
      free=$((limit >> 30 < free ? limit >> 30 : free))
    fi
  done
  echo "$free"
}

# Prints how many jobs to run at once: one for each core, as far as each gets 1 GiB.
job_count() {
  local cores gib
  cores=$(nproc)
  gib=$(free_gib)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((gib < 1 ? 1 : gib < cores ? gib : cores))}"
}

source "$root/scripts/lib/packages.sh"
source "$root/scripts/lib/cmake.sh"
source "$root/scripts/lib/node.sh"
