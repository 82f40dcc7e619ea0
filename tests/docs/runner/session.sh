# The shell in which one page's commands run. It reads them from descriptor 3, each ended by a NUL,
# and prints each one's status between two record separators.

set -o pipefail
shopt -s expand_aliases
stty columns 100 rows 50

# The descriptor of each background process's output, by its id.
services=()

# in_background COMMAND: starts a gateway, coordinator or node, and waits until it listens.
in_background() {
  local said line pipe=$HOME/.service-${#services[@]}
  mkfifo "$pipe"
  eval "$1 >\"\$pipe\" 2>&1 </dev/null &"
  exec {said}<"$pipe"
  services[$!]=$said
  while IFS= read -ru "$said" line; do
    echo "$line"
    [[ $line =~ ^(Serving|Coordinating|Node\ listening) ]] && return
  done
  return 1
}

# Passes a program's output on, and visits each login link in it.
open_links() {
  local line
  while IFS= read -r line || [[ -n $line ]]; do
    echo "$line"
    if [[ $line == 'Open http://127.0.0.1:'* ]]; then $BROWSER "${line#Open }"; fi
  done
}

# Fails unless all that the page has left running ends cleanly.
stop_everything() {
  local service status=0
  for service in "${!services[@]}"; do
    kill "$service"
    cat <&"${services[service]}"
    wait "$service" || status=$?
  done
  services=()
  [[ ! -S $TROUPE_HOME/daemon.sock ]] || command troupe daemon stop || status=1
  return "$status"
}
trap stop_everything EXIT

# For the files in pages/.

add_files() {
  troupe add files -- npx -y @modelcontextprotocol/server-filesystem .
}

# prints TEXT COMMAND...: the command must succeed, with that text in its output.
prints() {
  local output
  output=$("${@:2}" </dev/null) && [[ $output == *"$1"* ]] && return
  echo "${*:2} should print $1, and printed: $output"
  return 1
}

while IFS= read -rd '' -u 3 sample_command; do
  eval "$sample_command" 3<&-
  printf '\036%d\036' $?
done
