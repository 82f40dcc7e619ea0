// Everything besides tools, for each era of client in front of each era of server.

#include "tests/gateway/support/served.hpp"

using namespace troupe::test;

namespace {

struct era_pairings : served {
  void for_each_pairing(const std::function<void(mcp_client&, bool is_modern)>& check) {
    for (const std::string revision : {"2025-11-25", "2026-07-28"}) {
      configure(fixtures("a", ",'protocol':'" + revision + "'"));
      serve_http();
      for (const bool is_modern : {false, true}) {
        CAF_MESSAGE(revision << (is_modern ? " for a modern client" : " for a legacy client"));
        mcp_client client{port, is_modern, "/mcp", {}, "{'sampling':{}}"};
        check(client, is_modern);
      }
    }
  }
};

void check_offers(mcp_client& client) {
  CHECK_JSON(client.ask("resources/list").body, "'uri':'test://static-text'");
  CHECK_JSON(client.ask("resources/templates/list").body,
             "'uriTemplate':'test://template/{id}/data'");
  CHECK_CONTAINS(client.ask("resources/read", "'uri':'test://template/7/data'").body,
                 "Data for ID: 7");
  CHECK_JSON(client.ask("prompts/list").body, "'name':'a__test_simple_prompt'");
  CHECK_CONTAINS(client.ask("prompts/get", "'name':'a__test_simple_prompt'").body,
                 "a simple prompt");
  CHECK_JSON(client
                 .ask("completion/complete",
                      "'argument':{'name':'arg1','value':'pari'},"
                      "'ref':{'type':'ref/prompt','name':'a__test_prompt_with_arguments'}")
                 .body,
             "'values':['paris']");
  client.start("tools/call", "'name':'a__test_tool_with_logging'", "1",
               "'io.modelcontextprotocol/logLevel':'info'");
  CHECK_CONTAINS(client.wire.read_reply().body, "Tool processing data");
}

void check_sampling(mcp_client& client, bool is_modern) {
  const auto call = mcp_client::call_members("a__test_sampling", "{'prompt':'Why?'}");
  const std::string sampled =
      "{'role':'assistant','model':'m','content':{'type':'text','text':'Because.'}}";
  client.start("tools/call", call);
  if (!is_modern) {
    client.wire.read_head();
    const auto question = client.wire.next_event().value();
    CAF_CHECK_EQUAL(at(question, "method"), "sampling/createMessage");
    CAF_CHECK_EQUAL(at(question, "params/messages/0/content/text"), "Why?");
    client.post(client_answer(at(question, "id"), sampled));
    CHECK_CONTAINS(client.wire.next_event().value(), "Because.");
    return;
  }
  const auto asked = client.wire.read_reply().body;
  const auto requests = at(asked, "result/inputRequests");
  const auto key = requests.substr(2, requests.find('"', 2) - 2);
  CAF_CHECK_EQUAL(at(requests, key + "/params/messages/0/content/text"), "Why?");
  const auto retry = call + ",'requestState':'" + at(asked, "result/requestState") +
                     "','inputResponses':{'" + key + "':" + sampled + '}';
  CHECK_CONTAINS(client.ask("tools/call", retry).body, "Because.");
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(era_tests, era_pairings)

CAF_TEST(resources and templates and prompts and completion and logs and sampling cross eras) {
  for_each_pairing([](mcp_client& client, bool is_modern) {
    check_offers(client);
    check_sampling(client, is_modern);
  });
}

CAF_TEST_FIXTURE_SCOPE_END()
