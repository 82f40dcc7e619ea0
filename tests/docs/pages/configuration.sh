after_configuration() {
  prints read_text_file troupe tools files
}

before_overlays() {
  mkdir ~/.cursor
  echo '{"mcpServers": {"notion": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"]}}}' \
    >~/.cursor/mcp.json
}

after_overlays() {
  prints '6 tools, about' troupe doctor notion
}
