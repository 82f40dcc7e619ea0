# Each example prints what it should.

# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

expect_output 'total: 42' "$server"
expect_output 'total: 42' "$build/bin/example-coroutine_host" "$server"

expect_output 'counter is connected
total: 42' "$build/bin/example-caf_application" "$server"

expect_output 'reviewer sees mcp__counter__total
worker sees mcp__counter__add mcp__counter__total
reviewer adds 1: denied
worker adds 5: 5
intern adds 500: denied' "$build/bin/example-sub_agents" "$server"

mkdir "$TROUPE_HOME"
cat >"$TROUPE_HOME/mcp.json" <<END
{"mcpServers": {"counter": {"command": "$server", "args": ["--stdio"]}}}
END
expect_output 'mcp__counter__add: Adds to the total.
mcp__counter__total: Gives the total.
7' "$build/bin/example-minimal_host" mcp__counter__add '{"amount": 7}'
