before_tools() {
  troupe add shop -- node "$CHECKOUT/tests/docs/fixtures/shop.js"
}

after_add() {
  prints open_issues env WIKI_TOKEN=made-up troupe tools wiki
}

before_trust() {
  mkdir .troupe
  echo '{"tracker": {"command": "node", "args": ["tools/tracker.js", "--stdio"],
    "env": {"TOKEN": "!print-token"}}}' >.troupe/mcp.json
}

before_completion_in_bash_zsh_and_fish() {
  ln -s "$CHECKOUT/apps" .
}

after_completion_in_bash_zsh_and_fish() {
  complete -p troupe
}
