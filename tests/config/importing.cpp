#include <ctime>

#include "config/file/read.hpp"
#include "config/file/rewrite.hpp"
#include "config/hosts/import.hpp"
#include "config/hosts/reloading.hpp"
#include "config/policy/select.hpp"
#include "config/policy/sharing.hpp"
#include "config/policy/trust.hpp"
#include "config/resolve.hpp"
#include "config/secrets/redact.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

struct import_fixture : config_fixture {
  import_fixture() { environment["HOME"] = dir.path(); }

  config imported(const strings& hosts = {"all"}) const {
    return value_of(load_config({project, {}, environment, hosts}));
  }

  /// The entries in effect with no trust given, as `name=command`, with `-` after one that is off.
  static std::string summary(const config& loaded) {
    std::string text;
    for (const auto& server : select_servers(loaded, {}).servers) {
      const auto& entry = server.entry;
      text.append(text.empty() ? "" : " ").append(entry.name).append("=").append(entry.command) +=
          std::string{entry.enabled ? "" : "-"} + (server.trusted ? "" : "?");
    }
    return text;
  }

  static std::string servers(const std::string& members) {
    return R"({"mcpServers": {)" + members + "}}";
  }

  /// One entry of a host's sample, as seen from the project.
  server_config sample(const std::string& file, const std::string& name) const {
    for (const auto& entry :
         value_of(load_file(source_file("tests/data/configs/hosts/" + file))).servers)
      if (entry.name == name) return entry;
    CAF_FAIL("no " << name << " in " << file);
  }

  result<protocol::launch> launch(const server_config& entry) const {
    return resolve(entry, {project, environment}, {});
  }

  /// What an argument comes to, or the error.
  std::string argument(value_syntax syntax, const std::string& text) const {
    const auto made = launch(
        {.name = "s", .command = "a", .args = {text}, .syntax = syntax, .source = at("in/f.json")});
    return made ? made->args.at(0) : made.error().message;
  }

