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

"$build/bin/example-agent_test"

# The sub-agent may only read, and the second write is not approved.
coproc model { env -i "$root/.cache/node/bin/node" "$root/tests/engines/mock_model.js"; }
read -r port <&"${model[0]}"
task=$(jq -rn '
  def call($tool; $input): {tool: "mcp__\($tool)", input: $input};
  def script: "script: \(tojson)";
  ([[call("counter__add"; {amount: 100}), call("counter__total"; {})], [{say: "results"}]] | script) as $part |
  [[call("counter__add"; {amount: 5}), call("counter__add"; {amount: 1}),
    call("agent__delegate"; {task: $part, tools: ["counter__total"]})], [{say: "results"}]] | script')
answer=$(ANTHROPIC_API_KEY=made-up ANTHROPIC_BASE_URL=http://127.0.0.1:$port \
  "$build/bin/example-agent" mock "$task" <<<$'y\nn\ny')
echo "$answer"
[[ $answer == *'"amount":5} [y/N]? '*'"amount":1} [y/N]? mcp__agent__delegate'* ]]
[[ $answer == *'results: 5, '*'not approved'*'results: '*'may not call mcp__counter__add'*', 5' ]]
