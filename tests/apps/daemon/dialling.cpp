// Clients against a socket that is not a sound daemon's.

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "services/daemon/service/handshake.hpp"
#include "services/daemon/service/relay_tenant.hpp"
#include "services/daemon/socket/instance_lock.hpp"
#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"
#include "transports/os/sockets.hpp"

using namespace troupe::test;

namespace {

namespace control = troupe::daemon::control;
using troupe::daemon::control_record;
using troupe::transports::unique_fd;

control_record next_record(const unique_fd& line) {
  std::string bytes;
  for (char byte = 0; control::record_length(bytes) == 0; bytes += byte) {
    pollfd readable{line.get(), POLLIN, 0};
    if (poll(&readable, 1, deadline{patience}.left_ms()) <= 0 || recv(line.get(), &byte, 1, 0) <= 0)
      throw std::runtime_error("no record came");
  }
  return control_record{bytes};
}

/// Lets one client in, and then says nothing more.
class frozen_daemon {
 public:
  explicit frozen_daemon(const std::string& folder)
      : listener_(troupe::daemon::instance_lock::open({folder}).value().listen().value()) {}

  bool is_dialled(int wait_ms) const {
    pollfd readable{listener_.get(), POLLIN, 0};
    return poll(&readable, 1, wait_ms) > 0;
  }

  void admit() {
    CAF_REQUIRE(is_dialled(deadline{patience}.left_ms()));
    line_ = unique_fd{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    next_record(line_);
    auto ends = troupe::daemon::socket_pair().value();
    const auto answer = control_record{}.add("pid", "12345").add("patience", "120").bytes();
    const iovec part{const_cast<char*>(answer.data()), answer.size()};
    troupe::transports::send_parts(line_.get(), {&part, 1}, ends.second.get());
    messages_ = std::move(ends.first);
  }

 private:
  unique_fd listener_;
  unique_fd line_;
  unique_fd messages_;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(dials, daemon_sandbox)

CAF_TEST(a relay whose daemon is frozen fails its calls with the remedy) {
  frozen_daemon frozen{file("home")};
  process relay{attach()};
  frozen.admit();
  relay.write(R"({"jsonrpc":"2.0","id":1,"method":"ping"})"
              "\n"
              R"({"jsonrpc":"2.0","id":2,"method":"tools/call"})"
              "\n");
  for (const auto* delivery : {"may_have_run", "not_sent"}) {
    const auto answer = relay.read_line().value_or("{}");
    CHECK_CONTAINS(answer, "does not answer; `kill -9 12345`");
    CAF_CHECK_EQUAL(field(answer, {"error", "data", "delivery"}), delivery);
  }
}

CAF_TEST(a command whose daemon is frozen fails with the remedy) {
  configure({{"db", {}}});
  frozen_daemon frozen{file("home")};
  process call{troupe({"call", "db", "pid"})};
  frozen.admit();
  const auto ended = call.wait();
  CAF_CHECK_EQUAL(ended.status, 4);
  CHECK_CONTAINS(ended.err, "does not answer; `kill -9");
}

CAF_TEST(a sound daemon names its patience and answers a ping) {
  run("daemon start");
  const unique_fd line{control::dial(file("home").c_str(), false)};
  auto hello = troupe::daemon::record_header();
  control::send_all(line.get(), hello.add("ask", "attach").add("project", path().string()).bytes());
  int passed = -1;
  std::array<char, 4096> answer{};
  CAF_REQUIRE_GREATER(control::receive_with(line.get(), answer.data(), answer.size(), passed), 0);
  const unique_fd messages{passed};
  CAF_CHECK(control::field({answer.data(), answer.size()}, "patience") == "30000");
  control::send_all(line.get(), control_record{}.add("ping", "1").bytes());
  CAF_CHECK(next_record(line).has("pong"));
}

CAF_TEST(no client dials in a public folder that others can enter or that is a link) {
  namespace fs = std::filesystem;
  const frozen_daemon listening{file("public")};
  fs::create_directory_symlink(file("public"), file("link"));
  CAF_CHECK_EQUAL(control::dial(file("link").c_str(), true), -EACCES);
  fs::permissions(file("public"), fs::perms::others_exec, fs::perm_options::add);
  auto relay = attach({}, {{"TROUPE_HOME", ""}});
  relay.argv = {relay_program, "/bin/false", file("public"), path()};
  CHECK_CONTAINS(troupe::test::run(relay).err, "0700");
  CAF_CHECK(!listening.is_dialled(0));
  fs::permissions(file("public"), fs::perms::owner_all);
  const unique_fd line{control::dial(file("public").c_str(), true)};
  CAF_CHECK(listening.is_dialled(0));
}

CAF_TEST_FIXTURE_SCOPE_END()