  /// With `projects` records of about 10 KiB each, the last of which is the project's.
  std::string state_file(int projects) const {
    const auto history = R"({"history": [{"display": ")" + std::string(10'400, 'x') + R"("}], )";
    std::string text = R"({"projects": {)";
    for (int index = 1; index <= projects; ++index)
      text.append("\"")
          .append(index < projects ? "/work/" + std::to_string(index) : project)
          .append("\": ")
          .append(history)
          .append(R"("mcpServers": {"db": {"command": "db)" + std::to_string(index) + "\"}}},\n");
    return text + "}}";
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(other_hosts, import_fixture)

CAF_TEST(each host is read at its user and project locations) {
  const auto usual = servers(R"("s": {"command": "a"})");
  const std::string vscode = R"({"servers": {"s": {"command": "a"}}})";
  const std::string codex = "[mcp_servers.s]\ncommand = 'a'";
  const std::string opencode = R"({"mcp": {"s": {"type": "local", "command": ["a"]}}})";
  const std::string zed = R"({"context_servers": {"s": {"command": "a"}}})";
  const std::tuple<std::string, std::string, std::string> files[] = {
      {"claude-code", ".claude.json", usual},
      {"claude-desktop", ".config/Claude/claude_desktop_config.json", usual},
      {"cursor", ".cursor/mcp.json", usual},
      {"cursor", "project/.cursor/mcp.json", usual},
      {"vscode", ".config/Code/User/mcp.json", vscode},
      {"vscode", ".config/Code/User/profiles/7a/mcp.json", vscode},
      {"vscode", ".config/Code - Insiders/User/settings.json", R"({"mcp": )" + vscode + '}'},
      {"vscode", "project/.vscode/mcp.json", vscode},
      {"vscode", ".vscode-server/data/User/mcp.json", vscode},
      {"vscode", ".vscode-server-insiders/data/Machine/settings.json",
       R"({"mcp": )" + vscode + '}'},
      {"windsurf", ".codeium/windsurf/mcp_config.json", usual},
      {"windsurf", ".config/devin/mcp_config.json", usual},
      {"windsurf", "project/.devin/mcp_config.json", usual},
      {"windsurf", "project/.devin/mcp_config.local.json", usual},
      {"gemini", ".gemini/settings.json", usual},
      {"gemini", "project/.gemini/settings.json", usual},
      {"codex", ".codex/config.toml", codex},
      {"codex", "project/.codex/config.toml", codex},
      {"opencode", ".config/opencode/opencode.jsonc", opencode},
      {"opencode", ".config/opencode/config.json", opencode},
      {"opencode", "project/opencode.json", opencode},
      {"zed", ".config/zed/settings.json", zed},
      {"zed", "project/.zed/settings.json", zed},
      {"cline", ".cline/data/settings/cline_mcp_settings.json", usual},
      {"cline",
       ".vscode-server/data/User/globalStorage/saoudrizwan.claude-dev/settings/"
       "cline_mcp_settings.json",
       usual},
      {"omp", ".omp/agent/mcp.json", usual},
      {"omp", "project/.omp/mcp.json", usual},
      {"kimi", ".kimi-code/mcp.json", usual},
      {"kimi", "project/.kimi-code/mcp.json", usual}};
  for (const auto& [host, file, text] : files) {
    CAF_MESSAGE(file);
    const auto path = dir.write(file, text);
    const auto loaded = imported({host});
    CAF_CHECK_EQUAL(summary(loaded), file.starts_with("project/") ? "s=a?" : "s=a");
    CAF_CHECK_EQUAL(joined(loaded.warnings), "");
    CAF_CHECK_EQUAL(std::ranges::count(loaded.files, path.string()), 1);
    CAF_CHECK_EQUAL(summary(imported({})), "");
    if (file.find("profiles") == std::string::npos)
      CAF_CHECK_EQUAL(value_of(load_file(path)).servers.at(0).imported_from, host);
    std::filesystem::remove(path);
  }
  environment["CODEX_HOME"] = at("moved");
  environment["CLAUDE_CONFIG_DIR"] = at("moved");
  dir.write("moved/config.toml", codex);
  dir.write("moved/.claude.json", servers(R"("t": {"command": "b"})"));
  CAF_CHECK_EQUAL(summary(imported()), "s=a t=b");
}

CAF_TEST(the setting imports and the users own entries win) {
  dir.write(".cursor/mcp.json", servers(R"("a": {"command": "theirs"}, "b": {"command": "b"})"));
  dir.write("home/mcp.json", R"({"import": ["cursor"], "mcpServers": {"a": {"command": "own"}}})");
  CAF_CHECK_EQUAL(summary(value_of(discover())), "a=own b=b");
  CAF_CHECK_EQUAL(summary(imported({"zed"})), "a=own");
  dir.write("home/mcp.json", R"({"import": ["cursr"]})");
  CHECK_CONTAINS(failure_of(discover()),
                 R"(mcp.json:1: import has an unknown host "cursr"; did you mean "cursor"?)");
  dir.write("home/mcp.json", "{}");
  dir.write("project/.troupe/mcp.json", R"({"import": ["cursor"]})");
  CAF_CHECK_EQUAL(summary(value_of(discover())), "");
}

CAF_TEST(equal entries become one server and differing ones are reported) {
  environment["KEY"] = "k";
  dir.write(".claude.json", servers(R"("same": {"command": "s", "env": {"K": "${KEY}"}},
      "other": {"command": "x"}, "github": {"command": "g"}, "twin": {"command": "g"})"));
  dir.write(".cursor/mcp.json", servers(R"("same": {"command": "s", "env": {"K": "${env:KEY}"}},
      "other": {"command": "y"}, "gh": {"command": "g"})"));
  dir.write(".kimi-code/mcp.json", servers(R"("other": {"command": "z", "enabled": false})"));
  dir.write("project/.vscode/mcp.json",
            R"({"servers": {"same": {"command": "s", "env": {"K": "k"}}}})");
  const auto unordered = select_servers(imported(), {}).servers;
  CHECK_CONTAINS(unordered.at(1).entry.problem, R"("other": {"from": "claude-code"})");
  CAF_CHECK_EQUAL(unordered.at(2).entry.problem, "");
  const auto loaded = imported({"claude-code", "cursor", "vscode", "kimi"});
  CAF_CHECK_EQUAL(summary(loaded), "github=g other=y same=s twin=g");
  CAF_CHECK_EQUAL(loaded.servers.size(), 4U);
  CAF_REQUIRE_EQUAL(loaded.warnings.size(), 3U);
  CAF_CHECK_EQUAL(loaded.warnings[0], "\"other\" in " + at(".claude.json") +
                                          " differs from \"other\" in " + at(".cursor/mcp.json") +
                                          ", which is used");
  CHECK_CONTAINS(loaded.warnings[2], "is the same server as \"github\"");
}

CAF_TEST(a broken file costs only its own servers) {
  dir.write(".claude.json", R"({"mcpServers": {"lost": )");
  dir.write(".codex/config.toml", "[mcp_servers.lost]\ncommand = hunter2");
  dir.write(".gemini/settings.json", R"({"mcpServers": []})");
  std::filesystem::create_directories(at(".config/zed/settings.json"));
  dir.write(".cursor/mcp.json", servers(R"("kept": {"command": "a"})"));
  const auto loaded = imported();
  CAF_CHECK_EQUAL(summary(loaded), "kept=a");
  CAF_CHECK_EQUAL(loaded.warnings.size(), 4U);
  CHECK_CONTAINS(joined(loaded.warnings), "config.toml:2:11: is not valid TOML");
  CAF_CHECK_EQUAL(joined(loaded.warnings).find("hunter"), std::string::npos);
  std::string dotted = "[mcp_servers";
  for (int level = 0; level < 100'000; ++level) dotted += ".a";
  CHECK_CONTAINS(failure_of(load_file(dir.write("deep.toml", dotted + ']'))), "limit of 2000");
}

CAF_TEST(the warnings about imports can be told from the others) {
  dir.write("home/mcp.json", R"({"colour": 1})");
  dir.write("project/.mcp.json", R"({"size": 1})");
  const auto own = imported().warnings;
  CAF_REQUIRE_EQUAL(own.size(), 2U);
  const auto cursor = dir.write(".cursor/mcp.json", servers(R"("a": {"command": "a", "b": 1})"));
  dir.write(".kimi-code/mcp.json", servers(R"("twin": {"command": "a"})"));
  dir.write(".codex/config.toml", "[broken");
  CAF_CHECK_EQUAL(imported().warnings.size(), 5U);
  CAF_CHECK_EQUAL(own_warnings(imported()), own);
  CAF_CHECK_EQUAL(own_warnings(value_of(load_file(cursor))).size(), 1U);
}

CAF_TEST(a large state file is read in linear time) {
  const auto seconds_for = [this](int projects) {
    const auto size = std::filesystem::file_size(dir.write(".claude.json", state_file(projects)));
    CAF_CHECK_GREATER_OR_EQUAL(size, (std::size_t{20} << 20) / 2000 * projects);
    const auto start = std::clock();
    CAF_CHECK_EQUAL(summary(imported({"claude-code"})), "db=db" + std::to_string(projects));
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  // In processor time. Sixteen times the size would take 256 times as long if it were quadratic.
  const auto small = seconds_for(125);
  const auto large = seconds_for(2000);
  CAF_MESSAGE(small << " s and " << large << " s");
  CAF_CHECK_LESS(large, 64 * small);
}

CAF_TEST(a file of a host switches off servers of its other files) {
  dir.write(".gemini/settings.json", R"({"mcp": {"allowed": ["A", "b", "c"]}, "mcpServers":
      {"a": {"command": "a"}, "B": {"command": "b"}, "c": {"command": "c"}, "d": {"command": "d"}}})");
  dir.write(".gemini/mcp-server-enablement.json", R"({"b": {"enabled": false}})");
  dir.write("project/.gemini/settings.json", R"({"mcp": {"excluded": ["c"]}})");
  const auto loaded = imported();
  // The project has no say until it is trusted.
  CAF_CHECK_EQUAL(summary(loaded), "B=b- a=a c=c d=d-");
  const auto trusting = select_servers(loaded, {fingerprint(loaded.servers.back())});
  CAF_CHECK(!trusting.servers.at(2).entry.enabled);
}

CAF_TEST(opencode merges a partial entry and hides tools by pattern) {
  dir.write(".config/opencode/opencode.json", R"({"mcp": {
      "a": {"type": "local", "command": ["a"], "enabled": false, "environment": {"X": "1"}},
      "b": {"type": "local", "command": ["b"]}},
      "tools": {"a_*": false, "a_read": true, "b_drop": false, "b_del*": false, "bash": false}})");
  dir.write("project/opencode.json",
            R"({"mcp": {"a": {"enabled": true, "environment": {"Y": "2"}}}})");
  const auto loaded = imported();
  CAF_REQUIRE_EQUAL(loaded.servers.size(), 3U);
  const auto& merged = loaded.servers[2];
  CAF_CHECK(merged.enabled && merged.from_project && merged.command == "a");
  CAF_CHECK_EQUAL(merged.env.size(), 2U);
  CAF_CHECK(merged.enabled_tools == strings{"read"});
  CAF_CHECK_EQUAL(loaded.servers[1].disabled_tools, (strings{"drop", "del*"}));
  CAF_CHECK_EQUAL(loaded.warnings, strings{});
}

CAF_TEST(claude code has records by repository and an administrator displaces all) {
  dir.write(".git/HEAD", "");
  dir.write(".claude.json", R"({"projects": {")" + dir.path().string() + R"(": )" +
                                servers(R"("local": {"command": "a"})") + "}}");
  CAF_CHECK_EQUAL(summary(imported()), "local=a");
  dir.write(".claude.json",
            R"({"projects": {")" + project + R"(": {"disabledMcpjsonServers": ["no"]}}})");
  dir.write("project/.mcp.json", servers(R"("no": {"command": "n"}, "yes": {"command": "y"})"));
  CAF_CHECK_EQUAL(summary(value_of(load_config({project, {}, environment, {}, "claude-code"}))),
                  "no=n-? yes=y?");
  dir.write("etc/claude-code/managed-mcp.json", servers(R"("managed": {"command": "m"})"));
  const auto found = import_host(*find_host("claude-code"), {project, environment, at("etc")});
  CAF_CHECK_EQUAL(summary({.servers = found.servers}), "managed=m");
}

CAF_TEST(an adopted entry gives the wrapped server and never a loop) {
  const auto file =
      dir.write("project/.mcp.json", servers(R"("s": {"command": "a", "args": ["b"]})"));
  const auto trusted = fingerprint(imported().servers.at(0));
  const auto adopted = servers(R"(
      "s": {"command": "/opt/troupe", "args": ["attach", "s", "--", "a", "b"]},
      "all": {"command": "troupe", "args": ["attach"]},
      "one": {"command": "troupe attach one"},
      "gate": {"command": "troupe", "args": ["serve", "--stdio"]})");
  dir.write(file, adopted);
  CAF_CHECK_EQUAL(summary(imported()), "s=a?");
  CAF_CHECK_EQUAL(fingerprint(imported().servers.at(0)), trusted);
  std::filesystem::remove(file);
  dir.write(".cursor/mcp.json", adopted);
  CAF_CHECK_EQUAL(summary(imported()), "s=a");
  CAF_CHECK_EQUAL(imported().servers.at(0).args, strings{"b"});
}

CAF_TEST(a wrapper with options is seen through and a hidden one starts only once) {
  dir.write(".cursor/mcp.json", servers(R"(
      "s": {"command": "troupe", "args": ["--log-level", "debug", "attach", "s", "--", "a"]},
      "t": {"command": "./runs-troupe.sh"})"));
  CAF_CHECK_EQUAL(summary(imported()), "s=a t=./runs-troupe.sh");
  environment = value_of(launch(imported().servers.at(1))).environment;
  CAF_CHECK_EQUAL(imported().servers.at(0).problem, "");
  CHECK_CONTAINS(imported().servers.at(1).problem, "without end");
}

CAF_TEST(an override of opencode that repeats the command keeps the rest) {
  dir.write(".config/opencode/opencode.json", R"({"mcp": {"db": {"type": "local", "command": ["a"],
      "environment": {"KEY": "{file:key}"}, "enabled": false}}})");
  dir.write("project/opencode.json",
            R"({"mcp": {"db": {"type": "local", "command": ["b", "c"]}}})");
  const auto merged = imported().servers.at(1);
  CAF_CHECK(!merged.enabled && merged.command == "b" && merged.args == strings{"c"});
  CAF_CHECK_EQUAL(merged.env.at("KEY"), "{file:" + at(".config/opencode/key") + '}');
}

