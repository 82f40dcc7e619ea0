before_in_a_terminal() {
  echo alpha >a.txt
  script=$(jq -nc '[[{tool: "Read", input: {file_path: (env.PWD + "/a.txt")}}],
                    [{text: "It holds one word."}]] as $part |
    [[{tool: "Agent", input: {description: "Read the file", subagent_type: "general-purpose",
                              prompt: "script: \($part)"}}],
     [{text: "The file says alpha."}]]')
  # The mock model takes its replies from the end of the prompt.
  # shellcheck disable=SC2317 # The page calls it.
  troupe() { command troupe "$@" "script: $script"; }
}

after_in_a_terminal() {
  unset -f troupe
}
