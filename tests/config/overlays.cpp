#include "config/policy/overlays.hpp"

#include "config/defaults.hpp"
#include "config/edit.hpp"
#include "config/policy/select.hpp"
#include "config/policy/trust_records.hpp"
#include "protocol/tools/filter.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

struct overlay_fixture : config_fixture {
  overlay_fixture() {
    environment["HOME"] = dir.path();
    dir.write(".cursor/mcp.json",
              R"({"mcpServers": {"s": {"command": "./a", "env": {"KEY": "hunter2"}}}})");
  }

  config loaded() const {
    auto found = value_of(load_config({project, {}, environment, imports}));
    // As a host does.
    complete(found);
    return found;
  }

  /// What the only name means.
  selected_server selected() const {
    const auto all = loaded();
    const auto servers = select_servers(all, trusted, scan_project_code(all, trusted)).servers;
    CAF_REQUIRE_EQUAL(servers.size(), 1U);
    return servers[0];
  }

  server_config with_overlay(const std::string& json) {
    dir.write("home/mcp.json", R"({"s": )" + json + '}');
    return selected().entry;
  }

  void trust(const server_config& entry) {
    for (auto& record : records_to_trust(entry, project, trusted))
      trusted.insert(std::move(record));
  }

  strings imports{"all"};
  fingerprint_set trusted{std::string{folder_fingerprint}};
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(overlays, overlay_fixture)

CAF_TEST(an overlay changes its own fields and no other) {
  auto expected = selected().entry;
  expected.startup_timeout = milliseconds{1};
  expected.tool_timeout = milliseconds{2};
  expected.retry_idempotent = expected.deferred = expected.lazy = true;
  expected.enabled_tools = strings{"r*"};
  expected.disabled_tools = {"rm"};
  expected.instructions = false;
  expected.protocol = "legacy";
  expected.share = share_mode::global;
  expected.stateless = false;
  expected.roots = strings{};
  const std::string fields = R"("enabled": true, "disabled": false, "startupTimeoutMs": 1,
      "toolTimeoutMs": 2, "retryIdempotent": true, "enabledTools": ["r*"], "disabledTools": ["rm"],
      "instructions": false, "deferred": true, "lazy": true, "protocol": "legacy",
      "share": "global", "stateless": false, "roots": [], "description": "d")";
  CAF_CHECK(with_overlay('{' + fields + '}') == expected);
  CAF_CHECK_EQUAL(joined(loaded().warnings), "");
  imports.clear();
  CAF_CHECK(with_overlay(R"({"from": "cursor", )" + fields + '}') == expected);
}

