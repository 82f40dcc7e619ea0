#include "config/defaults.hpp"
#include "config/file/read.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

CAF_TEST_FIXTURE_SCOPE(entries, config_fixture)

CAF_TEST(every field of an entry is read) {
  const auto path = source_file("tests/data/configs/troupe.jsonc");
  const auto loaded = value_of(load_file(path));
  const std::vector<server_config> expected{
      {.name = "notes",
       .command = "notes-server",
       .args = {"--glob", "src/**/*.ts", "--title", "Café // menu"},
       .cwd = "docs",
       .env = {{"NOTES_KEY", "${NOTES_KEY}"}, {"RAW", "!kept"}},
       .env_file = ".env",
       .inherit_env = false,
       .literal_env = true,
       .literal_env_keys = {"RAW"},
       .enabled = false,
       .startup_timeout = milliseconds{5000},
       .tool_timeout = milliseconds{0},
       .retry_idempotent = true,
       .enabled_tools = strings{"read", "write"},
       .disabled_tools = {"write"},
       .instructions = false,
       .deferred = true,
       .lazy = true,
       .protocol = "legacy",
       .syntax = value_syntax::troupe,
       .source = path},
      {.name = "tracker",
       .transport = transport_kind::http,
       .url = "https://tracker.example.com/mcp",
       .headers = {{"X-Team", "blue"}},
       .literal_headers = true,
       .syntax = value_syntax::troupe,
       .source = path}};
  CAF_CHECK(loaded.servers == expected);
  CAF_CHECK_EQUAL(joined(loaded.warnings), "");
}

CAF_TEST(a bad entry costs only itself and names file and line and field) {
  const std::pair<std::string, std::string> cases[] = {
      {"7", " must be an object"},
      {"null", " must be an object"},
      {"{}", R"( needs a "command" or a "url")"},
      {R"({"command": ["a", "b"]})", ".command must be a string; put arguments"},
      {R"({"command": "a", "args": "b"})", ".args must be a list"},
      {R"({"command": "a", "args": ["b", {}]})", ".args[1] must be a string"},
      {R"({"command": "a", "args": ["b\u0000"]})", ".args has a NUL"},
      {R"({"command": "a", "env": {"K": []}})", ".env.K must be a string"},
      {R"({"command": "a", "env": {"K=": "v"}})", ".env has a name"},
      {R"({"command": "a", "enabled": "false"})", ".enabled must be true or false"},
      {R"({"command": "a", "toolTimeoutMs": -1})", ".toolTimeoutMs must be a whole number"},
      {R"({"command": "a", "toolTimeoutMs": 1e300})", ".toolTimeoutMs must be a whole number"},
      {R"({"command": "a", "toolTimeoutMs": 1.5})", ".toolTimeoutMs must be a whole number"},
      {R"({"command": "a", "protocol": "1999"})", ".protocol must be"},
      {R"({"command": "a", "envPolicy": "raw"})", R"(.envPolicy must be "literal")"},
      {R"({"command": "a", "url": "https://a.example"})", " has both"},
      {R"({"type": "http", "command": "a"})", R"( needs a "url")"},
      {R"({"url": "a.example/mcp"})", ".url must be an http"},
      {R"({"url": "https://a.example", "headers": {"A": "b\nC: d"}})", ".headers has a line break"},
  };
  for (const auto& [json, expected] : cases) {
    const auto loaded = value_of(
        load_text("{\"mcpServers\": {\n\"bad\": " + json + ",\n\"good\": {\"command\": \"a\"}}}"));
    CAF_REQUIRE_EQUAL(loaded.servers.size(), 2U);
    CHECK_CONTAINS(loaded.servers[0].problem, at("given.json") + ":2: mcpServers.bad" + expected);
    CAF_CHECK_EQUAL(loaded.servers[1].problem, "");
  }
}

CAF_TEST(a problem points at the line of its field) {
  CHECK_CONTAINS(load_entry("{\"command\": \"a\",\n\n\"protocol\": \"x\"}").problem, ":4: ");
}

CAF_TEST(a name cannot smuggle control characters into a message) {
  const auto loaded = value_of(load_text(R"({"a\u001b[2J": {"command": "x"}})"));
  CHECK_CONTAINS(loaded.servers.at(0).problem, "control characters");
  CAF_CHECK_EQUAL(loaded.servers.at(0).problem.find('\x1b'), std::string::npos);
}

CAF_TEST(numbers and booleans are taken as written and null as absent) {
  const auto entry =
      load_entry(R"({"command": " a ", "args": [1.10], "cwd": null, "toolTimeoutMs": 3e4,
                                    "env": {"PORT": 8080, "ON": true, "NO": null}})");
  CAF_CHECK_EQUAL(entry.problem, "");
  CAF_CHECK_EQUAL(entry.command, "a");
  CAF_CHECK_EQUAL(entry.args, strings{"1.10"});
  CAF_CHECK(entry.tool_timeout == milliseconds{30'000});
  CAF_CHECK((entry.env == string_map{{"PORT", "8080"}, {"ON", "true"}}));
}

CAF_TEST(either way of switching an entry off is obeyed) {
  CAF_CHECK(!load_entry(R"({"command": "a", "disabled": true, "enabled": true})").enabled);
  CAF_CHECK(load_entry(R"({"command": "a", "disabled": false})").enabled);
  CAF_CHECK_EQUAL(load_entry(R"({"enabled": false})").problem, "");
}

CAF_TEST(what is passed over gets a warning) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"s": {"command": "a", "agrs": []}})",
       R"(:1: s.agrs is an unknown field and has no effect; did you mean "args"?)"},
      {R"({"mcpservers": {}})", R"(did you mean "mcpServers"?)"},
      {R"({"limits": {"listItem": 1}})", R"(did you mean "listItems"?)"},
      {"", ":1: the file is empty"},
      {R"({"engines": {"claude": {"modle": "a"}}})", R"(did you mean "model")"},
      {R"({"s": {"command": "npx -y a"}})", "s.command has spaces"},
      {R"({"s": {"command": "a", "env": {"K": "$K"}}})",
       "s.env uses another host's variable syntax"},
      {R"({"s": {"command": "a", "args": ["{env:K}"]}})",
       "s.args uses another host's variable syntax"},
      {R"({"mcpServers": {}, "s": {"command": "a"}})", "stands outside"},
  };
  for (const auto& [text, expected] : cases)
    CHECK_CONTAINS(joined(value_of(load_text(text)).warnings), expected);
}

