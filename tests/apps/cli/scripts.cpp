#include <csignal>
#include <filesystem>

#include "tests/apps/support/sandbox.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(scripts, sandbox)

CAF_TEST(a_script_goes_on_and_exits_with_its_last_failure) {
  configure({{"a", {}}});
  const auto script = run("shell", R"(# A comment, then a blank line.

nonsense
call a fail
call a echo text='two  words' # And another.
exit
call a echo text=never
)");
  CAF_CHECK_EQUAL(script.out, "it failed as asked\ntwo  words\n");
  CAF_CHECK_EQUAL(script.status, 5);
  CAF_CHECK(!std::filesystem::exists(file("home/history")));
}

CAF_TEST(json_gives_one_line_for_each_command) {
  configure({{"a", {}}});
  const auto script = run("shell --json",
                          "wait\nstatus\nlist\nreconnect a\ntools\nhelp\n"
                          "call a echo 'text\nwait nobody\ncall a echo text=last");
  const auto lines = lines_of(script.out);
  CAF_REQUIRE_EQUAL(lines.size(), 9U);
  for (std::size_t at = 0; at < 4; ++at)
    CAF_CHECK_EQUAL(field(lines[at], {"servers", "0", "status"}), "connected");
  CAF_CHECK_EQUAL(field(lines[4], {"tools", "0", "server"}), "a");
  CHECK_CONTAINS(field(lines[5], {"help"}), "status");
  CAF_CHECK_EQUAL(field(lines[6], {"error", "code"}), "usage");
  CAF_CHECK_EQUAL(field(lines[7], {"error", "code"}), "unknown_server");
  CAF_CHECK_EQUAL(field(lines[8], {"content", "0", "text"}), "last");
  CHECK_CONTAINS(script.err, "a connected");
}

CAF_TEST(status_does_not_wait_and_wait_can_be_bounded) {
  configure({{"mute", {"--never-answer"}}});
  const auto lines = lines_of(run("shell", "status --json\nwait --timeout 50 --json\n").out);
  CAF_REQUIRE_EQUAL(lines.size(), 2U);
  for (const auto& line : lines)
    CAF_CHECK_EQUAL(field(line, {"servers", "0", "status"}), "connecting");
}

CAF_TEST(the_call_after_a_crash_works) {
  configure({{"a", {}}});
  const auto script =
      run("shell", "call a write file=book text=1 crash=true\ncall a write file=book text=2\n");
  CAF_CHECK_EQUAL(script.out, "written\n");
  CAF_CHECK_EQUAL(read("book"), "1\n2\n");
}

CAF_TEST(a_suspended_server_refuses_calls_until_reconnect) {
  configure({{"a", {}}}, R"("reconnect": {"burstLimit": 1},)");
  const auto lines =
      lines_of(run("shell --json",
                   "call a crash\nwait\ncall a crash\nwait\ncall a pid\ntools a\nstatus\n"
                   "reconnect a\ncall a echo text=back\n")
                   .out);
  CAF_REQUIRE_EQUAL(lines.size(), 9U);
  CAF_CHECK_EQUAL(field(lines[4], {"error", "code"}), "suspended");
  CAF_CHECK_EQUAL(field(lines[6], {"servers", "0", "status"}), "suspended");
  CAF_CHECK_EQUAL(field(lines[8], {"content", "0", "text"}), "back");
}

CAF_TEST(the_shell_follows_the_configuration_file) {
  configure({{"a", {}}});
  process shell{troupe({"shell"})};
  shell.wait_for_error("a connected");
  configure({{"a", {}}, {"b", {}}});
  shell.wait_for_error("b connected");
  shell.write("call b echo text=new\n");
  CAF_CHECK_EQUAL(shell.read_line().value_or(""), "new");
}

CAF_TEST(a_signal_ends_a_script) {
  configure({{"a", {}}});
  process shell{troupe({"shell"})};
  shell.write("call a hang\ncall a write file=book text=1\n");
  CAF_REQUIRE(wait_for_text(file("a"), "tools/call"));
  shell.signal(SIGINT);
  CAF_CHECK_EQUAL(shell.wait().status, 1);
  CAF_CHECK_EQUAL(read("book"), "");
}

CAF_TEST(the_demo_needs_no_configuration_and_leaves_nothing) {
  write("home/mcp.json", "broken");
  const auto demo = run("demo", "troupe reconnect flaky\ncall flaky ping\n");
  CAF_CHECK_EQUAL(demo.status, 0);
  CHECK_CONTAINS(demo.out, "All up in");
  CHECK_CONTAINS(demo.err, "may have run");
  CHECK_CONTAINS(demo.out, "1. paid 25 to Ada\n2. paid 40 to Grace\nA blind retry");
  CHECK_CONTAINS(demo.out, "crash 6  suspended");
  CHECK_CONTAINS(demo.out, "pong from process");
  CAF_CHECK(std::filesystem::is_empty(file("tmp")));
}

CAF_TEST(with_json_the_tour_stays_off_stdout) {
  const auto demo = run("demo --json", "status\n");
  CAF_CHECK_EQUAL(field(demo.out, {"servers", "1", "status"}), "suspended");
  CHECK_CONTAINS(demo.err, "crash storm");
}

CAF_TEST_FIXTURE_SCOPE_END()
