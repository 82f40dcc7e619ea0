after_what_the_agent_sees() {
  local listed
  listed=$(printf '%s\n' \
    '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"agent","version":"1"}}}' \
    '{"jsonrpc":"2.0","method":"notifications/initialized"}' \
    '{"jsonrpc":"2.0","id":2,"method":"tools/list"}' |
    troupe serve --stdio | jq -r 'select(.id == 2) | [.result.tools[].name] | sort | join(" ")')
  prints 'call_tool files__list_directory files__read_text_file files__search_files search_tools' \
    echo "$listed"
}
