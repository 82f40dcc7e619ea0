#include <set>
#include <thread>

#include <nlohmann/json.hpp>

#include "tests/serving/local_client.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// The tool `later` hands its requests to the test.
struct handlers_fixture {
  handlers_fixture() {
    server.add_tool({.name = "later"}, [this](request call) { calls.put(std::move(call)); });
  }

  request start(const local_client& client, const std::string& id = "7") {
    client.send(modern_request(id, "tools/call", "'name':'later'", "{'roots':{}}",
                               ",'progressToken':1,'io.modelcontextprotocol/logLevel':'info'"));
    return calls.take();
  }

  channel<request> calls;
  local_server server{{"demo"}};
};

/// Answers the `input_required` result of a call to `tool`.
std::string retry(const std::string& tool, const std::string& asked, const std::string& answer) {
  const auto result = json::parse(asked).at("result");
  return modern_request("2", "tools/call",
                        "'name':'" + tool + "','requestState':" + result.at("requestState").dump() +
                            ",'inputResponses':{'" + result.at("inputRequests").begin().key() +
                            "':" + answer + '}',
                        "{'elicitation':{},'sampling':{}}");
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(handlers_tests, handlers_fixture)

CAF_TEST(a handle reports and logs and answers once from any thread) {
  local_client client{server};
  const auto call = start(client);
  call.report({1, 2});
  call.log(severity::debug, "hidden");
  call.log(severity::warning, "careful");
  call.answer("first");
  call.answer("second");
  call.report({2, 2});
  CHECK_JSON(client.next(), "'progress':1,'total':2");
  CHECK_JSON(client.next(), "{'level':'warning','data':'careful'}");
  CHECK_CONTAINS(client.next(), "first");
  CHECK_CONTAINS(client.ask("tools/list"), "later");
}

CAF_TEST(a handler that throws or drops its handle gives an error) {
  server.add_tool({.name = "throws"}, [](const request&) { throw std::runtime_error("broken"); })
      .add_tool({.name = "throws_int"}, [](const request&) { throw 1; })
      .add_prompt({.name = "drops"}, [](const request&) {});
  local_client client{server};
  CHECK_JSON(client.call("throws"), "'text':'broken'}],'isError':true");
  CHECK_JSON(client.call("throws_int"), "'isError':true");
  CHECK_JSON(client.ask("prompts/get", "'name':'drops'"), "-32603,'message':'the handler dropped");
  start(client);
  CHECK_JSON(client.next(), "without an answer'}],'isError':true");
}

CAF_TEST(a handler that blocks is not on the callers thread and holds up no other request) {
  channel<std::thread::id> entered;
  channel<std::string> release;
  server.add_tool({.name = "slow"}, [&](const request&) {
    entered.put(std::this_thread::get_id());
    return release.take();
  });
  local_client client{server};
  client.send(modern_request("7", "tools/call", "'name':'slow'"));
  CAF_CHECK(entered.take() != std::this_thread::get_id());
  CHECK_JSON(client.ask("tools/list"), "'id':1,'result'");
  release.put("at last");
  CHECK_CONTAINS(client.next(), "at last");
}

CAF_TEST(cancellation is seen by polling and by callbacks and nothing is answered) {
  channel<bool> called;
  local_client client{server};
  const auto call = start(client);
  call.on_cancel([&] { called.put(transports::on_runtime_thread()); });
  CAF_CHECK(!call.cancelled());
  client.send(cancellation("7"));
  CAF_CHECK(called.take());
  CAF_CHECK(call.cancelled());
  call.on_cancel([&] { called.put(true); });
  CAF_CHECK(called.take());
  call.answer("too late");
  CHECK_JSON(client.ask("tools/list"), "'id':1,'result'");
}

CAF_TEST(cancellation reaches a handler that holds the last thread) {
  channel<std::string> steps;
  server.add_tool({.name = "waits"}, [&](const request& call) {
    const auto cancelled = std::make_shared<channel<std::string>>();
    call.on_cancel([cancelled] { cancelled->put("released"); });
    steps.put("waiting");
    steps.put(cancelled->take());
  });
  const local_client client{server, 1};
  client.send(modern_request("1", "tools/call", "'name':'waits'"));
  CAF_CHECK_EQUAL(steps.take(), "waiting");
  client.send(cancellation("1"));
  CAF_CHECK_EQUAL(steps.take(), "released");
}

CAF_TEST(a call that is cancelled before its turn never runs) {
  channel<std::string> release;
  std::atomic<bool> ran = false;
  server.add_tool({.name = "slow"}, [&](const request&) { return release.take(); })
      .add_tool({.name = "write"}, [&](const request&) { ran = true; });
  {
    const local_client client{server, 1};
    client.send(modern_request("1", "tools/call", "'name':'slow'"));
    client.send(modern_request("2", "tools/call", "'name':'write'"));
    client.send(cancellation("2"));
    release.put("");
  }
  CAF_CHECK(!ran);
}

CAF_TEST(destroying the connection cancels and handles outlive it safely) {
  channel<bool> called;
  auto client = std::make_unique<local_client>(server);
  const auto call = start(*client);
  call.on_cancel([&called, call] { called.put(call.cancelled()); });
  client.reset();
  CAF_CHECK(called.take());
  call.report({1});
  call.answer("nobody listens");
  CAF_CHECK(call.roots().get().error().code == errc::cancelled);
}

CAF_TEST(a handler can wait for input from either era even on the only thread) {
  server.add_tool({.name = "ask"}, [](const request& call) {
    return call.elicit({{"message", "Name?"}}).get()->value()["content"]["name"];
  });
  const std::string accepted = "{'action':'accept','content':{'name':'Ada'}}";
  local_client client{server, 1};
  client.exchange(initialize("2025-11-25", "{'elicitation':{}}"));
  CHECK_JSON(client.exchange(legacy_request("7", "tools/call", "'name':'ask'")),
             "'id':1,'method':'elicitation/create','params':{'message':'Name?'}");
  CHECK_JSON(client.exchange(client_answer("1", accepted)),
             "'id':7,'result':{'content':[{'type':'text','text':'Ada'");

  std::set<std::string> states;
  for (int round = 0; round < 2; ++round) {
    const auto asked =
        client.exchange(modern_request("1", "tools/call", "'name':'ask'", "{'elicitation':{}}"));
    states.insert(json::parse(asked)["result"]["requestState"].get<std::string>());
    CHECK_JSON(client.exchange(retry("ask", asked, accepted)),
               "'id':2,'result':{'content':[{'type':'text','text':'Ada'");
  }
  CAF_CHECK_EQUAL(states.size(), 2U);
}

CAF_TEST(a continuation can answer and fails the call if it throws) {
  server.add_tool({.name = "ask"}, [](const request& call) {
    call.sample({{"maxTokens", 1}}).then([call](const result<json_text>& sampled) {
      call.answer(sampled->value().at("model"));
    });
  });
  local_client client{server};
  const auto ask = modern_request("1", "tools/call", "'name':'ask'", "{'sampling':{}}");
  CHECK_JSON(client.exchange(retry("ask", client.exchange(ask), "{'model':'m'}")), "'text':'m'");
  CHECK_CONTAINS(client.exchange(retry("ask", client.exchange(ask), "{}")), "'model' not found");
}

CAF_TEST(a missing capability that the handler does not deal with is named to the client) {
  server.add_tool({.name = "ask"}, [](const request& call) { return call.roots().get().value(); });
  local_client client{server};
  const auto refused = client.call("ask");
  CHECK_JSON(refused, "'code':-32021");
  CHECK_JSON(refused, "'data':{'requiredCapabilities':{'roots':{}}}");
  client.exchange(initialize());
  CHECK_JSON(client.exchange(legacy_request("1", "tools/call", "'name':'ask'")), "'isError':true");
}

CAF_TEST(a question can be given up) {
  local_client client{server};
  const auto call = start(client);
  const auto roots = call.roots();
  CAF_CHECK(!roots.wait_for(milliseconds{0}));
  roots.cancel();
  CAF_CHECK(roots.get().error().code == errc::cancelled);
}

CAF_TEST(a client that is behind loses logs but no answer) {
  local_client client{server, 4, {.queued_bytes = 1'000}};
  const auto first = start(client, "1");
  const auto second = start(client, "2");
  first.answer(std::string(std::size_t{5} << 20, 'x'));
  CHECK_JSON(client.next().substr(0, 30), "'id':1");
  for (int i = 0; i < 100; ++i) second.log(severity::info, "filler");
  second.answer("kept");
  client.link->acknowledge(client.unacknowledged);
  int logs = 0;
  while (client.next().find("kept") == std::string::npos) ++logs;
  CAF_CHECK_GREATER(logs, 0);
  CAF_CHECK_LESS(logs, 10);
}

CAF_TEST(a client that never acknowledges is dropped at the bound) {
  local_client client{server, 4, {.queued_bytes = 1'000}};
  const auto waiting = start(client, "1");
  start(client, "2").answer(std::string(std::size_t{5} << 20, 'x'));
  for (int i = 0; i < 100; ++i) client.send(legacy_request("3", "ping"));
  CHECK_CONTAINS(client.ends.take(), "more than 1000 bytes of its messages were left unread");
  CAF_CHECK(waiting.cancelled());
}

CAF_TEST_FIXTURE_SCOPE_END()
