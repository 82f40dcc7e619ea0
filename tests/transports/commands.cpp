#include <csignal>
#include <future>
#include <string>

#include "tests/support/process_watch.hpp"
#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"
#include "transports/process/command.hpp"
#include "transports/process/find_keeper.hpp"

using namespace troupe;

namespace {

/// Starts a daemon and a member of its own group that ignores SIGTERM, and waits for both.
constexpr const char* start_two_processes = R"(
mkfifo ready
setsid sh -c 'echo $$ > ready; exec sleep 600' &
cat ready > daemon
trap '' TERM
sleep 600 &
echo $! > member
)";

struct commands_fixture : test::stdio_fixture {
  std::shared_ptr<void> start(const std::string& ending) {
    return transports::run_command(
        io, transports::find_keeper(),
        {.command = "sh",
         .args = {"-c", start_two_processes + ending},
         .cwd = folder.path(),
         .environment = environment},
        1024,
        {[this](const result<std::string>& outcome) { printed = outcome ? *outcome : "failed"; },
         [gone = gone] { gone->set_value(); }});
  }

  bool keeper_leaves() const {
    return gone->get_future().wait_for(test::patience) == std::future_status::ready;
  }

  pid_t pid_in(const std::string& file) const { return std::stoi(folder.read(file)); }

  std::string printed;
  std::shared_ptr<std::promise<void>> gone = std::make_shared<std::promise<void>>();
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(commands_tests, commands_fixture)

CAF_TEST(a command that ends by itself leaves its daemons but not its group) {
  const auto running = start("echo key");
  CAF_REQUIRE(keeper_leaves());
  CAF_CHECK_EQUAL(printed, "key\n");
  CAF_CHECK(test::is_gone(pid_in("member")));
  CAF_REQUIRE(!test::is_gone(pid_in("daemon")));
  kill(pid_in("daemon"), SIGKILL);
}

CAF_TEST(a command that is stopped leaves nothing) {
  auto running = start("wait");
  CAF_REQUIRE(test::wait_for_text(folder.path() / "member", "\n"));
  running.reset();
  CAF_REQUIRE(keeper_leaves());
  CAF_CHECK(test::is_gone(pid_in("member")));
  CAF_CHECK(test::is_gone(pid_in("daemon")));
}

CAF_TEST_FIXTURE_SCOPE_END()
