#include <algorithm>
#include <set>

#include "tests/apps/daemon/fixture.hpp"
#include "tests/engines/offline_engines.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

/// The engines use the sandbox's daemon, which ends with it.
struct real_hosts_fixture : daemon_sandbox {
  std::string run_in_project(const word_list& words, const std::string& input = "") const {
    auto what = engines.in_project(words);
    what.env["TROUPE_HOME"] = file("home");
    what.input = input;
    what.env["LSAN_OPTIONS"] = troupe({}).env.at("LSAN_OPTIONS");
    const auto ran = troupe::test::run(what);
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

  std::size_t starts(const std::string& server) const { return count(server, "start "); }

  offline_engines engines;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(claude_code_and_opencode, real_hosts_fixture)

CAF_TEST(both keep their tool names and share copies where they can) {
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
  CAF_CHECK_EQUAL(starts("db"), 1U);
  CAF_CHECK_EQUAL(starts("hub"), 2U);
  const auto listed = run_in_project({"troupe", "list", "--json"});
  CAF_CHECK_EQUAL(field(listed, {"servers", "0", "otherCopies"}), "");
  CAF_CHECK_EQUAL(field(listed, {"servers", "1", "otherCopies", "0", "differsIn"}),
                  R"(["the variable HUB_TOKEN"])");
}

CAF_TEST_FIXTURE_SCOPE_END()
