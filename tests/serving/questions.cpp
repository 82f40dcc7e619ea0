#include "tests/serving/session_fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

const std::string all = "{'elicitation':{'form':{},'url':{}},'sampling':{},'roots':{}}";
const std::string subject = "'name':'t','arguments':{'a':1,'b':[2]}";

struct questions_fixture : session_fixture {
  void ask(const std::string& method = "roots/list", const std::string& params = "{}",
           std::size_t number = 1) {
    session.ask(call(number), method, protocol::json_view{q(params)});
  }

  void call_as_legacy() {
    send(initialize("2025-11-25", all) + legacy_request("1", "tools/call"));
    happened();
  }

  /// Leaves the call waiting for its first question's answer.
  void park(std::size_t number = 1) {
    send(modern_request(std::to_string(number), "tools/call", subject, all));
    happened();
    ask("roots/list", "{}", number);
  }

  std::string retry(const std::string& state, const std::string& answers,
                    const std::string& about = subject, const std::string& capabilities = all) {
    said();
    return send(modern_request(
        "99", "tools/call", about + ",'requestState':'" + state + "','inputResponses':" + answers,
        capabilities, ",'progressToken':5"));
  }
};

}  // namespace

CAF_TEST(only what the client declared is asked) {
  struct row {
    std::string capabilities, method, params, missing;
  };
  for (const auto& [capabilities, method, params, missing] : std::vector<row>{
           {"{}", "roots/list", "{}", "{'roots':{}}"},
           {"{'roots':{}}", "roots/list", "{}", ""},
           {"{'roots':{}}", "sampling/createMessage", "{}", "{'sampling':{}}"},
           {"{'sampling':{}}", "sampling/createMessage", "{}", ""},
           {"{'sampling':{}}", "sampling/createMessage", "{'tools':[]}",
            "{'sampling':{'tools':{}}}"},
           {"{}", "elicitation/create", "{}", "{'elicitation':{'form':{}}}"},
           {"{'elicitation':{}}", "elicitation/create", "{}", ""},
           {"{'elicitation':{}}", "elicitation/create", "{'mode':'url'}",
            "{'elicitation':{'url':{}}}"},
           {"{'elicitation':{'url':{}}}", "elicitation/create", "{}",
            "{'elicitation':{'form':{}}}"},
       })
    for (const bool modern : {false, true}) {
      questions_fixture client;
      client.send(modern
                      ? modern_request("1", "tools/call", "", capabilities)
                      : initialize("2025-11-25", capabilities) + legacy_request("1", "tools/call"));
      client.ask(method, params);
      if (missing.empty()) {
        CHECK_CONTAINS(client.said(), method);
        continue;
      }
      CAF_CHECK_EQUAL(client.said(), "");
      CHECK_CONTAINS(client.happened(), "settle 1 denied");
      if (modern) CHECK_JSON(client.last_failure.rpc.text(), "'requiredCapabilities':" + missing);
    }
}

CAF_TEST_FIXTURE_SCOPE(questions_tests, questions_fixture)

CAF_TEST(a legacy client gets a request and its answer or error settles it once) {
  call_as_legacy();
  ask();
  CAF_CHECK_EQUAL(said(), q("{'jsonrpc':'2.0','id':1,'method':'roots/list','params':{}}"));
  ask("elicitation/create", "{'mode':'url'}");
  CHECK_JSON(said(), "{'mode':'url','elicitationId':'secret1'}");
  send(q("{'jsonrpc':'2.0','id':2,'error':{'code':-1,'message':'no'}}"));
  send(client_answer("1", "{'roots':[]}") + client_answer("1", "{}"));
  CAF_CHECK_EQUAL(happened(), q("settle 2 server_error;settle 1 {'roots':[]};"));
  CAF_CHECK_EQUAL(last_failure.message, "the client refused: no");
}

CAF_TEST(an answer that cannot be read fails its question) {
  call_as_legacy();
  ask();
  send(client_answer("1", "{'roots':[}"));
  CAF_CHECK_EQUAL(happened(), "settle 1 server_error;");
}

