// The catalog's rest between snapshots, and what waits for it.

#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct resting_catalog : stage {
  fake_server& peer = add("peer");
  strings heard;
  subscription listening;

  /// Ends just after a snapshot that has five tools and took `cost`.
  void begin_rest(milliseconds cost) {
    start();
    slow_down_snapshots(cost);
    announce("first");
    CAF_REQUIRE_EQUAL(listed(), 5U);
    listening = host->on_notification([this](const notification& note) {
      heard.push_back(note.method + ' ' + std::to_string(host->main_scope().tools().size()));
    });
    run();
    heard.clear();
    snapshots = 0;
  }

  void announce(const std::string& tool) {
    peer.add_tool(tool);
    run();
  }

  std::size_t listed() { return tools(host->main_scope()).size(); }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(snapshot_tests, resting_catalog)

CAF_TEST(changes are gathered for eight times as long as the last snapshot took) {
  begin_rest(5ms);
  for (int number = 0; number < 10; ++number) announce("new" + std::to_string(number));
  advance(39ms);
  CAF_CHECK_EQUAL(listed(), 5U);
  advance(1ms);
  CAF_CHECK_EQUAL(listed(), 15U);
  advance(1s);
  CAF_CHECK_EQUAL(snapshots, 1);
  CAF_CHECK(!has_timers());
}

CAF_TEST(a rest lasts a tenth of a second at most) {
  begin_rest(50ms);
  announce("second");
  advance(99ms);
  CAF_CHECK_EQUAL(listed(), 5U);
  advance(1ms);
  CAF_CHECK_EQUAL(listed(), 6U);
}

CAF_TEST(a request that waits for the snapshot shortens the rest) {
  begin_rest(5ms);
  announce("second");
  const auto asked = host->servers();
  advance(4ms);
  CAF_CHECK_EQUAL(state(asked), "pending");
  advance(1ms);
  CAF_CHECK_EQUAL(state(asked), "ok");
  CAF_CHECK_EQUAL(listed(), 6U);
}

CAF_TEST(events and the reply that added a tool wait for the snapshot but other calls do not) {
  add("other");
  peer.tools.clear();
  server("other").tools.resize(3);
  peer.tools.push_back(tool_named("write"));
  begin_rest(5ms);
  const auto adding = call("peer", "write");
  announce("second");
  peer.notify("custom/after");
  peer.reply(peer.last("tools/call"), text_result(""));
  CAF_CHECK_EQUAL(state(call("other", "echo")), "ok");
  advance(39ms);
  CAF_CHECK_EQUAL(state(adding), "pending");
  CAF_CHECK(heard.empty());
  advance(1ms);
  CAF_CHECK_EQUAL(state(adding), "ok");
  CAF_CHECK_EQUAL(heard, (strings{"notifications/tools/list_changed 6", "custom/after 6"}));
}

CAF_TEST(a shutdown during the rest loses neither the events nor a reply behind it) {
  begin_rest(5ms);
  const auto adding = call("peer", "write");
  announce("second");
  peer.notify("custom/last");
  peer.reply(peer.last("tools/call"), text_result(""));
  run();
  peer.crash();
  run();
  CAF_REQUIRE(heard.empty());
  CAF_CHECK_EQUAL(state(host->shutdown()), "ok");
  CAF_CHECK_EQUAL(state(adding), "ok");
  CAF_REQUIRE_EQUAL(heard.size(), 2U);
  CHECK_CONTAINS(heard[1], "custom/last");
  CAF_CHECK_EQUAL(statuses["peer"],
                  (strings{"connecting", "connected", "reconnecting", "connected"}));
}

CAF_TEST_FIXTURE_SCOPE_END()
