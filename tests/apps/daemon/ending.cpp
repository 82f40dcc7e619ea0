// A daemon that is told to end does so whatever its children do, and takes nothing of another's.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "services/daemon/service/exit_deadline.hpp"
#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/fork.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(endings, daemon_sandbox)

CAF_TEST(a stopped keeper does not hold up a restart) {
  configure({{"db", {"--stubborn"}}}, R"("shutdownGraceMs":20,)");
  agent client{attach({"db"})};
  const auto server = std::stoi(client.call("pid"));
  const auto keeper = static_cast<pid_t>(process_figure(server, "PPid"));
  const auto old_daemon = daemon_pid();
  kill(keeper, SIGSTOP);
  CAF_CHECK_EQUAL(run("daemon restart").status, 0);
  for (const pid_t each : {server, keeper, old_daemon})
    CAF_CHECK(wait_gone(each, std::chrono::seconds{5}));
  CAF_CHECK_EQUAL(client.call("echo", R"({"text":"back"})"), "back");
}

CAF_TEST(a stopped keeper still ends its server when the daemon is killed) {
  configure({{"db", {"--stubborn"}}}, R"("shutdownGraceMs":20,)");
  run("daemon start");
  const auto server = std::stoi(run("call db pid").out);
  kill(static_cast<pid_t>(process_figure(server, "PPid")), SIGSTOP);
  kill(daemon_pid(), SIGKILL);
  CAF_CHECK(wait_gone(server));
}

CAF_TEST(a process that cannot finish its shutdown ends at the deadline) {
  const pid_t child = fork_alone();
  if (child == 0) {
    troupe::daemon::set_exit_deadline({}, 7);
    for (;;) pause();
  }
  int status = 0;
  CAF_REQUIRE(wait_gone(child) && waitpid(child, &status, 0) == child);
  CAF_CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);
}

CAF_TEST(a draining daemon leaves the sockets of its successor alone) {
  configure({{"db", {}}}, R"("gateway":{"drainTimeoutMs":0},)");
  agent busy{attach({"db"})};
  busy.start_call("hang");
  CAF_REQUIRE(wait_for_text(file("db"), "hang"));
  const auto old_daemon = daemon_pid();
  for (const char* name : {"home/daemon.lock", "home/daemon.sock"})
    std::filesystem::remove(file(name));
  CAF_REQUIRE(wait_for_text(file("home/daemon.log"), "draining"));
  CAF_REQUIRE_EQUAL(run("daemon start").status, 0);
  const auto successor = daemon_pid();

  kill(old_daemon, SIGTERM);
  CAF_REQUIRE(wait_gone(old_daemon));
  CAF_CHECK(std::filesystem::is_socket(file("home/chats.sock")));
  CAF_CHECK_EQUAL(daemon_pid(), successor);
  busy.program.close_input();
  busy.program.wait();
  run("daemon stop");
  CAF_CHECK(!std::filesystem::exists(file("home/chats.sock")));
}

CAF_TEST_FIXTURE_SCOPE_END()
