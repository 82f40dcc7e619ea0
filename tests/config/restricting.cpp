#include "config/hosts/import.hpp"
#include "config/hosts/reloading.hpp"
#include "config/policy/select.hpp"
#include "config/policy/trust_records.hpp"
#include "protocol/tools/filter.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

struct restricting_fixture : config_fixture {
  restricting_fixture() { environment["HOME"] = dir.path(); }

  std::vector<server_config> servers_of(std::string_view host) const {
    return import_host(*find_host(host), {project, environment, at("etc")}).servers;
  }

  /// Which of three tools the host's first server offers, or `off`, or its problem.
  std::string offered_by(std::string_view host) const {
    const auto entry = servers_of(host).at(0);
    if (!entry.problem.empty()) return entry.problem;
    std::string names = entry.enabled ? "" : "off";
    for (const auto* tool : {"read", "delete_row", "write"})
      if (entry.enabled && protocol::passes_filters(entry, tool)) names.append(tool) += ' ';
    return names;
  }

  result<config> reload(const config& previous, missing_files missing) const {
    return load_again([&] { return discover(); }, previous, missing);
  }

  /// Whether the first name is trusted after a load, which adds to `stored` what it carries over.
  bool is_trusted_after_load() {
    const auto loaded = value_of(discover());
    for (auto& record : upgraded_records(loaded, stored)) stored.insert(std::move(record));
    return select_servers(loaded, stored).servers.at(0).trusted;
  }

  fingerprint_set stored;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(restricting, restricting_fixture)

CAF_TEST(only a near miss that would restrict something fails) {
  for (const std::string member :
       {R"("disabled_tools": ["a"])", R"("disableTools": ["a"])", R"("excludetools": ["a"])",
        R"("enabledTool": [])", R"("Enabled": false)", R"("disbled": true)", R"("root": ["a"])",
        R"("inheritenv": false)", R"("Sandbox": true)", R"("oauth": {"Issuer": "https://a"})",
        R"("tools": ["a"])", R"("tools": [])", R"("exclude": ["a"])", R"("deny": ["a"])",
        R"("toolFilter": {"allow": ["a"]})", R"("isActive": false)"})
    CHECK_CONTAINS(load_entry(R"({"command": "a", )" + member + '}').problem,
                   "looks like a restriction");
  for (const std::string member :
       {R"("disabledtools": [ ])", R"("Enabled": true)", R"("note": 1)", R"("tools": ["*"])",
        R"("isActive": true)", R"("deny": [])", R"("mode": 1)", R"("//disabled": true)"})
    CAF_CHECK_EQUAL(load_entry(R"({"command": "a", )" + member + '}').problem, "");
  CHECK_CONTAINS(
      load_entry(R"({"command": "a", "disabledTools": ["a"], "disabledTools": ["b"]})").problem,
      "disabledTools is repeated");
  for (const auto* text : {R"({"enableProjectconfig": false})", R"({"disabledTools": ["a"]})"})
    CHECK_CONTAINS(failure_of(load_text(text)), "looks like a restriction");
}

CAF_TEST(the settings of claude code restrict its servers) {
  dir.write(".claude.json", R"({"mcpServers": {"s": {"command": "a", "args": ["${HOME}"]}}})");
  const auto with = [&](const std::string& settings) {
    dir.write(".claude/settings.json", settings);
    return offered_by("claude-code");
  };
  const auto line = R"({"serverCommand": ["a", ")" + dir.path().string() + "\"]}";
  CAF_CHECK_EQUAL(with(R"({"deniedMcpServers": [)" + line + "]}"), "off");
  CAF_CHECK_EQUAL(with(R"({"allowedMcpServers": []})"), "off");
  CAF_CHECK_EQUAL(with(R"({"allowedMcpServers": [{"serverName": "s"}, {"serverCommand": ["b"]}]})"),
                  "off");
  CAF_CHECK_EQUAL(with(R"x({"permissions": {"deny": ["Bash(rm *)", "mcp__s__delete_*"],
                                           "ask": ["mcp__s__write", "mcp__t"]}})x"),
                  "read ");
  CAF_CHECK_EQUAL(with(R"({"permissions": {"deny": ["mcp__s"]}})"), "");
  CHECK_CONTAINS(with(R"({"permissions": {"ask": ["mcp__s"]}})"), "an approval of each call");
  CHECK_CONTAINS(with("{"), "it may restrict servers");

