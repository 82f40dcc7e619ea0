// Questions, progress, logs and subscriptions on their way between clients and servers.

#include <csignal>

#include "tests/gateway/support/served.hpp"

using namespace troupe::test;

namespace {

constexpr auto elicits = "{'elicitation':{}}";
constexpr auto ask_tool =
    "'name':'a__ask','arguments':{'params':{'message':'Sure?','requestedSchema':{}}}";

}  // namespace

CAF_TEST_FIXTURE_SCOPE(relaying_tests, served)

CAF_TEST(a question of a legacy server goes to the one client that has a call with it) {
  configure(faulty("a", ",'--extras'"));
  mcp_client bystander{serve_http(), false, "/mcp", {}, elicits};
  const auto overheard = bystander.listen();
  bystander.call("a__pid");
  mcp_client asker{port, false, "/mcp", {}, elicits};
  asker.start("tools/call", ask_tool);
  asker.wire.read_head();
  const auto question = asker.wire.next_event().value();
  CAF_CHECK_EQUAL(at(question, "params/message"), "Sure?");
  bystander.post(client_answer(at(question, "id"), "{'action':'decline'}"));
  CAF_CHECK_EQUAL(asker.post(client_answer(at(question, "id"), "{'action':'accept'}")).status, 202);
  CHECK_CONTAINS(asker.wire.next_event().value(), "accept");
  CHECK_JSON(read("a"), "'elicitation':{'form':{},'url':{}},'sampling':{}");
  program->signal(SIGTERM);
  while (const auto event = overheard->next_event()) CAF_CHECK(lacks(*event, "elicitation"));
}

CAF_TEST(a question that could be for either of two clients is refused) {
  configure(faulty("a", ",'--extras'"));
  mcp_client other{serve_http(), false, "/mcp", {}, elicits};
  other.start("tools/call", "'name':'a__hang'");
  CAF_REQUIRE(wait_for("a", "'hang'"));
  mcp_client asker{port, false, "/mcp", {}, elicits};
  CHECK_CONTAINS(asker.ask("tools/call", ask_tool).body, "cannot tell which client");

  other.post(cancellation("1"));
  CAF_CHECK_EQUAL(other.wire.read_reply().body, "");
  CAF_REQUIRE(wait_for("a", "'ping'"));
  asker.start("tools/call", ask_tool);
  asker.wire.read_head();
  CHECK_CONTAINS(asker.wire.next_event().value(), "elicitation/create");
}

CAF_TEST(questions of a remote legacy server are told apart by the responses that carry them) {
  process remote{{.argv = {TROUPE_BIN_DIR "/conformance-server", "0"}}};
  const auto said = remote.wait_for_error("/mcp\n");
  const auto url = said.substr(said.find("http://"), said.size() - said.find("http://") - 1);
  configure("'a':{'url':'" + url + "','protocol':'legacy'}");
  mcp_client first{serve_http(), false, "/mcp/a", {}, elicits};
  mcp_client second{port, false, "/mcp/a", {}, elicits};
  for (const auto& [client, message] : {std::pair{&first, "one"}, std::pair{&second, "two"}}) {
    client->start(
        "tools/call",
        mcp_client::call_members("test_elicitation", std::string{"{'message':'"} + message + "'}"));
    client->wire.read_head();
    CAF_CHECK_EQUAL(at(client->wire.next_event().value(), "params/message"), message);
  }
}

CAF_TEST(a question outlasts another call of the same client) {
  configure(faulty("a", ",'--extras','--gate','" + (path() / "gate").string() + "'",
                   ",'protocol':'legacy'"));
  serve_stdio();
  tell(initialize("2025-11-25", elicits));
  tell(legacy_request("1", "tools/call", ask_tool));
  tell(legacy_request("2", "tools/call", "'name':'a__hang'"));
  ask("ping");
  write("gate", "");
  auto question = hear("elicitation/create");
  tell(cancellation("2"));
  tell(legacy_request("3", "tools/call", "'name':'a__pid'"));
  for (std::string line; lacks(line = hear("jsonrpc"), "'id':3,'result'");)
    if (!lacks(line, "elicitation/create")) question = line;
  tell(client_answer(at(question, "id"), "{'action':'accept'}"));
  CHECK_CONTAINS(hear("'id':1,'result'"), "accept");
}

