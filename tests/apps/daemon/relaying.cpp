#include <algorithm>
#include <random>

#include "apps/relay/relay_session.hpp"
#include "tests/support/test.hpp"

namespace {

std::string drained(troupe::relay::byte_queue& bytes) {
  std::string all{bytes.view()};
  bytes.clear();
  return all;
}

struct relay_fixture {
  relay_fixture() { talk.on_connected(); }

  std::string at_daemon() { return drained(talk.to_daemon); }
  std::string at_client() { return drained(talk.to_client); }

  void settle_roots() {
    if (talk.take_roots_change()) talk.on_roots_taken();
  }

  void shake_hands(const std::string& capabilities = "{}") {
    talk.from_client(R"({"id":0,"method":"initialize","params":{"capabilities":)" + capabilities +
                     "}}");
    talk.from_daemon(R"({"id":0,"result":{"capabilities":{}}})");
    at_client();
    talk.from_client(R"({"method":"notifications/initialized"})");
    settle_roots();
    at_daemon();
  }

  /// Up to the answer to the handshake, if there is one.
  void replace_daemon() {
    talk.on_lost();
    talk.on_connected();
    const std::string first{talk.to_daemon.view()};
    if (first.find("\"initialize\"") == std::string::npos) return;
    at_daemon();
    accept(first.substr(0, first.size() - 1));
  }

  void accept(const std::string& request) {
    talk.from_daemon(R"({"result":{},"id":)" + std::string{troupe::relay::envelope{request}.id} +
                     '}');
  }

  troupe::relay::relay_session talk;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(relay_rules, relay_fixture)

CAF_TEST(a new daemon gets the subscriptions that stand and never a call) {
  shake_hands();
  talk.from_client(R"({"id":1,"method":"resources/subscribe","params":{"uri":"kept"}})");
  talk.from_client(R"({"id":2,"method":"resources/subscribe","params":{"uri":"dropped"}})");
  talk.from_client(R"({"id":3,"method":"resources/subscribe","params":{"uri":"refused"}})");
  talk.from_client(R"({"id":4,"method":"resources\/unsubscribe","params":{"uri":"dropped"}})");
  talk.from_client(R"({"id":5,"method":"logging/setLevel","params":{"level":"debug"}})");
  talk.from_client(R"({"params":{"id":9,"name":"\"id\":8\\"},"id":"w","method":"tools/call"})");
  for (const auto* id : {"1", "2", "4", "5"}) accept(std::string{R"({"id":)"} + id + '}');
  talk.from_daemon(R"({"id":3,"error":{}})");
  at_client();
  replace_daemon();
  const auto errors = at_client();
  CHECK_CONTAINS(errors, R"("id":"w","error")");
  CAF_CHECK_EQUAL(std::ranges::count(errors, '\n'), 1);
  CAF_CHECK_EQUAL(at_daemon(), R"({"jsonrpc":"2.0","method":"notifications/initialized"}
{"id":"troupe-relay-2","method":"resources/subscribe","params":{"uri":"kept"}}
{"id":"troupe-relay-3","method":"logging/setLevel","params":{"level":"debug"}}
)");
  talk.from_client(R"({"id":6,"method":"tools/call"})");
  accept(R"({"id":"troupe-relay-2"})");
  CAF_CHECK_EQUAL(at_daemon(), "");
  accept(R"({"id":"troupe-relay-3"})");
  CHECK_CONTAINS(at_daemon(), R"("id":6)");
  CAF_CHECK_EQUAL(at_client(), "");
}

CAF_TEST(a listen goes on under its own id and is acknowledged once) {
  const std::string listen = R"({"id":7,"method":"subscriptions/listen"})";
  const std::string acknowledged =
      R"({"method":"notifications/subscriptions/acknowledged",)"
      R"("params":{"_meta":{"io.modelcontextprotocol/subscriptionId":7}}})";
  talk.from_client(listen);
  settle_roots();
  talk.from_daemon(acknowledged);
  CAF_CHECK_EQUAL(at_client(), acknowledged + '\n');
  CAF_CHECK(!talk.has_calls());
  talk.on_draining();
  talk.from_daemon(R"({"id":7,"result":{"resultType":"complete"}})");
  replace_daemon();
  CAF_CHECK_EQUAL(at_daemon(), listen + '\n');
  talk.from_daemon(acknowledged);
  CAF_CHECK_EQUAL(at_client(), "");
  talk.from_client(R"({"method":"notifications/cancelled","params":{"requestId":7}})");
  replace_daemon();
  CAF_CHECK_EQUAL(at_daemon(), "");
}

