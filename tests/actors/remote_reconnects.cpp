#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct distant_server : stage {
  fake_server& far = add_remote("far");

  /// Leaves it failed, at the end of the ladder.
  void go_down() {
    start();
    far.missing = true;
    far.crash();
    advance(7500ms);
    far.launches.clear();
  }

  void end_with(std::optional<errc> code, bool blameless = false) {
    far.handlers.on_end({.cause = "said no", .code = code, .blameless = blameless});
    run();
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(remote_reconnect_tests, distant_server)

CAF_TEST(a remote server is tried quietly after the ladder until it answers) {
  go_down();
  advance(1065s);
  std::vector<long> seconds;
  for (const auto launch : far.launches) seconds.push_back((launch - 7500) / 1000);
  CAF_CHECK_EQUAL(seconds, (std::vector<long>{15, 45, 105, 225, 465, 765, 1065}));
  far.missing = false;
  advance(5min);
  CAF_CHECK_EQUAL(statuses["far"],
                  (strings{"connecting", "connected", "reconnecting", "failed", "connected"}));
  advance(1h);
  CAF_CHECK_EQUAL(far.launches.size(), 8U);
}

CAF_TEST(quiet attempts never trip the breaker) {
  setup.settings.reconnect.retry_base = setup.settings.reconnect.retry_max = 100ms;
  go_down();
  advance(10s);
  CAF_CHECK_EQUAL(far.launches.size(), 100U);
  CAF_CHECK_EQUAL(status("far"), "failed");
}

CAF_TEST(a call shares a quiet attempt and its outcome) {
  go_down();
  far.missing = false;
  far.held = {"initialize"};
  advance(15s);
  const auto doomed = call("far", "echo");
  far.crash();
  CAF_CHECK_EQUAL(state(doomed), "unreachable not_sent");
  advance(30s);
  const auto lucky = call("far", "echo");
  far.serve(far.last("initialize"));
  CAF_CHECK_EQUAL(state(lucky), "ok");
  CAF_CHECK_EQUAL(far.launches.size(), 2U);
}

CAF_TEST(a quiet attempt that hangs is not reported and is followed by the next) {
  go_down();
  far.missing = false;
  far.held = {"server/discover", "initialize"};
  advance(15s + 30s + 30s);
  CAF_CHECK_EQUAL(far.launches.size(), 2U);
  CAF_CHECK_EQUAL(statuses["far"].size(), 4U);
}

CAF_TEST(quiet attempts end with a disconnect or the need for a login) {
  go_down();
  far.missing = false;
  far.held = {"server/discover", "initialize"};
  advance(15s);
  end_with(errc::needs_auth);
  advance(1h);
  CAF_CHECK_EQUAL(status("far"), "needs-auth");
  CAF_CHECK_EQUAL(far.launches.size(), 1U);

  far.missing = true;
  call("far", "echo");
  CAF_CHECK_EQUAL(state(host->disconnect("far")), "ok");
  advance(1h);
  CAF_CHECK_EQUAL(far.launches.size(), 2U);
}

CAF_TEST(a remote server that never connected is not tried again) {
  far.missing = true;
  start();
  advance(1h);
  CAF_CHECK_EQUAL(far.launches.size(), 1U);
}

CAF_TEST(a refused login gets no ladder and calls to it never trip the breaker) {
  start();
  far.held = {"server/discover", "initialize"};
  end_with(errc::needs_auth);
  advance(1h);
  CAF_CHECK_EQUAL(far.launches.size(), 1U);
  CHECK_CONTAINS(info("far").error.value().message, "troupe login far");
  for (int round = 0; round < 40; ++round) {
    const auto refused = call("far", "echo");
    end_with(errc::needs_auth);
    CAF_REQUIRE_EQUAL(state(refused), "needs_auth not_sent");
  }
  far.held.clear();
  CAF_CHECK_EQUAL(state(call("far", "echo")), "ok");
}

CAF_TEST(a refused static token fails without a ladder or quiet attempts) {
  start();
  end_with(errc::denied);
  advance(1h);
  CAF_CHECK_EQUAL(status("far"), "failed");
  CAF_CHECK_EQUAL(far.launches.size(), 1U);
}

CAF_TEST(a loss that is not the fault of the server is no reconnect for the breaker) {
  start();
  for (int round = 0; round < 10; ++round) end_with(std::nullopt, true);
  CAF_CHECK_EQUAL(status("far"), "connected");
  for (int round = 0; round < 6; ++round) end_with(std::nullopt);
  CAF_CHECK_EQUAL(status("far"), "suspended");
}

CAF_TEST(a probe over HTTP gets longer to be answered before initialize is tried) {
  far.held = {"server/discover"};
  start();
  advance(setup.settings.probe_timeout + 3s - 1ms);
  CAF_CHECK_EQUAL(far.count("initialize"), 0U);
  advance(1ms);
  CAF_CHECK_EQUAL(far.count("initialize"), 1U);
}

CAF_TEST(quiet attempts end with a suspension) {
  setup.settings.reconnect.ladder.clear();
  go_down();
  for (int round = 0; round < 6; ++round) call("far", "echo");
  CAF_REQUIRE_EQUAL(status("far"), "suspended");
  far.launches.clear();
  advance(1h);
  CAF_CHECK_EQUAL(far.launches.size(), 0U);
}

CAF_TEST(quiet attempts end with a changed entry) {
  go_down();
  entry("far").url = "http://localhost/moved";
  get(host->apply(setup));
  advance(1h);
  CAF_CHECK_EQUAL(far.launches.size(), 0U);
  CAF_CHECK_EQUAL(status("far"), "connected");
}

CAF_TEST(quiet attempts also follow the ladder after a failed actor) {
  start();
  far.missing = true;
  break_server_actor("far");
  advance(7500ms);
  CAF_REQUIRE_EQUAL(status("far"), "failed");
  far.missing = false;
  advance(15s);
  CAF_CHECK_EQUAL(status("far"), "connected");
}

CAF_TEST_FIXTURE_SCOPE_END()