CAF_TEST(a modern client resumes the call of a legacy server only with its own token) {
  configure(faulty("a", ",'--extras'"));
  write("tokens", "one\ntwo\n");
  mcp_client asker{serve_http({"--token-file", "tokens"}), true, "/mcp",
                   "Authorization: Bearer one\r\n", elicits};
  const auto asked = asker.ask("tools/call", ask_tool).body;
  CAF_CHECK_EQUAL(at(asked, "result/inputRequests/q1/params/message"), "Sure?");
  const auto retry = ask_tool + (",'requestState':'" + at(asked, "result/requestState")) +
                     "','inputResponses':{'q1':{'action':'accept'}}";
  mcp_client other{port, true, "/mcp", "Authorization: Bearer two\r\n", elicits};
  CHECK_CONTAINS(other.ask("tools/call", retry).body, "unknown, used or expired");
  CHECK_CONTAINS(asker.ask("tools/call", retry).body, "accept");
  CHECK_CONTAINS(asker.ask("tools/call", retry).body, "unknown, used or expired");
  CAF_CHECK_EQUAL(read("a").find("tools/call"), read("a").rfind("tools/call"));
}

CAF_TEST(a modern server is told the capabilities and log level of the client that asks) {
  configure(faulty("a", ",'--era','modern'"));
  mcp_client modern{serve_http(), true, "/mcp", {}, "{'sampling':{'tools':{}}}"};
  modern.start("tools/call", "'name':'a__pid'", "1", "'io.modelcontextprotocol/logLevel':'error'");
  modern.wire.read_reply();
  CHECK_JSON(read("a"), "clientCapabilities':{'sampling':{'tools':{}}}");
  CHECK_JSON(read("a"), "logLevel':'error'");
  mcp_client(port, false, "/mcp", {}, "{'roots':{'listChanged':true},'tasks':{}}").call("a__pid");
  CHECK_JSON(read("a"), "clientCapabilities':{'roots':{'listChanged':true},'extensions':{}}");
}

CAF_TEST(a legacy client is asked for the roots that a modern server wants) {
  configure(fixtures("a"));
  serve_stdio();
  tell(initialize("2025-11-25", "{'roots':{}}"));
  tell(legacy_request("'c'", "tools/call", "'name':'a__test_input_required_result_list_roots'"));
  tell(client_answer(at(hear("roots/list"), "id"), "{'roots':[{'uri':'file:///mine'}]}"));
  CHECK_CONTAINS(hear("'id':'c'"), "file:///mine");
}

CAF_TEST(a demand to visit a URL becomes an input request for a modern client) {
  configure(faulty("a"));
  mcp_client client{serve_http(), true, "/mcp", {}, "{'elicitation':{'url':{}}}"};
  const std::string call =
      R"('name':'a__raw_reply','arguments':{'text':'{\'jsonrpc\':\'2.0\',\'id\':$ID,\'error\':{\'code\':-32042,)"
      R"(\'message\':\'m\',\'data\':{\'elicitations\':[{\'mode\':\'url\',\'elicitationId\':\'e\',\'url\':\'https://a.example\'}]}}}'})";
  const auto retry = [&](const std::string& asked, const std::string& key,
                         const std::string& action) {
    return client
        .ask("tools/call", call + ",'requestState':'" + at(asked, "result/requestState") +
                               "','inputResponses':{'" + key + "':{'action':'" + action + "'}}")
        .body;
  };
  const auto first = client.ask("tools/call", call).body;
  CAF_CHECK_EQUAL(at(first, "result/inputRequests/q1/params"),
                  q("{'mode':'url','url':'https://a.example'}"));
  const auto second = retry(first, "q1", "accept");
  CAF_CHECK(wait_for("a", "tools/call", 2));
  CHECK_CONTAINS(retry(second, "q2", "decline"), "did not agree");
}

