// The files, variables and fields that only one host has.

#include "config/hosts/import.hpp"
#include "config/policy/sharing.hpp"
#include "config/policy/trust.hpp"
#include "config/resolve.hpp"
#include "config/secrets/redact.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

struct host_fields_fixture : config_fixture {
  host_fields_fixture() { environment["HOME"] = dir.path(); }

  host_servers found_for(std::string_view host) const {
    return import_host(*find_host(host), {project, environment, at("etc")});
  }

  strings commands_of(std::string_view host) const {
    strings commands;
    for (const auto& entry : found_for(host).servers) commands.push_back(entry.command);
    return commands;
  }

  /// A file with one server, whose name is also its command.
  static std::string file_with(const std::string& name) {
    return R"({"mcpServers": {")" + name + R"(": {"command": ")" + name + "\"}}}";
  }

  /// Codex's only server, which has these lines.
  host_servers codex(const std::string& lines) {
    dir.write(".codex/config.toml", "[mcp_servers.s]\n" + lines);
    return found_for("codex");
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(host_fields, host_fields_fixture)

CAF_TEST(the variables of gemini move all of its files) {
  dir.write(".gemini/settings.json", file_with("usual"));
  dir.write("moved/.gemini/settings.json", file_with("moved"));
  dir.write("moved/.gemini/policies/a.toml", "[[rule]]\ndecision = 'deny'\ntoolName = 'drop'");
  dir.write("moved/.gemini/mcp-server-enablement.json", R"({"moved": {"enabled": false}})");
  environment["GEMINI_CLI_HOME"] = at("moved");
  CAF_REQUIRE_EQUAL(commands_of("gemini"), strings{"moved"});
  CAF_CHECK(!found_for("gemini").servers[0].enabled);
  CAF_CHECK_EQUAL(found_for("gemini").servers[0].disabled_tools, strings{"drop"});

  environment["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] = dir.write("admin/last.json", file_with("last"));
  dir.write("admin/system-defaults.json", file_with("beside"));
  CAF_CHECK_EQUAL(commands_of("gemini"), (strings{"beside", "moved", "last"}));
  environment["GEMINI_CLI_SYSTEM_DEFAULTS_PATH"] = dir.write("first.json", file_with("first"));
  CAF_CHECK_EQUAL(commands_of("gemini"), (strings{"first", "moved", "last"}));
}

CAF_TEST(devin has layers and permissions and goes by both names) {
  dir.write(".config/devin/config.json", R"x({"agent": {"model": "m"},
      "permissions": {"deny": ["Exec(rm)", "mcp__old__drop"]},
      "mcpServers": {"old": {"url": "https://a.example/sse", "transport": "sse"}}})x");
  dir.write("project/.devin/mcp_config.json", file_with("s"));
  dir.write("project/.devin/mcp_config.local.json",
            R"({"mcpServers": {"s": {"command": "mine"}}})");
  const auto loaded = value_of(load_config({project, {}, environment, strings{"devin"}}));
  CAF_CHECK_EQUAL(joined(loaded.warnings), "");
  CAF_REQUIRE_EQUAL(loaded.servers.size(), 2U);
  CAF_CHECK(loaded.servers[0].transport == transport_kind::sse);
  CAF_CHECK_EQUAL(loaded.servers[0].disabled_tools, strings{"drop"});
  CAF_CHECK_EQUAL(loaded.servers[1].command, "mine");
  CAF_CHECK_EQUAL(loaded.servers[1].imported_from, "windsurf");
}

CAF_TEST(the files of an administrator count in the order of their host) {
  dir.write("etc/codex/config.toml", "mcp_servers.s.command = 'a'\nmcp_servers.t.command = 'b'");
  codex("command = 'mine'");
  CAF_CHECK_EQUAL(commands_of("codex"), (strings{"mine", "b"}));

  const std::string server = R"({"mcp": {"s": {"type": "local", "command": ["a"]}}})";
  dir.write(".config/opencode/opencode.json", server);
  dir.write("project/opencode.json", server);
  dir.write("etc/opencode/opencode.json", R"({"mcp": {"s": {"enabled": false}}})");
  const auto both = found_for("opencode").servers;
  CAF_REQUIRE_EQUAL(both.size(), 2U);
  CAF_CHECK(!both[0].enabled && !both[1].enabled && both[1].from_project);
}

CAF_TEST(a server that runs elsewhere is neither started nor adopted) {
  const std::tuple<std::string, std::string, bool> cases[] = {
      {"codex", "[mcp_servers.s]\ncommand = 'a'\nenvironment_id = 'devbox'", true},
      {"codex", "[mcp_servers.s]\ncommand = 'a'\nenvironment_id = 'local'", false},
      {"kimi", R"({"mcpServers": {"s": {"command": "a", "executor": "kaos"}}})", true},
      {"kimi", R"({"mcpServers": {"s": {"command": "a", "executor": "local"}}})", false}};
  for (const auto& [name, text, is_elsewhere] : cases) {
    const auto& host = *find_host(name);
    const auto file = value_of(host.parse(text, "file"));
    std::string problem;
    strings warnings;
    const auto draft = host.read({file, problem, warnings, file.root()}, "").entries.at(0);
    CAF_CHECK_EQUAL(draft.obstacle.ends_with("on another machine"), is_elsewhere);
    const auto entry = value_of(import_file(host, file, {project, environment})).servers.at(0);
    CAF_CHECK_EQUAL(!entry.problem.empty(), is_elsewhere);
    CAF_CHECK_EQUAL(joined(warnings), "");
  }
}

CAF_TEST_FIXTURE_SCOPE_END()
