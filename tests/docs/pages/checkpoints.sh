script=$(jq -nc '[[{tool: "Write", input: {file_path: (env.PWD + "/a.txt"), content: "alpha\n"}}]]')

# The mock model takes its replies from the end of the prompt.
# shellcheck disable=SC2317 # The page calls it.
troupe() {
  if [[ $2 == --mode ]]; then command troupe "$@" "script: $script"; else command troupe "$@"; fi
}