CAF_TEST(logs go with their call at the level that the client wants and only if it is clear whose
             they are) {
  configure(faulty("a"));
  mcp_client client{serve_http(), false};
  CHECK_CONTAINS(client.call("a__flood", "{'count':2}").body, "notifications/message");
  CAF_CHECK(
      lacks(mcp_client(port, true).call("a__flood", "{'count':2}").body, "notifications/message"));
  mcp_client strict{port, false};
  strict.ask("logging/setLevel", "'level':'error'");
  CAF_CHECK(lacks(strict.call("a__flood", "{'count':2}").body, "notifications/message"));
  strict.start("tools/call", "'name':'a__hang'");
  CAF_REQUIRE(wait_for("a", "'hang'"));
  CAF_CHECK(lacks(client.call("a__flood", "{'count':2}").body, "notifications/message"));
}

CAF_TEST(each client hears of the resources that it subscribed to for as long as it wants) {
  for (const std::string era : {"legacy", "auto"}) {
    configure(fixtures("a", ",'protocol':'" + era + "'"));
    mcp_client legacy{serve_http(), false};
    legacy.ask("resources/list");
    legacy.ask("resources/subscribe", "'uri':'test://watched-resource'");
    const auto events = legacy.listen();
    mcp_client modern{port, true};
    modern.start("subscriptions/listen",
                 "'notifications':{'resourceSubscriptions':['test://watched-resource']}");
    modern.wire.read_head();
    CHECK_CONTAINS(modern.wire.next_event().value(), "acknowledged");

    legacy.call("a__test_trigger_resource_update");
    CHECK_JSON(modern.wire.next_event().value(), "subscriptionId':1");
    while (lacks(events->next_event().value(), "resources/updated")) {
    }
    legacy.ask("resources/unsubscribe", "'uri':'test://watched-resource'");
    legacy.call("a__test_trigger_resource_update");
    CHECK_CONTAINS(modern.wire.next_event().value(), "test://watched-resource");
    program->signal(SIGTERM);
    while (const auto event = events->next_event()) CAF_CHECK(lacks(*event, "resources/updated"));
  }
}

CAF_TEST(a crash fails one call and the client hears that the server lost its state) {
  configure(faulty("a"));
  serve_stdio();
  tell(initialize());
  const auto failed = ask("tools/call", "'name':'a__crash'");
  CHECK_JSON(failed, "'data':{'code':'connection_lost','delivery':'may_have_run'}");
  CHECK_CONTAINS(failed, "the call may have run");
  CHECK_CONTAINS(hear("notifications/message"), "was restarted and has lost its state");
  CHECK_JSON(ask("tools/call", "'name':'a__rpc_error','arguments':{'code':-7,'message':'no'}"),
             "'error':{'code':-7,'message':'no'}");
}

CAF_TEST(a tool timeout that is configured applies to relayed calls) {
  configure(faulty("a", {}, ",'toolTimeoutMs':50") + ',' + faulty("b"), {}, ",'toolTimeoutMs':60");
  mcp_client client{serve_http(), true};
  CHECK_CONTAINS(client.call("a__hang").body, "timed out after 50 ms");
  CHECK_CONTAINS(client.call("b__hang").body, "timed out after 60 ms");
}

CAF_TEST(end of input lets calls finish and then cancels those that do not ) {
  configure(faulty("a"), ",'drainTimeoutMs':1000");
  serve_stdio();
  tell(initialize());
  ask("tools/list");
  tell(legacy_request("1", "tools/call", "'name':'a__hang'"));
  tell(legacy_request("2", "tools/call", "'name':'a__echo','arguments':{'text':'last'}"));
  program->close_input();
  const auto ended = program->wait();
  CAF_CHECK_EQUAL(ended.status, 0);
  CHECK_JSON(ended.out, "'text':'last'");
  CHECK_JSON(ended.out, "'id':1,'error'");
}

CAF_TEST_FIXTURE_SCOPE_END()
