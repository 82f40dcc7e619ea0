before_adopt() {
  mkdir ~/.cursor
  cat >~/.cursor/mcp.json <<END
{"mcpServers": {
  "files": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "."]},
  "playwright": {"command": "npx", "args": ["@playwright/mcp"]},
  "tracker": {"url": "$TRACKER_URL"}}}
END
}

before_doctor() {
  rm -r ~/.cursor
  add_files
  troupe add notes -- notes-server
}
