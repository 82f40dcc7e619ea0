#include "services/daemon/runtime_access.hpp"
#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// The stage's host has no servers, as a daemon's has none. `setup` is what each client brings.
struct daemon_stage : stage {
  daemon_stage() {
    auto servers = std::exchange(setup.servers, {});
    start();
    setup.servers = std::move(servers);
  }
  ~daemon_stage() {
    while (!clients.empty()) leave(clients.begin()->first);
  }

  troupe::host& join(int client, const std::string& roots = "[]") {
    auto& joined =
        clients
            .emplace(client, services::open_tenant_host(host.value(),
                                                        {static_cast<std::uint64_t>(client),
                                                         std::to_string(client), as_json(roots)},
                                                        setup, {}))
            .first->second;
    registrations[client] = services::register_client(joined);
    run();
    return joined;
  }

  void leave(int client) {
    registrations.erase(client);
    clients.at(client).shutdown();
    run();
    clients.erase(client);
  }

  static json_text as_json(const std::string& text) {
    return text.empty() ? json_text{} : json_text::parse(text).value();
  }

  std::string status_for(int client) {
    return std::string{to_string(get(clients.at(client).describe("db"))->info.status)};
  }

  void ask_for_roots() {
    db.send({{"jsonrpc", "2.0"}, {"id", "r"}, {"method", "roots/list"}});
    run();
  }

  std::string last_answer() const {
    const auto last = std::ranges::find_if(
        db.received.rbegin(), db.received.rend(),
        [](const json& message) { return message.value("method", "") != "ping"; });
    return last->value("result", json{}).dump();
  }

  fake_server& db = add("db");
  std::map<int, troupe::host> clients;
  std::map<int, subscription> registrations;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(tenants_of_a_daemon, daemon_stage)

CAF_TEST(a server stops ten minutes after its last client leaves) {
  join(1);
  join(2);
  leave(1);
  advance(1h);
  leave(2);
  advance(9min);
  join(3);
  CAF_CHECK_EQUAL(status_for(3), "connected");
  leave(3);
  advance(10min - 1ms);
  CAF_CHECK_EQUAL(db.connections(), 1);
  advance(1ms);
  CAF_CHECK_EQUAL(db.connections(), 0);
  CAF_CHECK_EQUAL(db.launches.size(), 1U);
  advance(1s);
  CAF_CHECK(!has_timers());
}

CAF_TEST(a failed server gets one trial when a client attaches and at most one in thirty seconds) {
  db.missing = true;
  join(1);
  CAF_CHECK_EQUAL(db.launches.size(), 1U);
  join(2);
  CAF_CHECK_EQUAL(db.launches.size(), 2U);
  CAF_CHECK_EQUAL(status_for(2), "failed");
  db.missing = false;
  advance(29s);
  join(3);
  CAF_CHECK_EQUAL(db.launches.size(), 2U);
  advance(1s);
  join(4);
  CAF_CHECK_EQUAL(status_for(1), "connected");
}

CAF_TEST(a suspended server gets one trial every five minutes but only while a client is attached) {
  join(1);
  for (int crashes = 0; crashes < 6; ++crashes, run()) db.crash();
  CAF_REQUIRE_EQUAL(status_for(1), "suspended");
  db.missing = true;
  db.launches.clear();
  advance(14min);
  CAF_CHECK_EQUAL(db.launches, (std::vector<long>{300'000, 600'000}));
  registrations.clear();
  advance(1h);
  CAF_CHECK_EQUAL(db.launches.size(), 2U);
  db.missing = false;
  registrations[1] = services::register_client(clients.at(1));
  run();
  CAF_CHECK_EQUAL(status_for(1), "connected");
}

CAF_TEST(a server hears the roots of its client once they are known and no others) {
  auto& client = join(1, "");
  ask_for_roots();
  CAF_CHECK_EQUAL(last_answer(), "null");
  get(services::set_roots(client, as_json(R"([{"uri":"file:///a"}])"))).value();
  CAF_CHECK_EQUAL(last_answer(), R"({"roots":[{"uri":"file:///a"}]})");
  CAF_CHECK_EQUAL(db.launches.size(), 1U);

  get(services::set_roots(join(2, ""), as_json("[]"))).value();
  get(clients.at(2).connect("db")).value();
  CAF_CHECK_EQUAL(db.connections(), 2);
  ask_for_roots();
  CAF_CHECK_EQUAL(last_answer(), R"({"roots":[]})");
}

CAF_TEST(a global server is offered no roots) {
  entry("db").share = share_mode::global;
  join(1, R"([{"uri":"file:///a"}])");
  join(2, R"([{"uri":"file:///b"}])");
  CAF_CHECK_EQUAL(db.launches.size(), 1U);
  CAF_CHECK(!db.last("initialize")["params"]["capabilities"].contains("roots"));
  ask_for_roots();
  CAF_CHECK_EQUAL(last_answer(), R"({"roots":[]})");
}

CAF_TEST(a client that leaves with events undelivered or none at all does not stall the server) {
  const auto listener = join(1).on_notification([](const notification&) {});
  hold_callbacks = true;
  for (int sent = 0; sent < 4; ++sent, run())
    db.notify("notifications/bulk", {{"text", std::string(600'000, 'x')}});
  CAF_REQUIRE_GREATER(db.unacknowledged, 0U);
  leave(1);
  CAF_CHECK_EQUAL(db.unacknowledged, 0U);
  db.notify("notifications/bulk");
  run();
  CAF_CHECK_EQUAL(db.unacknowledged, 0U);
}

CAF_TEST(a trial that succeeds gives the server a new breaker) {
  const auto crash_times = [this](int count) {
    for (int crashes = 0; crashes < count; ++crashes, run()) db.crash();
  };
  join(1);
  crash_times(6);
  CAF_REQUIRE_EQUAL(status_for(1), "suspended");
  join(2);
  crash_times(5);
  CAF_CHECK_EQUAL(status_for(1), "connected");
}

CAF_TEST_FIXTURE_SCOPE_END()
