# shellcheck shell=bash
# Bash completion for troupe. Where troupe suggests nothing, Bash completes file names.

_troupe() {
  local line=${COMP_LINE:0:COMP_POINT} candidate
  # Bash replaces only what follows a colon or an equals sign.
  local kept=${line##*[[:space:]]}
  kept=${kept%"$2"}
  COMPREPLY=()
  while IFS= read -r candidate; do
    printf -v candidate %q "$candidate"
    COMPREPLY+=("${candidate#"$kept"}")
  done < <("$1" complete -- "$line" 2>/dev/null)
}

complete -o default -F _troupe troupe
