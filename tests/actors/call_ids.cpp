// A host's own id and `_meta` for a call, and approvals that change its arguments.

#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct identified_calls : stage {
  fake_server& peer = add("peer");
  strings seen;
  std::vector<responder<json_text>> unanswered;

  identified_calls() {
    options.on_elicit = [this](const question& asked, const responder<json_text>& answer) {
      seen.push_back(asked.call_id);
      unanswered.push_back(answer);
    };
  }

  json sent() { return peer.last("tools/call")["params"]; }

  /// Notes what it is asked about, and agrees after `change`.
  scope_options hook(const std::string& name, const std::optional<json>& change = {}) {
    return {.approve = [=, this](const approval_request& asked, const responder<bool>& answer) {
      seen.push_back(name + ' ' + asked.call_id + ' ' + std::string{asked.arguments.text()});
      if (change) asked.change_arguments(*change);
      answer(true);
    }};
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(call_id_tests, identified_calls)

CAF_TEST(the id and the meta reach the server and the id reaches progress) {
  start();
  call("peer", "write",
       {.on_progress = [&](const progress& report) { seen.push_back(report.call_id); },
        .id = "toolu_\"1",
        .meta = json_text::from({{"traceparent", "00-1"}, {"troupe/callId", "other"}})});
  auto meta = sent()["_meta"];
  peer.notify("notifications/progress",
              {{"progressToken", meta["progressToken"]}, {"progress", 1}});
  run();
  CAF_CHECK_EQUAL(seen, strings{"toolu_\"1"});
  meta.erase("progressToken");
  CAF_CHECK(meta.dump() == R"({"traceparent":"00-1","troupe/callId":"toolu_\"1"})");
}

CAF_TEST(a bad id or meta is refused before anything is sent) {
  start();
  for (const auto* meta :
       {"[]", R"({"progressToken":1})", R"({"io.modelcontextprotocol/protocolVersion":"1"})"})
    CAF_CHECK_EQUAL(state(call("peer", "write", {.meta = json_text::parse(meta).value()})),
                    "usage not_sent");
  CAF_CHECK_EQUAL(state(call("peer", "write", {.id = std::string(257, 'x')})), "usage not_sent");
  CAF_CHECK_EQUAL(peer.count("tools/call"), 0u);
}

CAF_TEST(a modern question names its call among several) {
  peer.modern = true;
  start();
  call("peer", "write", {.id = "first"});
  const auto first = peer.last("tools/call");
  call("peer", "write", {.id = "second"});
  peer.reply(first, json::parse(R"({"resultType":"input_required","inputRequests":
                                    {"q":{"method":"elicitation/create","params":{}}}})"));
  run();
  CAF_CHECK_EQUAL(seen, strings{"first"});
  unanswered.at(0)(json_text::from({{"action", "accept"}}));
  run();
  CAF_CHECK(sent().contains("inputResponses"));
  CAF_CHECK(sent()["_meta"]["troupe/callId"] == "first");
}

CAF_TEST(a legacy question names its call only if no other is running) {
  start();
  for (const auto* id : {"first", "second"}) {
    call("peer", "write", {.id = id});
    peer.send({{"jsonrpc", "2.0"},
               {"id", id},
               {"method", "elicitation/create"},
               {"params", json::object()}});
    run();
  }
  CAF_CHECK_EQUAL(seen, (strings{"first", ""}));
}

CAF_TEST(a read with its own meta is not answered from the cache) {
  peer.modern = true;
  peer.capabilities["resources"] = json::object();
  peer.on["resources/read"] = [&](const json& request) {
    peer.reply(request, {{"contents", json::array()}, {"ttlMs", 60000}});
  };
  start();
  for (const auto* tenant : {"a", "b"})
    CAF_CHECK(get(host->read("peer", "x://y", {.meta = json_text::from({{"tenant", tenant}})})));
  for (int times = 0; times < 2; ++times) CAF_CHECK(get(host->read("peer", "x://y")));
  CAF_CHECK_EQUAL(peer.count("resources/read"), 3u);
}

CAF_TEST(an outer hook is asked again about what an inner hook has changed) {
  start();
  const auto outer = host->main_scope().child(hook("outer"));
  const auto inner = outer.child(hook("inner", json{{"n", 2}}));
  CAF_CHECK_EQUAL(state(inner.call("mcp__peer__write", {{"n", 1}}, {.id = "t1"})), "pending");
  CAF_CHECK_EQUAL(seen,
                  (strings{R"(outer t1 {"n":1})", R"(inner t1 {"n":1})", R"(outer t1 {"n":2})"}));
  CAF_CHECK(sent()["arguments"].dump() == R"({"n":2})");
}

CAF_TEST(a call is refused if two hooks want different arguments) {
  start();
  const auto outer = host->main_scope().child(hook("outer", json{{"n", 3}}));
  const auto inner = outer.child(hook("inner", json{{"n", 2}}));
  CAF_CHECK_EQUAL(state(inner.call("mcp__peer__write", {{"n", 1}})), "denied not_sent");
  CAF_CHECK_EQUAL(seen, (strings{R"(outer  {"n":1})", R"(inner  {"n":3})", R"(outer  {"n":2})"}));
  CAF_CHECK_EQUAL(peer.count("tools/call"), 0u);
}

CAF_TEST(a hook that is asked again about another server gets the arguments of the caller) {
  start();
  std::vector<responder<bool>> open;
  const auto agent = host->main_scope().child(
      {.approve = [&](const approval_request& asked, const responder<bool>& answer) {
        asked.change_arguments({{"path", "own/" + asked.arguments.value().value("path", "")}});
        open.push_back(answer);
      }});
  CAF_CHECK_EQUAL(state(agent.call("mcp__peer__write", {{"path", "a"}})), "pending");
  entry("peer").args = {"changed"};
  CAF_CHECK(get(host->apply(setup)));
  for (const std::size_t index : {0, 1}) {
    open.at(index)(true);
    run();
  }
  CAF_CHECK(sent()["arguments"].dump() == R"({"path":"own/a"})");
}

CAF_TEST(changed arguments that are no object refuse the call) {
  start();
  const auto agent = host->main_scope().child(hook("hook", json::array()));
  CAF_CHECK_EQUAL(state(agent.call("mcp__peer__write", {{"n", 1}})), "denied not_sent");
  CAF_CHECK_EQUAL(peer.count("tools/call"), 0u);
}

CAF_TEST_FIXTURE_SCOPE_END()
