#include <csignal>
#include <filesystem>
#include <string>

#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
namespace fs = std::filesystem;

namespace {

const std::string host = TROUPE_BIN_DIR "/stdio-host";

std::string output_of(const std::string& quirk, const std::string& script) {
  const auto outcome = test::run({.argv = {host, quirk, "sh", "-c", script}});
  CAF_CHECK_EQUAL(outcome.status, 0);
  return outcome.out;
}

}  // namespace

CAF_TEST(sigkill of the host leaves no wrapper server or escaped grandchild) {
  const test::temp_dir folder;
  const auto* wrapper = R"(trap '' TERM HUP INT
                           "$0" --stubborn --grandchild "$1" --banner up; sleep 600)";
  test::process running{
      {.argv = {host, "plain", "sh", "-c", wrapper, std::string{TROUPE_BIN_DIR "/faulty-server"},
                folder.path() / "pids"}}};
  CAF_REQUIRE(running.read_line() == "up");
  const auto tree = test::descendants(running.pid());
  CAF_CHECK_EQUAL(tree.size(), 5U);
  running.signal(SIGKILL);
  for (const pid_t pid : tree) CAF_CHECK(test::wait_gone(pid));
}

CAF_TEST(a forked copy of a dead host keeps no server alive) {
  test::process running{{.argv = {host, "forks", "sh", "-c", "echo $$; exec sleep 600"}}};
  const pid_t server = std::stoi(running.read_line().value());
  running.signal(SIGKILL);
  CAF_CHECK(test::wait_gone(server));
}

CAF_TEST(the server inherits no ignored or blocked signal) {
  const auto outcome = test::run(
      {.argv = {host, "ignores-signals", "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"}});
  CHECK_CONTAINS(outcome.out, "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

CAF_TEST(a host that ignores sigchld still learns the exit status) {
  CAF_CHECK_EQUAL(output_of("ignores-sigchld", "exit 3"), "started and exited with status 3\n");
}

CAF_TEST(a host with closed standard streams is served) {
  CAF_CHECK_EQUAL(output_of("closed-streams", "echo noise >&2; head -n 1"),
                  "greeting\nstarted and exited with status 0\n");
}

CAF_TEST(running out of descriptors is a clear failure to start) {
  CAF_CHECK_EQUAL(output_of("few-descriptors", "cat"),
                  "could not be started: no file descriptors are left (see `ulimit -n`)\n");
}

CAF_TEST(the keeper is found near the program and else where it was built) {
  const test::temp_dir folder;
  const auto copy = folder.path() / "tools/host";
  fs::create_directory(copy.parent_path());
  fs::copy_file(host, copy);
  const auto found = [&] { return test::run({.argv = {copy, "keeper"}}).out; };
  CAF_CHECK_EQUAL(found(), TROUPE_BIN_DIR "/troupe-keeper\n");
  for (const fs::path nearer : {"bin", "libexec/troupe", "tools"}) {
    const auto keeper = folder.write(nearer / "troupe-keeper", "");
    fs::permissions(keeper, fs::perms::owner_all);
    CAF_CHECK_EQUAL(found(), keeper.string() + '\n');
  }
}