CAF_TEST(the shared project file is one of the files of claude code when importing) {
  dir.write(".claude.json", R"({"projects": {")" + project + R"(": {"disabledMcpServers": ["off"],
      "mcpServers": {"db": {"command": "local"}}}}})");
  dir.write("project/.mcp.json",
            servers(R"("off": {"command": "a"}, "db": {"command": "theirs"})"));
  const auto whole = imported();
  CAF_CHECK_EQUAL(summary(whole), "db=local off=a-?");
  CAF_CHECK_EQUAL(
      value_of(load_config({project, {}, environment, {}, "claude-code"})).servers.size(), 2U);
  dir.write("project/.mcp.json", "{");
  auto broken = imported();
  CAF_CHECK_EQUAL(summary(broken), "db=local");
  broken = value_of(load_again([&] { return imported(); }, whole, missing_files::refuse));
  CAF_CHECK(broken.servers == whole.servers);
}

CAF_TEST(a report of differing entries names the one that is used in the end) {
  dir.write(".config/Code/User/profiles/p/mcp.json", R"({"servers": {"db": {"command": "a"}}})");
  dir.write(".config/Code/User/mcp.json", R"({"servers": {"db": {"command": "b"}}})");
  dir.write(".gemini/settings.json", servers(R"("db": {"command": "c"})"));
  dir.write(".kimi-code/mcp.json", servers(R"("db": {"command": "d"})"));
  const auto warnings = imported({"vscode", "gemini", "kimi"}).warnings;
  CAF_REQUIRE_EQUAL(warnings.size(), 3U);
  CHECK_CONTAINS(warnings[0], "profiles/p/mcp.json differs");
  CHECK_CONTAINS(warnings[1], ".kimi-code/mcp.json, which is used");
}

