#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct extended_server : stage {
  fake_server& peer = add("peer");

  pending<json_text> ask(const std::string& method, const std::string& params = "{}") {
    auto sent = host->request("peer", method, json_text::parse(params).value());
    run();
    return sent;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(raw_request_tests, extended_server)

CAF_TEST(a raw request gives the result or the error as the server sent it in both eras) {
  for (const bool modern : {false, true}) {
    peer.modern = modern;
    start();
    const auto sent = ask("acme/index", R"({"depth":2})");
    CAF_CHECK(peer.last("acme/index")["params"]["depth"] == 2);
    peer.reply(peer.last("acme/index"), {{"files", 7}});
    CAF_CHECK_EQUAL(std::string{get(sent)->text()}, R"({"files":7})");
    const auto refused = host->request("peer", "acme/other");
    run();
    peer.fail(peer.last("acme/other"), -32601);
    CAF_CHECK(get(refused).error().rpc.value()["code"] == -32601);
    stop();
  }
}

CAF_TEST(a raw request is not repeated after a crash whatever its name) {
  start();
  const auto sent = ask("acme/list");
  peer.crash();
  CAF_CHECK_EQUAL(state(sent), "connection_lost may_have_run");
  CAF_CHECK_EQUAL(status("peer"), "connected");
  CAF_CHECK_EQUAL(peer.count("acme/list"), 1U);
}

CAF_TEST(the state that a raw request has set up is reported as lost) {
  start();
  ask("acme/use");
  peer.reply(peer.last("acme/use"), json::object());
  peer.crash();
  run();
  CAF_CHECK_EQUAL(state_after_delay(call("peer", "write")), "state_lost not_sent");
}

CAF_TEST(a raw request cannot break the session or go around a scope) {
  start();
  const auto before = peer.received.size();
  for (const auto& method : strings{"initialize", "tools/call", "resources/subscribe",
                                    "resources/unsubscribe", "subscriptions/listen",
                                    "notifications/cancelled", "", "a\r\nb", std::string(257, 'x')})
    CAF_CHECK_EQUAL(state(ask(method)), "usage not_sent");
  CAF_CHECK_EQUAL(state(ask("acme/x", "[1]")), "usage not_sent");
  CAF_CHECK_EQUAL(state(ask("acme/x", R"({"_meta":{"progressToken":1}})")), "usage not_sent");
  CAF_CHECK_EQUAL(state(host->request("nobody", "ping")), "unknown_server not_sent");
  host->open_scope("main", {.approve = [](const auto&, const responder<bool>& ok) { ok(true); }});
  CAF_CHECK_EQUAL(state(ask("acme/x")), "denied not_sent");
  CAF_CHECK_EQUAL(peer.received.size(), before);
}

CAF_TEST_FIXTURE_SCOPE_END()
