// After `adopt`, a host's servers are the user's own for every command.

#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

struct adopted_fixture : daemon_sandbox {
  adopted_fixture() {
    write(".claude.json", R"({"mcpServers": {"hub": )" +
                              entry("hub", R"("env": {"HUB_TOKEN": "one", "STAGE": "${TERM}"})") +
                              R"(, "far": {"type": "http", "url": "http://127.0.0.1:1/mcp"}}})");
    CAF_REQUIRE_EQUAL(run("adopt --yes").status, 0);
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(adopted_tests, adopted_fixture)

CAF_TEST(commands have the adopted servers and none of the others until the undo) {
  CAF_CHECK_EQUAL(run("call hub env name=HUB_TOKEN").out, "one\n");
  const auto listed = run("list --json").out;
  CAF_CHECK_EQUAL(field(listed, {"servers", "0", "name"}), "hub");
  CAF_CHECK_EQUAL(field(listed, {"servers", "1"}), "");
  CAF_CHECK_EQUAL(run("disable hub").status, 0);
  CHECK_CONTAINS(run("list").out, "disabled");
  CAF_CHECK_EQUAL(run("enable hub").status, 0);
  CAF_CHECK_EQUAL(run("adopt --undo --yes").status, 0);
  CAF_CHECK_EQUAL(run("call hub pid").status, 2);
}

CAF_TEST(a command uses the process of the host unless a variable really differs) {
  const word_list words{"hub", "--", faulty_program, "--extras", "--journal", file("hub")};
  agent other{attach(words, {{"HUB_TOKEN", "two"}, {"STAGE", "xterm"}})};
  other.shake_hands();
  agent host{attach(words, {{"HUB_TOKEN", "one"}, {"STAGE", "xterm"}})};
  const auto pid = host.call("pid");
  CAF_CHECK_EQUAL(run("call hub pid").out, pid + '\n');
  CAF_CHECK_EQUAL(run("--import claude-code call hub pid").out, pid + '\n');
  CAF_CHECK_EQUAL(count("hub", "start "), 2U);
}

CAF_TEST_FIXTURE_SCOPE_END()