CAF_TEST(cancelling a call withdraws its question from a legacy client) {
  call_as_legacy();
  ask();
  CHECK_JSON(send(cancellation("1")), "'notifications/cancelled','params':{'requestId':1,");
  ask();
  CAF_CHECK_EQUAL(happened(), "cancel 1;settle 1 cancelled;settle 2 cancelled;");
}

CAF_TEST(end of input fails questions but lets the call answer) {
  call_as_legacy();
  ask();
  session.end_input();
  ask();
  CAF_CHECK_EQUAL(happened(), "settle 1 cancelled;settle 2 cancelled;");
  session.complete(call(1), "{}");
  CHECK_JSON(said(), "'id':1,'result'");
}

CAF_TEST(a modern retry resumes the waiting call under its new id and token) {
  park();
  CHECK_JSON(said(),
             "'id':1,'result':{'resultType':'input_required','inputRequests':"
             "{'q1':{'method':'roots/list','params':{}}},'requestState':'secret1'");
  CAF_CHECK_EQUAL(
      retry("secret1", "{'q1':{'roots':[]},'extra':{}}", "'arguments':{'b':[2],'a':1},'name':'t'"),
      "");
  CAF_CHECK_EQUAL(happened(), q("settle 1 {'roots':[]};"));
  session.report(call(1), {1});
  CHECK_JSON(said(), "'progressToken':5");
  session.complete(call(1), "{}");
  CHECK_JSON(said(), "'id':99,'result':{'resultType':'complete'");
  CHECK_JSON(retry("secret1", "{}"), "-32602");
}

CAF_TEST(missing and later questions are asked in the next round under a new state) {
  park();
  ask("sampling/createMessage");
  CHECK_JSON(retry("secret1", "{}"), "'q1':{'method':'roots/list','params':{}},'q2':{");
  CHECK_JSON(retry("secret1", "{'q1':{}}"), "-32602");
  CHECK_JSON(retry("secret2", "{'q1':{}}"), "'inputRequests':{'q2':{");
  CAF_CHECK_EQUAL(retry("secret3", "{}", subject, "{}"), "");
  CAF_CHECK_EQUAL(happened(), "settle 1 {};settle 2 denied;");
}

CAF_TEST(a state fits only the request that it was given for) {
  park();
  CHECK_JSON(retry("secret1x", "{'q1':{}}"), "-32602");
  for (const auto* other : {"'name':'u','arguments':{'a':1,'b':[2]}", "'name':'t'",
                            "'name':'t','arguments':{'a':1,'b':[2,3]}"})
    CHECK_CONTAINS(retry("secret1", "{'q1':{}}", other), "a different request");
  send(client_answer("1", "{}"));
  CAF_CHECK_EQUAL(happened(), "");
  CAF_CHECK_EQUAL(retry("secret1", "{'q1':{}}"), "");
}

CAF_TEST(a result that comes between rounds waits for the retry) {
  park();
  said();
  session.complete(call(1), q("{'x':1}"));
  CAF_CHECK_EQUAL(said(), "");
  CHECK_JSON(retry("secret1", "{}"), "'id':99,'result':{'x':1,");
}

CAF_TEST(a call that is never resumed is cancelled when its time is up) {
  const protocol::time_point start{std::chrono::hours{5}};
  session.advance(start);
  park();
  session.advance(start + std::chrono::minutes{30} - milliseconds{1});
  CAF_CHECK_EQUAL(happened(), "");
  session.advance(start + std::chrono::minutes{30});
  CAF_CHECK_EQUAL(happened(), "cancel 1;settle 1 cancelled;");
  CHECK_JSON(retry("secret1", "{}"), "-32602");
}

CAF_TEST(too many waiting calls cost the oldest and end of input the rest) {
  for (std::size_t number = 1; number <= 3; ++number) park(number);
  CAF_CHECK_EQUAL(happened(), "cancel 1;settle 1 cancelled;");
  session.end_input();
  CAF_CHECK_EQUAL(happened(), "cancel 2;settle 2 cancelled;cancel 3;settle 3 cancelled;");
}

CAF_TEST_FIXTURE_SCOPE_END()