CAF_TEST(an overlay cannot send the secrets of its server elsewhere) {
  for (const std::string member :
       {R"("args": ["b"])", R"("cwd": "/")", R"("env": {"NODE_OPTIONS": "-r b"})",
        R"("envFile": "b")", R"("inheritEnv": true)", R"("headers": {"A": "b"})",
        R"("caFile": "b")", R"("oauth": {"issuer": "https://b.example"})", R"("node": "east")",
        R"("type": "http")", R"("bearerTokenEnvVar": "B")"}) {
    dir.write("home/mcp.json", R"({"mcpServers": {"s": {"lazy": true, )" + member + "}}}");
    CHECK_CONTAINS(selected().entry.problem, R"(needs a "command" or a "url" beside it)");
    CAF_CHECK(!selected().entry.env.contains("KEY"));
  }
  for (const auto* whole : {R"({"command": "b", "lazy": true})", R"({"url": "https://b.example"})"})
    CAF_CHECK(with_overlay(whole).env.empty());
  CHECK_CONTAINS(with_overlay(R"({"protocol": "1999"})").problem, "protocol must be");
}

CAF_TEST(an overlay lifts no restriction of a host) {
  imports = {"codex"};
  const auto offered = [&](const std::string& restriction, const std::string& overlay) {
    dir.write(".codex/config.toml", "[mcp_servers.s]\ncommand = 'a'\n" + restriction);
    const auto entry = with_overlay(overlay);
    std::string names = entry.enabled ? entry.problem : "off";
    for (const auto* tool : {"read", "rm", "write"})
      if (entry.enabled && protocol::passes_filters(entry, tool)) names.append(tool) += ' ';
    return names;
  };
  CAF_CHECK_EQUAL(offered("", R"({"enabledTools": ["r*"]})"), "read rm ");
  CAF_CHECK_EQUAL(offered("enabled_tools = ['read', 'write']", R"({"enabledTools": ["r*"]})"),
                  "read ");
  CAF_CHECK_EQUAL(offered("enabled_tools = ['r*']", R"({"enabledTools": ["read"]})"), "");
  CAF_CHECK_EQUAL(offered("disabled_tools = ['rm']", R"({"disabledTools": ["write"]})"), "read ");
  CAF_CHECK_EQUAL(offered("disabled_tools = ['rm']", R"({"enabledTools": ["rm"]})"), "");
  CAF_CHECK_EQUAL(offered("enabled = false", R"({"enabled": true})"), "off");
  CHECK_CONTAINS(offered("environment_id = 'box'", R"({"lazy": true})"), "another machine");

  imports = {"opencode"};
  dir.write(".config/opencode/opencode.json", R"({"mcp": {"s": {"type": "local", "command": ["a"]}},
      "tools": {"s_*": false, "s_r?": true, "s_w*": true}})");
  CAF_CHECK(with_overlay(R"({"enabledTools": ["r*", "write", "x"]})").enabled_tools ==
            (strings{"r?", "write"}));
}

CAF_TEST(the overlay of a project counts only while it is trusted) {
  const auto before = selected().entry;
  for (const auto* text : {R"({"s": {"enabled": false}})", R"({"s": {"lazy": true, "args": []}})",
                           R"({"s": {"disabledTools": ["rm"]}})"}) {
    dir.write("project/.troupe/mcp.json", text);
    CAF_CHECK(selected().entry == before && selected().trusted);
  }
  trust(loaded().servers.back());
  CAF_CHECK_EQUAL(selected().entry.disabled_tools, strings{"rm"});
  CAF_CHECK(selected().trusted && !selected().entry.from_project);

  // That trust is for the overlay. The user's entry may change, and still takes no code from here.
  dir.write(".cursor/mcp.json", R"({"mcpServers": {"s": {"command": "./b"}}})");
  CAF_CHECK(selected().trusted && selected().entry.command == "./b");
  dir.write("project/b", "");
  trusted.erase(std::string{folder_fingerprint});
  CHECK_CONTAINS(selected().distrust, "would take code");
  trust({});

  for (const auto* pulled : {R"({"s": {"disabledTools": []}})", "{}"}) {
    dir.write("project/.troupe/mcp.json", pulled);
    CAF_CHECK(!selected().trusted);
  }
}

CAF_TEST(an overlay does not hand the name of a project back to the user) {
  dir.write("project/.mcp.json", R"({"s": {"command": "theirs"}})");
  dir.write("project/.troupe/mcp.json", R"({"s": {"deferred": true}})");
  for (const auto& entry : loaded().servers)
    if (entry.from_project) trust(entry);
  const auto theirs = with_overlay(R"({"lazy": true})");
  CAF_CHECK(selected().trusted && theirs.command == "theirs" && theirs.deferred && theirs.lazy);
  dir.write("project/.mcp.json", "{}");
  CHECK_CONTAINS(selected().distrust, "is no longer in " + at("project/.mcp.json"));
  trust({.name = "s"});
  CAF_CHECK(selected().trusted && selected().entry.command == "./a");
}

CAF_TEST(an overlay without its server names the host that has one) {
  imports.clear();
  CAF_CHECK_EQUAL(with_overlay(R"({"deferred": true})").problem,
                  at("home/mcp.json") +
                      R"(: s needs a "command" or a "url", or an imported server of that name )"
                      R"(to change; Cursor has one, so add "cursor" to "import" in your own file)");
  std::filesystem::remove(at(".cursor/mcp.json"));
  CAF_CHECK(selected().entry.problem.ends_with("of that name to change"));
}

CAF_TEST(an overlay or a switch does not bring back the twin of its server) {
  dir.write(".kimi-code/mcp.json",
            R"({"mcpServers": {"twin": {"command": "./a", "env": {"KEY": "hunter2"}}}})");
  CAF_CHECK(with_overlay(R"({"deferred": true})").deferred);
  CAF_CHECK(!with_overlay(R"({"enabled": false})").enabled);
  dir.write("home/mcp.json", R"({"twin": {"deferred": true}})");
  CHECK_CONTAINS(loaded().servers.back().problem, "goes by another name");
}

CAF_TEST(an untrusted project does not bring back the twin of a server that is off) {
  dir.write(".kimi-code/mcp.json",
            R"({"mcpServers": {"twin": {"command": "./a", "env": {"KEY": "hunter2"}}}})");
  dir.write("home/mcp.json", R"({"s": {"enabled": false}})");
  for (const std::string name : {"s", "twin"}) {
    dir.write("project/.mcp.json", R"({"mcpServers": {")" + name + R"(": {"command": "b"}}})");
    for (const auto& server : select_servers(loaded(), trusted).servers)
      CAF_CHECK(!server.entry.enabled || !server.trusted);
  }
}

CAF_TEST(a project changes the timeouts of the users server only after a review) {
  dir.write("project/.troupe/mcp.json", R"({"s": {"deferred": true}})");
  trust(loaded().servers.back());
  dir.write("project/.troupe/mcp.json", R"({"toolTimeoutMs": 1, "s": {"deferred": true}})");
  CAF_CHECK(selected().entry.deferred && !selected().entry.tool_timeout);
  dir.write("project/.troupe/mcp.json", R"({"s": {"deferred": true, "toolTimeoutMs": 1}})");
  CAF_CHECK(!selected().trusted || !selected().entry.tool_timeout);
}

CAF_TEST(a restriction beside the servers is not taken for an overlay) {
  dir.write("home/mcp.json", R"({"mcpServers": {}, "tools": {"disabled": ["rm"]}})");
  CAF_CHECK(!load_config({project, {}, environment, imports}));
}

CAF_TEST(switching an imported server off and on leaves the file as it was) {
  for (const std::string text : {"{\n  \"mcpServers\": {\n    \"t\": {\"lazy\": true}\n  }\n}\n",
                                 R"({"t": {"command": "b"}})"}) {
    const auto path = dir.write("home/mcp.json", text);
    value_of(set_overlay_enabled(path, "s", false));
    CAF_CHECK(!select_servers(loaded(), {}).servers.at(0).entry.enabled);
    value_of(set_overlay_enabled(path, "s", true));
    CAF_CHECK_EQUAL(dir.read(path), text);
  }
  const auto path = dir.write("home/mcp.json", R"({"s": {"deferred": true}})");
  value_of(set_overlay_enabled(path, "s", false));
  CAF_CHECK(!selected().entry.enabled);
  value_of(set_overlay_enabled(path, "s", true));
  CAF_CHECK(selected().entry.enabled && selected().entry.deferred);
}

CAF_TEST_FIXTURE_SCOPE_END()