CAF_TEST(an answer for the last daemon never reaches the next) {
  shake_hands();
  talk.from_daemon(R"({"id":1,"method":"elicitation/create"})");
  replace_daemon();
  CHECK_CONTAINS(at_client(), R"("notifications/cancelled","params":{"requestId":1})");
  at_daemon();
  talk.from_daemon(R"({"id":1,"method":"elicitation/create"})");
  CAF_CHECK_EQUAL(at_client(), R"({"id":"2/1","method":"elicitation/create"})"
                               "\n");
  talk.from_client(R"({"id":1,"result":"old"})");
  talk.from_client(R"({"id":"2/1","result":"new"})");
  CAF_CHECK_EQUAL(at_daemon(), R"({"id":1,"result":"new"})"
                               "\n");
}

CAF_TEST(while the daemon drains cancellations pass and requests wait) {
  shake_hands();
  talk.from_client(R"([{"id":1,"method":"tools/call"}, {"id":2,"method":"tools/call"}])");
  at_daemon();
  talk.on_draining();
  talk.from_client(R"({"id":3,"method":"tools/call"})");
  const std::string cancel = R"({"method":"notifications/cancelled","params":{"requestId":1}})";
  talk.from_client(cancel);
  CAF_CHECK_EQUAL(at_daemon(), cancel + '\n');
  CAF_CHECK(talk.has_calls());
  talk.from_daemon(R"([{"id":2,"result":{}}])");
  CAF_CHECK(!talk.has_calls());
  replace_daemon();
  CHECK_CONTAINS(at_daemon(), R"({"id":3,)");
}

CAF_TEST(an unanswered handshake is sent again and not failed) {
  const std::string opening = R"({"id":0,"method":"initialize","params":{}})";
  talk.from_client(opening);
  talk.on_lost();
  talk.on_connected();
  CAF_CHECK_EQUAL(at_daemon(), opening + '\n');
  CAF_CHECK_EQUAL(at_client(), "");
}

CAF_TEST(requests wait for the roots until the client has had its time) {
  shake_hands(R"({"roots":{}})");
  CHECK_CONTAINS(at_client(), "roots/list");
  talk.from_client(R"({"id":1,"method":"tools/call"})");
  talk.give_up_on_roots();
  CAF_CHECK_EQUAL(at_daemon(), "");
  settle_roots();
  CAF_CHECK_EQUAL(std::string{talk.roots()}, "[]");
  CHECK_CONTAINS(at_daemon(), "tools/call");
  talk.from_client(R"({"id":"troupe-relay-1","result":{"roots":[{"uri":"file:///a"}]}})");
  CAF_CHECK_EQUAL(std::string{talk.roots()}, R"([{"uri":"file:///a"}])");
}

CAF_TEST(a damaged request reaches the daemon as it is) {
  shake_hands();
  const std::string sound = R"({"method":"tools/call","params":{"a":[1,"\\\"",{}]},"id":"x"})";
  std::mt19937 random{20260728};
  for (int round = 0; round < 2000; ++round) {
    auto line = sound.substr(0, sound.size() - random() % 20);
    for (int cuts = 0; cuts < 3; ++cuts)
      line[22 + random() % (line.size() - 22)] = "{}[]\"\\,: "[random() % 9];
    talk.from_client(line);
    CAF_REQUIRE_EQUAL(at_daemon(), line + '\n');
  }
}

CAF_TEST(a call that is cancelled while it is held is never sent) {
  shake_hands();
  talk.on_draining();
  const auto cancel = [&](const std::string& id) {
    talk.from_client(R"({"method":"notifications/cancelled","params":{"requestId":)" + id + "}}");
  };
  talk.from_client(R"({"id":1,"method":"tools/call"})");
  cancel("1");
  CAF_CHECK(!talk.has_waiting_request());
  talk.from_client(R"([{"id":2,"method":"tools/call"}, {"id":3,"method":"tools/call"}])");
  talk.from_client(R"({"id":4,"method":"tools/call"})");
  cancel("2");
  replace_daemon();
  CAF_CHECK_EQUAL(at_daemon(), R"({"jsonrpc":"2.0","method":"notifications/initialized"}
[{"id":3,"method":"tools/call"}]
{"id":4,"method":"tools/call"}
)");
  CAF_CHECK(!talk.has_waiting_request());
}

CAF_TEST(the client is read behind a large request that is held but not behind one that is sent) {
  shake_hands(R"({"roots":{}})");
  talk.from_client(R"({"id":1,"method":"tools/call","params":")" + std::string(2 << 20, 'x') +
                   "\"}");
  CAF_CHECK(talk.has_room());
  talk.from_client(R"({"id":"troupe-relay-1","result":{"roots":[]}})");
  settle_roots();
  CAF_CHECK(!talk.has_room());
  at_daemon();
  CAF_CHECK(talk.has_room());
}

CAF_TEST_FIXTURE_SCOPE_END()
