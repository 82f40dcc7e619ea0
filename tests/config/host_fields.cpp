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

CAF_TEST(a number as the timeout of opencode also limits calls) {
  dir.write(".config/opencode/opencode.json", R"({"experimental": {"mcp_timeout": 7000}, "mcp": {
      "a": {"type": "local", "command": ["a"], "timeout": 120000},
      "b": {"type": "local", "command": ["b"]}}})");
  dir.write("project/opencode.json", R"({"mcp": {"a": {"timeout": 3000}}})");
  const auto all = found_for("opencode").servers;
  CAF_REQUIRE_EQUAL(all.size(), 3U);
  CAF_CHECK(all[0].startup_timeout == milliseconds{120'000});
  CAF_CHECK(all[0].tool_timeout == milliseconds{120'000});
  CAF_CHECK(!all[1].startup_timeout && all[1].tool_timeout == milliseconds{7'000});
  CAF_CHECK(all[2].tool_timeout == milliseconds{3'000});
}

CAF_TEST(the fields of codex for a login are understood) {
  const std::string url = "url = 'https://a.example/mcp'\n";
  const auto usual = codex(url + R"(auth = 'oauth'
      startup_readiness = 'catalog'
      oauth = {client_id = 'c', callback_url = 'http://127.0.0.1/back', callback_port = 4321})");
  CAF_CHECK_EQUAL(joined(usual.warnings) + usual.servers.at(0).problem, "");
  CAF_CHECK_EQUAL(usual.servers[0].oauth.redirect_uri, "http://127.0.0.1:4321/back");
  const auto far =
      codex(url + "oauth = {callback_port = 1, callback_url = 'https://box.example/b'}");
  CAF_CHECK_EQUAL(far.servers.at(0).oauth.redirect_uri, "https://box.example/b");
  CHECK_CONTAINS(joined(codex(url + "oauth.callback_url = 'http://localhost/b'").warnings),
                 "set callback_port");
  CHECK_CONTAINS(joined(codex(url + "auth = 'chatgpt'").warnings), "ChatGPT session");
  CHECK_CONTAINS(codex(url + "auth = 'ema_auth'").servers.at(0).problem, "enterprise login");
  CHECK_CONTAINS(codex(url + "auth = 'none'").servers.at(0).problem, "auth must be");
}

CAF_TEST(a helper gives headers) {
  const std::string helper = "print-headers \"${PROFILE}\"";
  const auto found = codex("url = 'https://a.example'\nhttp_headers_helper = '" + helper +
                           "'\nhttp_headers = {authorization = 'old', X-Team = 'a'}");
  CAF_CHECK_EQUAL(joined(found.warnings), "");
  auto entry = found.servers.at(0);
  CAF_CHECK_EQUAL(value_of(commands_needed(entry, {project, environment})), strings{helper});
  const auto printing = [&](const std::string& output) {
    return resolve(entry, {project, environment}, {{helper, output}});
  };
  const auto launch = value_of(printing(R"({"Authorization": "Bearer hunter2"})"));
  CAF_CHECK(launch.headers == (string_map{{"Authorization", "Bearer hunter2"}, {"X-Team", "a"}}));
  CAF_CHECK(!launch.oauth.applies);
  CAF_CHECK_EQUAL(redact("hunter2", launch.secrets), "***");
  for (const auto* output : {"hunter2", "[]", R"({"A": 1})"})
    CAF_CHECK_EQUAL(failure_of(printing(output)),
                    "http_headers_helper must print a JSON object whose values are strings");
  CHECK_CONTAINS(failure_of(printing(R"({"A": "b\nC: d"})")), "line break");
  CHECK_CONTAINS(codex("command = 'a'\nhttp_headers_helper = 'b'").servers.at(0).problem,
                 "only with a url");

  // A project's rule about the server does not move the user's command into the project.
  entry.from_project = true;
  CAF_CHECK_EQUAL(command_dir_of(entry, project), at(".codex/"));
}

CAF_TEST(the helper of a project needs trust and only two hosts have one) {
  const auto with = [&](const std::string& more) {
    dir.write("project/.mcp.json",
              R"({"my s": {"type": "http", "url": "https://a.example")" + more + "}}");
    return value_of(discover()).servers.at(0);
  };
  const auto entry = with(R"(, "headersHelper": "./headers.sh")");
  CAF_CHECK_NOT_EQUAL(fingerprint(entry), fingerprint(with("")));
  CAF_CHECK_EQUAL(command_dir_of(entry, project), project);
  const auto command = value_of(commands_needed(entry, {project, environment})).at(0);
  CHECK_CONTAINS(command, "CLAUDE_CODE_MCP_SERVER_NAME='my s' CLAUDE_CODE_MCP_SERVER_URL=");
  CAF_CHECK(command.starts_with("headersHelper () { ./headers.sh\n}"));
  CHECK_CONTAINS(command, "export CLAUDE_PROJECT_DIR=" + project);
  const resolve_context untrusted{
      .project_dir = project, .environment = environment, .policy = {.distrusts_folder = true}};
  CHECK_CONTAINS(value_of(commands_needed(entry, untrusted)).at(0), "unset CLAUDE_PROJECT_DIR");
  auto with_secrets = entry;
  with_secrets.url = "https://ada:hunter2@a.example/${API_KEY}/mcp?key=hunter2";
  environment["API_KEY"] = "hunter2hunter2";
  CAF_CHECK_EQUAL(
      value_of(commands_needed(with_secrets, {project, environment})).at(0).find("hunter2"),
      std::string::npos);
  CHECK_CONTAINS(load_entry(R"({"url": "https://a.example", "headers": {":helper": "a"}})").problem,
                 "HTTP does not allow");
}

CAF_TEST(a variable in the syntax of another host is named wherever it is in a value) {
  const auto warnings = [&](const std::string& host, const std::string& members) {
    const auto file = dir.write("given.json", R"({"mcpServers": {"s": {)" + members + "}}}");
    return joined(value_of(load_config({project, {file}, environment, {}, host})).warnings);
  };
  const auto header = [&](const std::string& host, const std::string& value) {
    return warnings(
        host, R"("type": "http", "url": "https://a.example", "headers": {"A": ")" + value + "\"}");
  };
  environment["TOKEN"] = "t";
  const std::string named = "uses another host's variable syntax; ";
  for (const auto* host : {"troupe", "claude-code", "cursor", "windsurf", "cline", "kimi"})
    for (const auto* value :
         {"Bearer $TOKEN", "Bearer %TOKEN%", "key=$token;a", "Bearer {env:TOKEN}"})
      CHECK_CONTAINS(header(host, value), "s.headers " + named);
  CHECK_CONTAINS(header("cursor", "Bearer ${TOKEN}"), named + "write ${env:NAME}");
  CHECK_CONTAINS(header("kimi", "Bearer ${TOKEN}"), named + "nothing is filled in");
  CHECK_CONTAINS(joined(codex(R"(url = 'https://a.example'
      http_headers.A = 'Bearer ${TOKEN}'
      env_http_headers.B = 'TOKEN')")
                            .warnings),
                 "s.http_headers " + named + "nothing is filled in");
  CHECK_CONTAINS(warnings("troupe", R"("command": "a", "env": {"PATH": "/opt/bin:$PATH"})"),
                 "s.env " + named);
  CHECK_CONTAINS(warnings("troupe", R"("url": "https://a.example/mcp?key=$TOKEN")"),
                 "s.url " + named);
  CHECK_CONTAINS(warnings("troupe", R"("url": "https://a.example", "oauth": {"clientId": "$ID"})"),
                 "s.oauth " + named);

  for (const auto* value : {"Bearer ${TOKEN}", "$${TOKEN}", "pa$$word", "a$b", "$2b$10$abc",
                            "5% or 6%", "caf%C3%A9", "!echo Bearer $TOKEN"})
    CAF_CHECK_EQUAL(header("troupe", value), "");
  CAF_CHECK_EQUAL(header("gemini", "Bearer $TOKEN"), "");
  CAF_CHECK_EQUAL(warnings("troupe", R"("command": "sh", "args": ["-c", "run $TOKEN"])"), "");
}

CAF_TEST_FIXTURE_SCOPE_END()
