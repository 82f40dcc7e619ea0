#include <csignal>

#include "tests/apps/support/sandbox.hpp"
#include "tests/apps/support/terminal.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

constexpr std::string_view prompt = "troupe> ";

struct at_a_terminal : sandbox {
  at_a_terminal() { configure({{"files", {}}}); }

  static void await_start(terminal& shell) {
    shell.await("files connected");
    shell.await(prompt);
  }

  /// Types a line and returns what is shown up to the next prompt.
  static std::string enter(terminal& shell, const std::string& keys) {
    shell.type(keys + '\r');
    shell.await("\n");
    return shell.await(prompt);
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(interactive, at_a_terminal)

CAF_TEST(tab_completes_commands_servers_tools_and_arguments) {
  terminal shell{plain({"shell"})};
  await_start(shell);
  CAF_CHECK_EQUAL(enter(shell, "ca\t \tty\te\tg\t"), "{\"enum\":\"green\"}\r\n");
  shell.type("call files raw_\t");
  shell.await("raw_arguments  raw_reply");
  shell.await("troupe> call files raw_");
  shell.type("\x15\x04");
  CAF_CHECK_EQUAL(shell.finish(), 0);
}

CAF_TEST(the_prompt_and_completion_follow_the_scope) {
  configure({{"files", {"--extras"}}});
  terminal shell{plain({"shell"})};
  await_start(shell);
  enter(shell, "resources");
  CAF_CHECK_EQUAL(enter(shell, "read files n\th\t"), "This is note://hello\r\n");
  CHECK_CONTAINS(enter(shell, "prompt files \tw\tAda"), R"({"who":"Ada"})");
  enter(shell, "scope open reviewer");
  shell.type("scope u\tr\t\r");
  shell.await("troupe:reviewer> ");
  shell.type("call files add_tool name=zebra\r");
  shell.await("\nadd_tool\r\n");
  shell.await("troupe:reviewer> ");
  shell.type("call files z\t\r");
  shell.await("\nzebra\r\n");
  shell.await("troupe:reviewer> ");
  CHECK_CONTAINS(enter(shell, "scope close reviewer"), "* main");
  CHECK_CONTAINS(enter(shell, "call files z\t"), R"(no tool "z")");
}

CAF_TEST(history_outlasts_the_shell_except_after_a_space) {
  terminal first{plain({"shell"})};
  await_start(first);
  CAF_CHECK_EQUAL(enter(first, "call files echo text=é日本\x7f"), "é日\r\n");
  enter(first, " call files echo text=secret");
  first.type("\x04");
  CAF_CHECK_EQUAL(first.finish(), 0);

  terminal second{plain({"shell"})};
  await_start(second);
  CAF_CHECK_EQUAL(enter(second, "\x1b[A"), "é日\r\n");
}

CAF_TEST(an_end_of_input_typed_ahead_does_not_swallow_the_next_key) {
  terminal shell{plain({"shell"})};
  await_start(shell);
  shell.type(std::string{'\0', '\x04'});
  CAF_CHECK_EQUAL(shell.finish(), 0);
}

CAF_TEST(a_status_change_appears_above_the_line_being_typed) {
  terminal shell{plain({"shell"})};
  await_start(shell);
  const auto server = std::stoi(enter(shell, "call files pid"));
  const std::string two_rows(80, 'x');
  shell.type("call files echo text=" + two_rows + "y");
  shell.await("xy");
  kill(server, SIGKILL);
  CHECK_CONTAINS(shell.await("files reconnecting"), "\x1b[1A\r\x1b[J");
  shell.await("files connected");
  shell.await("troupe> call files echo text=");
  shell.await("xy");
  CAF_CHECK_EQUAL(enter(shell, "z"), two_rows + "yz\r\n");
}

CAF_TEST(ctrl_c_cancels_the_call_or_clears_the_line) {
  terminal shell{plain({"shell"})};
  await_start(shell);
  const auto server = enter(shell, "call files pid");
  shell.type("call files hang\r");
  shell.await("calling files hang");
  CAF_REQUIRE(wait_for_text(file("files"), "hang"));
  shell.type("\x03");
  CHECK_CONTAINS(shell.await(prompt), "cancelled");
  CAF_CHECK(wait_for_text(file("files"), "notifications/cancelled"));

  shell.type("nonsense");
  shell.await("nonsense");
  shell.type("\x03");
  shell.await(prompt);
  CAF_CHECK_EQUAL(enter(shell, "call files pid"), server);
  shell.type("exit\r");
  CAF_CHECK_EQUAL(shell.finish(), 0);
}

CAF_TEST(sigterm_ends_the_shell_cleanly) {
  terminal shell{plain({"shell"})};
  await_start(shell);
  kill(shell.pid(), SIGTERM);
  CAF_CHECK_EQUAL(shell.finish(), 1);
  CHECK_CONTAINS(read("files"), "end of input");
}

CAF_TEST(a_result_is_escaped_for_the_terminal) {
  terminal call{plain({"call", "files", "echo", "text=\x1b]0;title\x07"})};
  CAF_CHECK_EQUAL(call.finish(), 0);
  CHECK_CONTAINS(call.output(), "\\x1b]0;title");
  CAF_CHECK_EQUAL(call.output().find("\x1b]"), std::string::npos);
}

CAF_TEST(waiting_names_what_is_awaited) {
  configure({{"slow", {"--gate", file("gate")}}});
  terminal list{troupe({"list"})};
  list.await("waiting for slow");
  write("gate", "");
  list.await("\x1b[32mconnected");
  CAF_CHECK_EQUAL(list.finish(), 0);
}

CAF_TEST(no_color_and_a_dumb_terminal_are_honoured) {
  terminal colorless{plain({"list"})};
  colorless.await("files   connected");
  configure({{"mute", {"--never-answer"}}}, R"("startupTimeoutMs": 400,)");
  auto what = troupe({"list"});
  what.env["TERM"] = "dumb";
  terminal dumb{what};
  CAF_CHECK_EQUAL(dumb.finish(), 1);
  CAF_CHECK_EQUAL(dumb.output().find('\x1b'), std::string::npos);
}

CAF_TEST(ctrl_c_skips_the_tour_and_a_call_shows_its_progress) {
  terminal demo{plain({"demo"})};
  demo.await("This tour is live");
  demo.type("\x03");
  demo.await("Your turn");
  demo.await(prompt);
  demo.type("call clock countdown seconds=600\r");
  demo.await("/600, ");
  demo.type("\x03");
  demo.await("cancelled");
  demo.await(prompt);
  demo.type("exit\r");
  CAF_CHECK_EQUAL(demo.finish(), 0);
}

CAF_TEST(a byte that is no character does not swallow the next key) {
  terminal shell{plain({"shell"})};
  await_start(shell);
  CHECK_CONTAINS(enter(shell,
                       "call files echo text=a\xc3"
                       "b --json"),
                 R"("ab")");
}

CAF_TEST_FIXTURE_SCOPE_END()
