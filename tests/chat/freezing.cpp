// Engines that are alive but say nothing, played by shell scripts.

#include <netinet/in.h>
#include <sys/socket.h>

#include "tests/chat/support/puppet.hpp"
#include "tests/support/test.hpp"
#include "transports/os/unique_fd.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// Answers the opening request and takes the prompt. `answer` replies to the next request.
const std::string claude_opening = R"(answer() {
  read -r line
  id=${line#*\"request_id\":\"}
  echo '{"type":"control_response","response":{"subtype":"success","request_id":"'${id%%\"*}'"}}'
}
echo $$ >pid
answer
read -r prompt
echo '{"type":"system","subtype":"init","session_id":"s"}'
)";

struct silent_engines : puppet_show {
  chat start_script(const std::string& name, const std::string& script, milliseconds silence) {
    setup.settings.engines[name].silence_timeout = silence;
    return start_as(name, script);
  }

  bool has_been_stopped() const { return wait_gone(std::stoi(project.read("pid"))); }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(freezing, silent_engines)

CAF_TEST(a frozen Claude Code ends its turn and is stopped) {
  const auto talk = start_script("claude", claude_opening + "cat >/dev/null", milliseconds{100});
  const auto ended = say(talk, "go");
  CAF_CHECK(ended.code == errc::timeout);
  CHECK_CONTAINS(ended.errors.at(0), "has not answered for 100 ms");
  CAF_CHECK(has_been_stopped());
}

CAF_TEST(a Claude Code that is busy for longer but answers when asked is left to finish) {
  const auto talk =
      start_script("claude", claude_opening + R"(for beat in 1 2 3 4 5 6; do answer; done
echo '{"type":"result","subtype":"success","result":"At last","session_id":"s"}'
cat >/dev/null)",
                   milliseconds{2'000});
  const auto ended = say(talk, "go");
  CAF_CHECK_EQUAL(ended.errors, std::vector<std::string>{});
  CAF_CHECK_EQUAL(ended.text, "At last");
}

CAF_TEST(a frozen OpenCode ends its turn and is stopped) {
  // As for a frozen process, the kernel completes each connection and nobody reads from it.
  const transports::unique_fd unattended{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  auto* place = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  CAF_REQUIRE(bind(unattended.get(), place, size) == 0 && listen(unattended.get(), 8) == 0 &&
              getsockname(unattended.get(), place, &size) == 0);

  const auto talk = start_script("opencode",
                                 "echo $$ >pid; echo listening on http://127.0.0.1:" +
                                     std::to_string(ntohs(address.sin_port)) + "; cat >/dev/null",
                                 milliseconds{150});
  const auto ended = say(talk, "go");
  CAF_CHECK(ended.code == errc::connection_lost);
  CHECK_CONTAINS(ended.errors.at(0), "was silent for 50 ms, and its event stream could not be");
  CAF_CHECK(has_been_stopped());
}

CAF_TEST_FIXTURE_SCOPE_END()