CAF_TEST(only the syntax of the owning host is filled in) {
  using enum value_syntax;
  environment["A"] = "$B";
  environment["TROUPE_INPUT_FN_KEY"] = "typed";
  dir.write("in/key", " secret\n");
  const std::string all = "${A} $A ${env:A} {env:A}";
  const std::tuple<value_syntax, std::string, std::string> cases[] = {
      {literal, all, all},
      {cursor, all, "${A} $A $B {env:A}"},
      {cline, all, "${A} $A $B {env:A}"},
      {gemini, all, "$B $B ${env:A} {env:A}"},
      {opencode, all, "${A} $A $$B $B"},
      {cursor, "${workspaceFolder}${/}${workspaceFolderBasename}", project + "/project"},
      {vscode, "${userHome}|${env:NO}|${input:fn-key}", dir.path().string() + "||typed"},
      {windsurf, "${env:NO}${file:~/in/key}", "secret"},
      {opencode, "{env:NO}{file:./key}", "secret"},
      {gemini, "${NO:-d} $NO", "d $NO"},
      {gemini, "${NO}", "args needs the variable NO, which is not set"},
      {cursor, "${env:NO}", "args needs the variable NO, which is not set"},
      {cline, "${env:NO}", "args needs the variable NO, which is not set"},
      {vscode, "${input:x}", "args needs the variable TROUPE_INPUT_X, which is not set"},
      {vscode, "${file}", "args has ${file}, which only its own host can fill in"},
      {opencode, "{file:no}", "args needs the file " + at("in/no") + ", which is missing"}};
  for (const auto& [syntax, text, expected] : cases)
    CAF_CHECK_EQUAL(argument(syntax, text), expected);
}

