#include <algorithm>
#include <set>

#include "tests/apps/daemon/fixture.hpp"
#include "tests/engines/offline_engines.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

/// The engines use the sandbox's daemon, which ends with it.
struct real_hosts_fixture : daemon_sandbox {
  command in_project(const word_list& words, const std::string& input = "") const {
    auto what = engines.in_project(words);
    what.env["TROUPE_HOME"] = file("home");
    what.input = input;
    what.env["LSAN_OPTIONS"] = troupe({}).env.at("LSAN_OPTIONS");
    return what;
  }

  std::string run_in_project(const word_list& words, const std::string& input = "") const {
    const auto ran = troupe::test::run(in_project(words, input));
    if (ran.status != 0) throw std::runtime_error(words.front() + " failed: " + ran.out + ran.err);
    return ran.out;
  }

  /// The words of `text` that begin with one of the prefixes.
  static std::set<std::string> names_in(std::string text, const word_list& prefixes) {
    std::ranges::replace_if(
        text, [](char c) { return c != '_' && std::isalnum(c) == 0; }, '\n');
    std::set<std::string> names;
    for (const auto& word : lines_of(text))
      for (const auto& prefix : prefixes)
        if (word.starts_with(prefix)) names.insert(word);
    return names;
  }

  std::set<std::string> claude_tools() const {
    const auto events = run_in_project({"claude", "-p", "--output-format", "stream-json",
                                        "--verbose", scripted(R"([[{"text":"Done."}]])")});
    for (const auto& line : lines_of(events))
      if (field(line, {"subtype"}) == "init") return names_in(field(line, {"tools"}), {"mcp__"});
    return {};
  }

  std::set<std::string> opencode_tools() const {
    return names_in(run_in_project({"opencode", "run"}, scripted(R"([[{"say":"tools"}]])")),
                    {"db_", "hub_"});
  }

  /// Runs a host while the server `slow` waits at its gate for longer than a list waits, and gives
  /// what the host printed. A held reply is released once the server has started.
  std::string run_with_slow_server(const std::string& host, const word_list& words,
                                   const std::string& input = "") {
    configure({{"slow", {"--gate", file("gate")}}});
    process running{in_project(words, input)};
    running.close_input();
    CAF_REQUIRE(wait_for_text(file("slow"), "start "));
    CHECK_CONTAINS(status(), "\"host\":\"" + host + '"');
    // This list ends when the host's own would have, since the host asked first.
    process later{attach()};
    later.write(legacy_request("0", "initialize",
                               "'protocolVersion':'2025-11-25','clientInfo':{'name':'opencode'}") +
                '\n' + legacy_request("1", "tools/list") + '\n');
    later.read_line();
    CHECK_CONTAINS(later.read_line().value(), R"("tools":[])");
    write("gate", "");
    CHECK_CONTAINS(later.read_line().value(), "list_changed");
    engines.release("started");
    return running.wait().out;
  }

  /// The model's steps: it waits for the server, uses a tool of the host's own, and names its
  /// tools.
  static std::string after_a_step() {
    return scripted(
        R"([[{"text":"Wait.","hold":"started"},{"tool":"Bash","input":{"command":"true","description":"a"}}],[{"say":"mcpTools"}]])");
  }

  std::size_t starts(const std::string& server) const { return count(server, "start "); }

  offline_engines engines;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(claude_code_and_opencode, real_hosts_fixture)

CAF_TEST(both keep their tool names and share copies between their own sessions) {
  const auto local = [this](const std::string& server, const std::string& more) {
    return R"({"type": "local", "command": [")" + std::string{faulty_program} +
           R"(", "--extras", "--journal", ")" + file(server) + "\"]" + more + '}';
  };
  engines.home.write(".claude.json", R"({"mcpServers": {"db": )" + entry("db") + R"(, "hub": )" +
                                         entry("hub", R"("env": {"HUB_TOKEN": "one"})") + "}}");
  engines.home.write(".config/opencode/opencode.json",
                     R"({"mcp": {"db": )" + local("db", "") + R"(, "hub": )" +
                         local("hub", R"(, "environment": {"HUB_TOKEN": "other"})") + "}}");
  const auto claude_before = claude_tools();
  const auto opencode_before = opencode_tools();
  CAF_CHECK(claude_before.contains("mcp__db__echo") && claude_before.contains("mcp__hub__echo"));
  CAF_CHECK(opencode_before.contains("db_echo") && opencode_before.contains("hub_echo"));

  CHECK_CONTAINS(run_in_project({"troupe", "adopt", "--yes"}), "Adopted 4 servers in 2 files");
  for (const auto* journal : {"db", "hub"}) std::filesystem::remove(file(journal));
  for (int round = 0; round < 2; ++round) CAF_CHECK_EQUAL(claude_tools(), claude_before);
  CAF_CHECK_EQUAL(starts("db"), 1U);
  CAF_CHECK_EQUAL(starts("hub"), 1U);

  CAF_CHECK_EQUAL(opencode_tools(), opencode_before);
  // This connects to each server as well, and costs far less than a turn.
  run_in_project({"opencode", "mcp", "list"});
  CAF_CHECK_EQUAL(count("home/daemon.log", ", for hub"), 4U);
  CAF_CHECK_EQUAL(starts("db"), 2U);
  CAF_CHECK_EQUAL(starts("hub"), 2U);
  const auto listed = run_in_project({"troupe", "ps", "--json"});
  CAF_CHECK_EQUAL(field(listed, {"copies", "1", "differsIn"}), R"(["its clients' capabilities"])");
  CAF_CHECK_EQUAL(field(listed, {"copies", "3", "differsIn", "0"}), "the variable HUB_TOKEN");

  // A command uses a host's copy. It does not choose between the two that are named `hub`.
  CAF_CHECK_EQUAL(run_in_project({"troupe", "call", "db", "pid"}),
                  field(listed, {"copies", "0", "pid"}) + '\n');
  CHECK_CONTAINS(troupe::test::run(in_project({"troupe", "call", "hub", "pid"})).err, "choose one");
}

CAF_TEST(codex gets the tools of a slow server with its only list) {
  engines.configure_codex(
      "[mcp_servers.troupe]\ncommand = 'troupe'\nargs = ['attach']\nrequired = true\n"
      "env_vars = ['TROUPE_HOME', 'LSAN_OPTIONS']\n");
  CHECK_CONTAINS(run_with_slow_server("codex-mcp-client", {"codex", "exec", "--skip-git-repo-check",
                                                           scripted(R"([[{"say":"tools"}]])")}),
                 "slow__echo");
}

CAF_TEST(claude code gets the tools of a slow server in its next step) {
  engines.home.write(".claude.json",
                     R"({"mcpServers": {"troupe": {"command": "troupe", "args": ["attach"]}}})");
  CHECK_CONTAINS(run_with_slow_server("claude-code",
                                      {"claude", "-p", after_a_step(), "--allowedTools", "Bash"}),
                 "mcp__troupe__slow__echo");
}

CAF_TEST(opencode gets the tools of a slow server in its next step) {
  engines.home.write(".config/opencode/opencode.json",
                     R"({"mcp": {"troupe": {"type": "local", "command": ["troupe", "attach"]}}})");
  CHECK_CONTAINS(run_with_slow_server("opencode", {"opencode", "run"}, after_a_step()),
                 "troupe_slow__echo");
}

CAF_TEST_FIXTURE_SCOPE_END()
