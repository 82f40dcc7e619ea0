// Other people's servers, through the `troupe` program.

#include <algorithm>
#include <csignal>

#include <nlohmann/json.hpp>

#include "tests/interop/node_project.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace std::chrono_literals;

namespace {

struct commands_fixture : test::node_project {
  /// Three real servers, one that never answers and one whose command does not exist.
  json mixed_servers(milliseconds silent_timeout) const {
    return {{"absent", {{"command", "no-such-mcp-server"}}},
            {"silent",
             {{"command", "node"},
              {"args", {"-e", "process.stdin.resume()"}},
              {"startupTimeoutMs", silent_timeout.count()}}},
            {"everything", everything()},
            {"files", filesystem()},
            {"memory", memory_through_npx()}};
  }
};

/// Gives a `--json` shell one command and returns its line.
json ask(test::process& shell, const std::string& line) {
  shell.write(line + '\n');
  const auto answer = shell.read_line();
  if (!answer) CAF_FAIL("the shell ended: " << shell.wait().err);
  return json::parse(*answer);
}

std::string text_of(const json& result) {
  if (!result.contains("content") || result.value("isError", false)) CAF_FAIL(result.dump());
  return result["content"].at(0).at("text");
}

json server_named(const json& listing, const std::string& name) {
  for (const auto& server : listing.at("servers")) {
    if (server.at("name") == name) return server;
  }
  CAF_FAIL("no " << name << " in " << listing.dump());
}

std::string status_of(const json& listing, const std::string& name) {
  return server_named(listing, name).at("status");
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(commands_tests, commands_fixture)

CAF_TEST(call types its arguments by the schema of a real server) {
  const auto ran = test::run(troupe_command({{"everything", everything()}},
                                            {"call", "everything", "get-sum", "a=2", "b=40"}));
  CAF_CHECK_EQUAL(ran.status, 0);
  CHECK_CONTAINS(ran.out + ran.err, "The sum of 2 and 40 is 42.");
}

CAF_TEST(real servers answer while one never does and one does not exist) {
  project.write("notes.txt", "from the project");
  test::process shell{troupe_command(mixed_servers(1h), {"--json", "shell"})};
  CAF_CHECK_EQUAL(text_of(ask(shell, "call everything echo message=hello")), "Echo: hello");
  CAF_CHECK_EQUAL(text_of(ask(shell, "call files read_text_file path=notes.txt")),
                  "from the project");
  const auto arguments = test::new_entity("Ada").dump();
  CHECK_CONTAINS(text_of(ask(shell, "call memory create_entities --args '" + arguments + "'")),
                 "Ada");
  CAF_CHECK_EQUAL(status_of(ask(shell, "status"), "silent"), "connecting");
  shell.close_input();
  CAF_CHECK_EQUAL(shell.wait().status, 0);
}

CAF_TEST(list says why two of five servers are not connected) {
  const auto ran = test::run(troupe_command(mixed_servers(500ms), {"--json", "list"}));
  CAF_CHECK_EQUAL(ran.status, 1);
  const auto listing = json::parse(ran.out);
  for (const auto* name : {"everything", "files", "memory"}) {
    CAF_CHECK_EQUAL(status_of(listing, name), "connected");
    CAF_CHECK_GREATER(server_named(listing, name).value("toolCount", 0), 0);
  }
  CAF_CHECK_EQUAL(status_of(listing, "absent"), "failed");
  CHECK_CONTAINS(server_named(listing, "absent").at("error").dump(), "no-such-mcp-server");
  CAF_CHECK_NOT_EQUAL(status_of(listing, "silent"), "connected");
  CHECK_CONTAINS(server_named(listing, "silent").at("error").dump(), "500 ms");
}

CAF_TEST(no process of an npx tree survives when troupe is killed) {
  // Like many real servers, this one then has a timer that keeps it alive at the end of input.
  auto entry = memory_through_npx();
  entry["env"]["NODE_OPTIONS"] =
      "--require " + home.write("linger.cjs", "setTimeout(() => {}, 120000);").string();
  test::process shell{troupe_command({{"memory", entry}}, {"--json", "shell"})};
  CHECK_CONTAINS(text_of(ask(shell, "call memory read_graph")), "entities");

  // At least the keeper, npx and the server.
  const auto tree = test::descendants(shell.pid());
  CAF_REQUIRE_GREATER_OR_EQUAL(tree.size(), 3U);
  shell.signal(SIGKILL);
  const test::deadline limit{3s};
  for (const pid_t member : tree) CAF_CHECK(test::wait_gone(member, milliseconds{limit.left_ms()}));
}

CAF_TEST_FIXTURE_SCOPE_END()
