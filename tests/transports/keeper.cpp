#include <fcntl.h>

#include <csignal>
#include <fstream>
#include <string>
#include <vector>

#include "tests/support/process.hpp"
#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"
#include "transports/os/unique_fd.hpp"
#include "transports/process/find_keeper.hpp"

using namespace troupe;
using test::is_gone;
namespace fs = std::filesystem;

namespace {

auto open_descriptors() {
  return std::distance(fs::directory_iterator{"/proc/self/fd"}, {});
}

/// The value of a line of /proc/PID/status.
std::string status_of(pid_t pid, const std::string& field) {
  std::ifstream status{"/proc/" + std::to_string(pid) + "/status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field + ":\t")) return line.substr(field.size() + 2);
  }
  throw std::runtime_error("no " + field);
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(keeper_tests, test::stdio_fixture)

CAF_TEST(the server gets exactly its arguments folder and environment) {
  environment = {{"PATH", "/usr/bin:/bin"}, {"TROUPE_ARG", "a=b"}};
  auto variables = open("env");
  variables.end();
  CAF_CHECK_EQUAL(variables.frames_waiting(), 2U);
  CAF_CHECK_EQUAL(variables.next_line(), "PATH=/usr/bin:/bin");
  CAF_CHECK_EQUAL(variables.next_line(), "TROUPE_ARG=a=b");
  write_program("bin/show", R"sh(printf '<%s>' "$(pwd)" "$@")sh");
  CAF_CHECK_EQUAL(open("bin/show", {"a b", "", "$HOME"}).next_line(),
                  '<' + folder.path().string() + "><a b><><$HOME>");
}

CAF_TEST(loader variables act on the server alone) {
  environment["LD_PRELOAD"] = "/no/such/library.so";
  auto server = open("true");
  server.end();
  CHECK_CONTAINS(server->diagnostics(), "/no/such/library.so");
  CAF_CHECK_EQUAL(std::ranges::count(server->diagnostics(), '\n'), 1);
}

CAF_TEST(the server inherits no stray descriptor) {
  const transports::unique_fd stray{fcntl(STDERR_FILENO, F_DUPFD, 40)};
  CAF_CHECK_EQUAL(shell("ls -m /proc/$$/fd; exit").next_line(), "0, 1, 2");
}

CAF_TEST(a host with many descriptors starts and stops a server as any other) {
  std::vector<transports::unique_fd> crowd;
  while (crowd.size() < 600) crowd.emplace_back(dup(STDERR_FILENO));
  const auto descriptors = open_descriptors();
  auto server = shell("ls -m /proc/$$/fd; read line; echo $line; echo oops >&2; exit 3");
  CAF_CHECK_EQUAL(server.next_line(), "0, 1, 2");
  server->send("ping", 0);
  CAF_CHECK_EQUAL(server.next_line(), "ping");
  CAF_CHECK_EQUAL(server.end().cause, "exited with status 3");
  CAF_CHECK_EQUAL(server->diagnostics(), "oops\n");
  server.close();
  drain();
  CAF_CHECK_EQUAL(test::descendants(getpid()).size(), 0U);
  CAF_CHECK_EQUAL(open_descriptors(), descriptors);
}

CAF_TEST(a server that heeds end of input is not signalled or waited for longer) {
  rules.shutdown_grace = std::chrono::hours{1};
  auto server = shell("echo up; cat; yes | head -c 3000000 && echo clean > log");
  server.next();
  server.close();
  drain();
  CAF_CHECK_EQUAL(folder.read("log"), "clean\n");
}

CAF_TEST(sigterm reaches a stopped descendant in another session) {
  rules.shutdown_grace = std::chrono::seconds{2};
  write_program("escapee", "trap 'echo term >> log; exit' TERM; echo up; kill -STOP $$; sleep 600");
  auto server = shell("setsid escapee & wait");
  server.next();
  server.close();
  drain();
  CAF_CHECK_EQUAL(folder.read("log"), "term\n");
}

CAF_TEST(closing leaves nothing of a stubborn tree) {
  const auto descriptors = open_descriptors();
  auto server = faulty_server({"--stubborn", "--grandchild", "pids"});
  const auto tree = test::descendants(getpid());
  CAF_CHECK_EQUAL(tree.size(), 4U);
  server.close();
  drain();
  for (const pid_t pid : tree) CAF_CHECK(is_gone(pid));
  CAF_CHECK_EQUAL(test::descendants(getpid()).size(), 0U);
  CAF_CHECK_EQUAL(open_descriptors(), descriptors);
}

CAF_TEST(the death of the server takes its descendants along) {
  auto server = faulty_server({"--grandchild", "pids"});
  const auto tree = test::descendants(getpid());
  CAF_CHECK_EQUAL(tree.size(), 4U);
  server->send(test::call(2, "crash", "{}"), 2);
  for (const pid_t pid : tree) CAF_CHECK(test::wait_gone(pid));
}

CAF_TEST(descendants born during the shutdown are stopped too) {
  auto server = shell(R"(trap '' TERM
                         for n in $(seq 1000); do setsid sleep 600 & echo $! >> pids; echo up; done
                         wait)");
  server.next();
  server.close();
  drain();
  std::ifstream pids{folder.path() / "pids"};
  CAF_CHECK(pids.is_open());
  int survivors = 0;
  for (pid_t pid = 0; pids >> pid;) survivors += is_gone(pid) ? 0 : 1;
  CAF_CHECK_EQUAL(survivors, 0);
}

CAF_TEST(a family too large for the keepers list is found among all processes) {
  test::process bystander{{.argv = {"sleep", "600"}}};
  rules.shutdown_grace = std::chrono::seconds{2};
  // In /proc/PID/stat, this name looks like the end of a name and then a parent of 1.
  write_program(
      "a) S 1 (b",
      "#!/bin/sh\ntrap 'echo term >> log; exit' TERM; echo up\nwhile :; do sleep 600 & wait; done");
  auto server =
      shell(R"sh(for n in $(seq 1030); do sleep 600 & done; setsid "a) S 1 (b" & wait)sh");
  CAF_REQUIRE_EQUAL(server.next_line(), "up");
  const auto tree = test::descendants(getpid());
  CAF_REQUIRE_GREATER(tree.size(), 1030U);
  server.close();
  drain();
  CAF_CHECK_EQUAL(folder.read("log"), "term\n");
  for (const pid_t pid : tree) CAF_CHECK_EQUAL(is_gone(pid), pid != bystander.pid());
}

CAF_TEST(the keeper is out of the terminals reach and sleeps while the server works) {
  auto server = shell("echo $PPID; exec cat");
  const pid_t keeper = server.next_pid();
  CAF_CHECK_EQUAL(getsid(keeper), keeper);
  kill(keeper, SIGINT);
  kill(keeper, SIGHUP);
  for (int round = 0; round < 500; ++round) {
    server->send("tick", 0);
    server.next();
  }
  CAF_CHECK(!server.has_ended());
  CAF_CHECK_LESS(std::stoi(status_of(keeper, "voluntary_ctxt_switches")), 100);
}

CAF_TEST(sigterm to the keeper stops the server) {
  auto server = shell("echo $PPID; exec sleep 600");
  kill(server.next_pid(), SIGTERM);
  CAF_CHECK_EQUAL(server.end().cause, "was killed by signal 15 (SIGTERM)");
}

CAF_TEST(a killed keeper takes the servers group along) {
  auto server = shell("sleep 600 & echo $PPID; wait");
  const pid_t keeper = server.next_pid();
  const auto tree = test::descendants(keeper);
  CAF_CHECK_EQUAL(tree.size(), 2U);
  kill(keeper, SIGKILL);
  CHECK_CONTAINS(server.end().cause, "keeper process was killed by signal 9");
  for (const pid_t pid : tree) CAF_CHECK(test::wait_gone(pid));
}

CAF_TEST(a child of the host is left for the host to reap) {
  test::process own{{.argv = {"sh", "-c", "read go; exit 7"}}};
  own.signal(SIGTERM);
  CAF_REQUIRE(test::wait_gone(own.pid()));
  open("true").end();
  drain();
  CAF_CHECK_EQUAL(own.wait().status, 128 + SIGTERM);
}

CAF_TEST(a keeper that does not obey is killed at its deadline) {
  rules.shutdown_grace = milliseconds{1};
  write_program("deaf-keeper", "#!/bin/sh\necho $$; exec /bin/sleep 600");
  connector = transports::make_stdio_connector(
      io, folder.path() / "deaf-keeper", std::make_shared<transports::memory_budget>(1 << 20));
  auto server = open("true");
  const pid_t keeper = server.next_pid();
  server.close();
  drain();
  CAF_CHECK(is_gone(keeper));
}

CAF_TEST(run by hand the keeper says what it is) {
  const auto outcome = test::run({.argv = {transports::find_keeper()}});
  CAF_CHECK_EQUAL(outcome.status, 2);
  CHECK_CONTAINS(outcome.err, "started by Troupe");
}

CAF_TEST_FIXTURE_SCOPE_END()