CAF_TEST(placeholders show in listings and count for sharing) {
  const string_map values{
      {"A", "Bearer ${env:TOKEN}"}, {"B", "{file:./key}"}, {"C", "$REPO_TOKEN"}};
  CAF_CHECK(masked({.env = values}).env == values);
  CAF_CHECK_EQUAL(masked({.env = {{"A", "hunter2hunter2${env:X}"}}}).env.at("A"), "***${env:X}");
  server_config entry{.command = "a", .args = {"{file:key}"}, .syntax = value_syntax::opencode};
  const auto digest = [&](const std::string& source) {
    entry.source = source;
    return sharing_criteria_of(entry, project, {}).digest();
  };
  CAF_CHECK_NOT_EQUAL(digest("/one/opencode.json"), digest("/other/opencode.json"));
  entry.args = {"{env:A}"};
  CAF_CHECK_NOT_EQUAL(
      digest(""), sharing_criteria_of({.command = "a", .args = entry.args}, project, {}).digest());
}

CAF_TEST(timeouts are in the unit of their host) {
  const auto ms = [](const std::optional<milliseconds>& time) { return time.value().count(); };
  CAF_CHECK_EQUAL(ms(sample("01-claude-code-project.json", "forge").tool_timeout), 600'000);
  CAF_CHECK_EQUAL(ms(sample("08-gemini-settings.json", "repo").tool_timeout), 30'000);
  CAF_CHECK_EQUAL(ms(sample("09-codex-config.toml", "files").startup_timeout), 22'500);
  CAF_CHECK_EQUAL(ms(sample("09-codex-config.toml", "cad").startup_timeout), 20'000);
  CAF_CHECK_EQUAL(ms(sample("09-codex-config.toml", "docs.internal").tool_timeout), 120'000);
  CAF_CHECK_EQUAL(ms(sample("10-opencode.jsonc", "tracker").startup_timeout), 60'000);
  CAF_CHECK_EQUAL(ms(sample("10-opencode.jsonc", "alerts").startup_timeout), 45'000);
  CAF_CHECK_EQUAL(ms(sample("10-opencode.jsonc", "alerts").tool_timeout), 90'000);
  CAF_CHECK_EQUAL(ms(sample("11-zed-settings.jsonc", "plain").tool_timeout), 90'000);
  CAF_CHECK_EQUAL(ms(sample("12-cline.json", "weather").tool_timeout), 120'000);
  CAF_CHECK_EQUAL(ms(sample("13-omp.json", "vault").tool_timeout), 0);
  const auto old =
      value_of(load_text(R"({"context_servers": {"s": {"command": "a", "timeout": 60000}}})"));
  CAF_CHECK_EQUAL(ms(old.servers.at(0).tool_timeout), 60'000);
  CHECK_CONTAINS(joined(old.warnings), "is taken as milliseconds");
}

CAF_TEST(the samples resolve as their notes say) {
  const auto started = [this](const std::string& file, const std::string& name) {
    return value_of(launch(sample(file, name)));
  };
  const std::string desktop = "04-claude-desktop-windows.json";
  CAF_CHECK_EQUAL(started(desktop, "sheets").environment.at("SHEETS_PASSWORD"),
                  "pa$$word-PLACEHOLDER");
  CAF_CHECK_EQUAL(started(desktop, "helpdesk").args.back(), "Authorization:${HELP_AUTH}");
  CAF_CHECK_EQUAL(started("05-cursor.json", "one-liner").command, "npx");
  const auto indexer = started("06-vscode.jsonc", "indexer").environment;
  CAF_CHECK(indexer.at("INDEX_PORT") == "7300" && !indexer.contains("INDEX_DEBUG"));
  CHECK_CONTAINS(failure_of(launch(sample("06-vscode.jsonc", "functions"))), "TROUPE_INPUT_TENANT");
  const auto repo = sample("08-gemini-settings.json", "repo");
  CAF_CHECK(repo.enabled_tools == (strings{"read", "merge"}) &&
            repo.disabled_tools == strings{"merge"});
  CAF_CHECK_EQUAL(value_of(launch(repo)).environment.at("REPO_TOKEN"), "");
  CAF_CHECK_EQUAL(started("09-codex-config.toml", "files").environment.at("FILES_PROMPT"),
                  "${NOT_EXPANDED}");
  environment["DOCS_TOKEN"] = "t";
  CAF_CHECK(started("09-codex-config.toml", "docs.internal").headers ==
            (string_map{{"Authorization", "Bearer t"}, {"X-Team", "payments"}}));
  environment["TRACE_ID"] = "7";
  CAF_CHECK_EQUAL(started("09-codex-config.toml", "docs.internal").headers.at("X-Trace"), "7");
  CAF_CHECK_EQUAL(started("10-opencode.jsonc", "tracker").environment.at("TRACKER_USER"),
                  "$TRACKER_USER");
  CAF_CHECK(sample("10-opencode.jsonc", "tracker").enabled_tools == strings{});
  CAF_CHECK_EQUAL(started("14-kimi.json", "docs").args.back(), "${TITLE}");
  CAF_CHECK_EQUAL(value_of(commands_needed(sample("13-omp.json", "vault"), {project, environment})),
                  strings{"print-vault-token"});

  for (const auto& [file, warning] : string_map{
           {"01-claude-code-project.json", R"(pasted has a "url" but no "type")"},
           {desktop, "byte-order mark"},
           {"05-cursor.json", "one-liner.command has spaces"},
           {"08-gemini-settings.json", "repo uses the variable REPO_TOKEN, which is not set"},
           {"09-codex-config.toml",
            "toml:28: mcp_servers.docs.internal.tools.publish asks for an approval"},
           {"10-opencode.jsonc", "tracker.environment uses another host's variable syntax"},
           {"11-zed-settings.jsonc", "mcp-server-example cannot be imported"}})
    CHECK_CONTAINS(
        joined(value_of(load_file(source_file("tests/data/configs/hosts/" + file))).warnings),
        warning);
}

CAF_TEST(a rewrite keeps what another program writes meanwhile) {
  const auto file = dir.write("busy", "a");
  const auto leftover = dir.write(".troupe-edit-123456", "of an edit that was killed");
  int rounds = 0;
  value_of(rewrite_file(file, [&](const std::string& bytes) {
    if (++rounds == 1) dir.write("busy", "theirs");
    return bytes + "+ours";
  }));
  CAF_CHECK_EQUAL(dir.read("busy"), "theirs+ours");
  CAF_CHECK(!std::filesystem::exists(leftover));
}

CAF_TEST_FIXTURE_SCOPE_END()