  dir.write("etc/claude-code/managed-settings.json", R"({"allowedMcpServers": []})");
  CAF_CHECK_EQUAL(with(R"({"allowedMcpServers": [)" + line + "]}"), "read delete_row write ");
  dir.write("etc/claude-code/managed-settings.d/a.json", R"({"allowManagedMcpServersOnly": true})");
  CAF_CHECK_EQUAL(offered_by("claude-code"), "off");

  std::filesystem::remove_all(at("etc"));
  dir.write(".claude.json",
            R"({"mcpServers": {"s": {"type": "http", "url": "https://A.x.test/m"}}})");
  CAF_CHECK_EQUAL(with(R"({"deniedMcpServers": [{"serverUrl": "https://*.x.test"}]})"), "off");
}

CAF_TEST(the restrictions of the other hosts are honoured or fail the entry) {
  const auto codex = [&](const std::string& more) {
    dir.write(".codex/config.toml", "[mcp_servers.s]\ncommand = 'a'\n" + more);
    return offered_by("codex");
  };
  CAF_CHECK_EQUAL(codex("tools.write.approval_mode = 'prompt'"), "read delete_row ");
  CHECK_CONTAINS(codex("default_tools_approval_mode = 'writes'"), "an approval of its calls");
  CHECK_CONTAINS(codex("experimental_environment = 'remote'"), "another machine");
  dir.write("etc/codex/requirements.toml", "[mcp_servers.s.identity]\ncommand = 'a'\n");
  CAF_CHECK_EQUAL(codex("enabled_tools = ['read', 'w*']"), "read ");
  dir.write("etc/codex/requirements.toml", "[mcp_servers.s.identity]\ncommand = 'b'\n");
  CAF_CHECK_EQUAL(codex(""), "off");

  const auto opencode = [&](const std::string& rules) {
    dir.write(
        ".config/opencode/opencode.json",
        R"({"mcp": {"s": {"type": "local", "command": ["a"]}}, "permission": )" + rules + '}');
    return offered_by("opencode");
  };
  CAF_CHECK_EQUAL(opencode(R"({"*_delete*": "deny", "t_*": "deny"})"), "read write ");
  CAF_CHECK_EQUAL(opencode(R"({"*": "ask", "s_write": "ask"})"), "read delete_row ");
  CAF_CHECK_EQUAL(opencode(R"({"s_*": {"*": "deny"}, "s_r*": "allow"})"), "read ");
  CAF_CHECK_EQUAL(opencode(R"("deny")"), "");

  const auto gemini = [&](const std::string& tools) {
    dir.write(".gemini/settings.json",
              R"({"mcpServers": {"s": {"command": "a"}}, "tools": )" + tools + '}');
    return offered_by("gemini");
  };
  CAF_CHECK_EQUAL(gemini(R"({"sandbox": false, "exclude": ["mcp_s_write", "delete_row"]})"),
                  "read ");
  CHECK_CONTAINS(gemini(R"({"sandbox": "docker"})"), "asks for a sandbox");

  dir.write(".config/zed/settings.json", R"({"context_servers": {"s": {"command": "a"}},
      "agent": {"tool_permissions": {"tools": {"mcp:s:write": {"default": "deny"}}}}})");
  CAF_CHECK_EQUAL(offered_by("zed"), "read delete_row ");
}

CAF_TEST(the policies of gemini restrict its servers) {
  dir.write(".gemini/settings.json", R"({"mcpServers": {"s": {"command": "a"}}})");
  const auto with = [&](const std::string& decision, const std::string& rest) {
    dir.write(".gemini/policies/a.toml", "[[rule]]\ndecision = '" + decision + "'\n" + rest);
    return offered_by("gemini");
  };
  const std::string all = "read delete_row write ";
  CAF_CHECK_EQUAL(with("deny", "mcpName = 's'"), "");
  CAF_CHECK_EQUAL(with("deny", "mcpName = 't'"), all);
  CAF_CHECK_EQUAL(with("deny", "mcpName = '*'\ntoolName = 'write'"), "read delete_row ");
  CAF_CHECK_EQUAL(with("deny", "toolName = ['mcp_s_write', 's__delete_row']"), "read ");
  CAF_CHECK_EQUAL(with("deny", "commandPrefix = 'rm'"), all);
  CAF_CHECK_EQUAL(with("deny", "mcpName = 's'\nmodes = ['plan']"), all);
  const std::string exception =
      "mcpName = 's'\npriority = 5\n[[rule]]\ndecision = 'allow'\ntoolName = 'mcp_s_read'\n";
  CAF_CHECK_EQUAL(with("deny", exception + "priority = 6"), "read ");
  CAF_CHECK_EQUAL(with("deny", exception + "priority = 4"), "");
  CAF_CHECK_EQUAL(with("ask_user", "mcpName = '*'"), all);
  CHECK_CONTAINS(with("ask_user", "mcpName = 's'"), "an approval of each call");
  CHECK_CONTAINS(with("deny", "mcpName = 's'\nargsPattern = 'x'"), "a check of each call");
  CHECK_CONTAINS(with("deny", "[broken"), "it may restrict servers");
  dir.write("etc/gemini-cli/policies/b.toml", "[[rule]]\ndecision = 'deny'\ntoolName = 'mcp_*'");
  CAF_CHECK_EQUAL(with("allow", "mcpName = 's'"), "");
}

CAF_TEST(from takes only a host and the fields of an overlay and only in the file of the user) {
  CHECK_CONTAINS(load_entry(R"({"from": "cursr"})").problem, "must be a host");
  CHECK_CONTAINS(load_entry(R"({"from": "cursor", "args": ["a"]})").problem,
                 R"(cannot go with "from")");
  dir.write(".cursor/mcp.json",
            R"({"mcpServers": {"s": {"command": "a"}, "t": {"command": "b"}}})");
  const auto chosen = value_of(load_text(R"({"s": {"from": "cursor", "enabled": false}})")).servers;
  CAF_REQUIRE_EQUAL(chosen.size(), 1U);
  CAF_CHECK(chosen[0].command == "a" && !chosen[0].enabled);
  dir.write("project/.troupe/mcp.json", R"({"s": {"from": "cursor"}})");
  CHECK_CONTAINS(value_of(discover()).servers.at(0).problem, "only in your own file");
}

CAF_TEST(a reload does not believe a file that is empty or missing) {
  using enum missing_files;
  dir.write("home/mcp.json", R"({"import": ["codex", "claude-code"]})");
  dir.write(".codex/config.toml", "[mcp_servers.c]\ncommand = 'c'\n");
  dir.write(".claude.json", R"({"mcpServers": {"s": {"command": "a"}}})");
  dir.write(".claude/settings.json", R"({"permissions": {"deny": ["mcp__s"]}})");
  dir.write("project/.troupe/mcp.json", R"({"p": {"command": "p"}})");
  const auto whole = value_of(discover());
  const auto while_it_holds = [&](const std::string& name, const std::string& text) {
    const auto original = dir.read(name);
    dir.write(name, text);
    auto outcome = reload(whole, accept);
    dir.write(name, original);
    return outcome;
  };
  for (const auto* name : {"home/mcp.json", "project/.troupe/mcp.json", ".claude/settings.json"})
    for (const auto* text : {"", "// The servers.\n", "{"})
      CHECK_CONTAINS(failure_of(while_it_holds(name, text)), name);
  CAF_CHECK_EQUAL(value_of(while_it_holds(".codex/config.toml", "")).servers.size(), 3U);
  CAF_CHECK_EQUAL(value_of(while_it_holds("project/.troupe/mcp.json", "{}")).servers.size(), 2U);

  std::filesystem::remove(at("home/mcp.json"));
  CHECK_CONTAINS(failure_of(reload(whole, refuse), errc::unreachable), "home/mcp.json is missing");
  CAF_CHECK_EQUAL(value_of(reload(whole, accept)).servers.size(), 1U);
}

CAF_TEST(the trust of the first release is carried over once) {
  const auto define = [&](const std::string& more) {
    dir.write("project/.troupe/mcp.json", R"({"s": {"command": "a")" + more + "}}");
  };
  dir.write("home/mcp.json", R"({"s": {"command": "users"}})");
  define("");
  // Release 1.0 stored this with or without the field.
  const fingerprint_set old{fingerprint(value_of(discover()).servers.at(1))};

  stored = old;
  CAF_CHECK(is_trusted_after_load());
  define(R"(, "inheritEnv": true)");
  CAF_CHECK(!is_trusted_after_load());

  stored = old;
  CAF_CHECK(is_trusted_after_load());
  CAF_CHECK(select_servers(value_of(discover()), stored).servers.at(0).entry.inherit_secrets);

  stored = old;
  define(R"(, "args": ["pulled before the upgrade"])");
  CAF_CHECK(!is_trusted_after_load());
}

CAF_TEST_FIXTURE_SCOPE_END()
