#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct subscribing_host : stage {
  fake_server& peer = add("peer");
  /// Each update's URI, or error's code.
  strings heard;

  subscribing_host() { peer.capabilities["resources"] = {{"subscribe", true}}; }

  subscription follow(const std::string& uri, const std::string& name = "peer") {
    auto handle = host->subscribe(name, uri, [this](const result<resource_update>& update) {
      heard.push_back(update ? update->uri : std::string{to_string(update.error().code)});
    });
    run();
    return handle;
  }

  strings hear(const std::string& uri) {
    peer.notify("notifications/resources/updated", {{"uri", uri}});
    run();
    return std::exchange(heard, {});
  }

  json listened() {
    run();
    return peer.last("subscriptions/listen")["params"]["notifications"]["resourceSubscriptions"];
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(resource_subscription_tests, subscribing_host)

CAF_TEST(subscriptions to a resource are counted and hear of nothing else) {
  add("twin").capabilities = peer.capabilities;
  start();
  auto first = follow("a:1");
  auto second = follow("a:1");
  const auto other = follow("a:2");
  const auto elsewhere = follow("a:1", "twin");
  CAF_CHECK_EQUAL(peer.count("resources/subscribe"), 2U);
  CAF_CHECK_EQUAL(hear("a:1"), (strings{"a:1", "a:1"}));
  first.reset();
  CAF_CHECK_EQUAL(hear("a:1"), strings{"a:1"});
  CAF_CHECK_EQUAL(peer.count("resources/unsubscribe"), 0U);
  second.reset();
  CAF_CHECK_EQUAL(hear("a:1"), strings{});
  CAF_CHECK(peer.last("resources/unsubscribe")["params"]["uri"] == "a:1");
  CAF_CHECK_EQUAL(get(host->describe("peer"))->subscriptions, strings{"a:2"});
}

CAF_TEST(among many subscriptions a change reaches a modern server before the next call) {
  peer.modern = true;
  start();
  std::vector<subscription> handles;
  handles.reserve(100);
  for (int count = 0; count < 100; ++count) handles.push_back(follow("a:" + std::to_string(count)));
  CAF_CHECK_LESS(peer.count("subscriptions/listen"), 100U);
  const auto running = call("peer", "echo");
  CAF_CHECK_EQUAL(listened().size(), 100U);
  handles.pop_back();
  run();
  advance(std::chrono::milliseconds{100});
  CAF_CHECK_EQUAL(listened().size(), 99U);
  CAF_CHECK_EQUAL(get(host->describe("peer"))->subscriptions.size(), 99U);
}

CAF_TEST(a subscription outlasts a crash and a failed actor and a new entry in both eras) {
  for (const bool modern : {false, true}) {
    peer.modern = modern;
    start();
    auto handle = follow("a:1");
    const auto is_renewed_after = [&](const std::function<void()>& upset) {
      peer.received.clear();
      upset();
      advance(5s);
      return (modern ? listened() == json{"a:1"} : peer.count("resources/subscribe") == 1) &&
             hear("a:1") == strings{"a:1"};
    };
    CAF_CHECK(is_renewed_after([&] { peer.crash(); }));
    CAF_CHECK(is_renewed_after([&] { break_server_actor("peer"); }));
    entry("peer").args.emplace_back("--changed");
    CAF_CHECK(is_renewed_after([&] { host->apply(setup); }));
    handle.reset();
    run();
    CAF_CHECK(modern ? listened().is_null() : peer.count("resources/unsubscribe") == 1);
    stop();
  }
}

CAF_TEST(a subscription starts its server but does not undo a disconnect) {
  options.autostart = false;
  start();
  const auto handle = follow("a:1");
  CAF_CHECK_EQUAL(status("peer"), "connected");
  get(host->disconnect("peer")).value();
  CAF_CHECK_EQUAL(status("peer"), "idle");
  get(host->connect("peer")).value();
  CAF_CHECK_EQUAL(hear("a:1"), strings{"a:1"});
}

CAF_TEST(a subscriber is told once why it will hear nothing and recovers when that changes) {
  add("plain");
  start();
  const auto plain = follow("a:1", "plain");
  const auto again = follow("a:1", "plain");
  const auto early = follow("a:1", "late");
  get(host->reconnect("plain")).value();
  CAF_CHECK_EQUAL(std::exchange(heard, {}), (strings{"usage", "usage", "unknown_server"}));
  auto& late = add("late");
  late.capabilities = peer.capabilities;
  get(host->apply(setup)).value();
  CAF_CHECK_EQUAL(late.count("resources/subscribe"), 1U);
  get(host->remove("late")).value();
  CAF_CHECK_EQUAL(heard, strings{"server_removed"});
}

CAF_TEST(a refusal by the server reaches the subscriber in both eras) {
  for (const bool modern : {false, true}) {
    peer.modern = modern;
    start();
    const std::string method = modern ? "subscriptions/listen" : "resources/subscribe";
    peer.held = {method};
    const auto handle = follow("a:secret");
    peer.fail(peer.last(method), -32002);
    run();
    CAF_CHECK_EQUAL(std::exchange(heard, {}), strings{"server_error"});
    stop();
  }
}

CAF_TEST(many subscriptions that are made together share one listen) {
  peer.modern = true;
  start();
  std::vector<subscription> handles(500);
  for (std::size_t number = 0; number < handles.size(); ++number)
    handles[number] = host->subscribe("peer", "a:" + std::to_string(number), [](const auto&) {});
  CAF_CHECK_EQUAL(listened().size(), handles.size());
  CAF_CHECK_EQUAL(peer.count("subscriptions/listen"), 2U);
}

CAF_TEST_FIXTURE_SCOPE_END()