CAF_TEST(warnings are bounded) {
  std::string text = "{";
  for (int index = 0; index < 500; ++index) text += "\"k" + std::to_string(index) + "\": 1,";
  const auto warnings = value_of(load_text(text + "}")).warnings;
  CAF_CHECK_EQUAL(warnings.size(), 101U);
  CHECK_CONTAINS(warnings.back(), "further warnings");
}

CAF_TEST(the last of a repeated key counts) {
  const auto loaded =
      value_of(load_text("{\"s\": {\"command\": \"a\"},\n\"\\u0073\": {\"command\": \"b\"}}"));
  CAF_REQUIRE_EQUAL(loaded.servers.size(), 1U);
  CAF_CHECK_EQUAL(loaded.servers[0].command, "b");
  CHECK_CONTAINS(joined(loaded.warnings),
                 ":2: s is repeated, and replaces the one at " + at("given.json:1"));
  CHECK_CONTAINS(failure_of(load_text(R"({"mcpServers": {}, "mcpServers": {}})")), "merge");
  CHECK_CONTAINS(failure_of(load_text(R"({"mcpServers": []})")), "mcpServers must be an object");
}

CAF_TEST(the shared project file follows the rules of claude code) {
  const auto sample = value_of(read_file(source_file("tests/data/configs/claude-code.json"))).bytes;
  const auto loaded = value_of(load_file(dir.write(".mcp.json", sample)));
  const auto& servers = loaded.servers;
  CAF_REQUIRE_EQUAL(servers.size(), 6U);
  CAF_CHECK(servers[0].syntax == value_syntax::claude_code);
  CAF_CHECK(servers[0].tool_timeout == milliseconds{90'000});
  CAF_CHECK(servers[1].transport == transport_kind::http && servers[1].problem.empty());
  CAF_CHECK(servers[2].transport == transport_kind::sse && !servers[2].tool_timeout);
  CAF_CHECK(!servers[3].enabled && servers[3].problem.empty());
  CAF_CHECK(servers[4].transport == transport_kind::http);
  CHECK_CONTAINS(servers[5].problem, "socket.type must be");
  CHECK_CONTAINS(joined(loaded.warnings), "alerts.timeout is in milliseconds");
  CHECK_CONTAINS(joined(loaded.warnings), R"(untyped has a "url" but no "type")");
}

CAF_TEST(a configuration made by hand is completed and checked) {
  config made{.servers = {{.name = "good", .command = "a"},
                          {.name = "slow", .command = "a", .tool_timeout = milliseconds{-1}}}};
  complete(made);
  CAF_CHECK_EQUAL(made.project_dir, std::filesystem::current_path().string());
  CAF_CHECK_EQUAL(made.environment.value().at("PATH"), std::getenv("PATH"));
  CAF_CHECK_EQUAL(made.servers[0].problem, "");
  CHECK_CONTAINS(made.servers[1].problem, "toolTimeoutMs must be");
}

CAF_TEST_FIXTURE_SCOPE_END()
