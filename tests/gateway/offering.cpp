// What a client is offered, and where its requests go.

#include "tests/gateway/support/served.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(offering_tests, served)

CAF_TEST(all servers are merged under prefixed names) {
  configure(faulty("a", ",'--extras','--instructions','Be brief'") + ',' + fixtures("b"), {},
            ",'startupWindowMs':0");
  serve_stdio();
  tell(initialize());
  CAF_CHECK_EQUAL(at(hear("'id':0"), "result/instructions"), "## a\n\nBe brief");
  const auto tools = ask("tools/list");
  CHECK_JSON(tools, "{'name':'a__echo','description':'The echo tool.'");
  CHECK_JSON(tools, "'name':'b__test_simple_text'");
  CAF_CHECK(lacks(tools, "search_tools"));
  CHECK_JSON(ask("prompts/list"), "'name':'a__greet'");
  CHECK_JSON(ask("prompts/get", "'name':'b__test_simple_prompt'"), "a simple prompt");
  CHECK_JSON(ask("resources/read", "'uri':'note://unlisted'"), "This is note://unlisted");
  CHECK_JSON(ask("resources/read", "'uri':'test://template/7/data'"), "Data for ID: 7");
  const std::string typed =
      "'argument':{'name':'arg1','value':'par'},'ref':{'type':'ref/prompt','name':";
  CHECK_JSON(ask("completion/complete", typed + "'b__test_prompt_with_arguments'}"),
             "['paris','park','party']");
  CHECK_JSON(ask("completion/complete", typed + "'a__greet'}"), "'values':[]");
  CHECK_JSON(ask("completion/complete", "'ref':{'type':'ref/tool','name':'a__greet'}"), "-32602");
  CHECK_JSON(ask("tools/call", "'name':'a__nope'"), "'code':-32602");
  CHECK_JSON(ask("resources/read", "'uri':'other://x'"), "'code':-32002");
  CHECK_JSON(ask("resources/read", "'uri':'test://missing'"), "'code':-32002");
}

CAF_TEST(one server is served alone with its names unchanged and no other starts) {
  configure(faulty("a", ",'--extras','--instructions','Be brief'", ",'deferred':true") + ',' +
            faulty("b"));
  serve_stdio({"--server", "a"});
  tell(initialize());
  CAF_CHECK_EQUAL(at(hear("'id':0"), "result/instructions"), "Be brief");
  CHECK_JSON(ask("tools/list"), "'name':'echo'");
  CHECK_JSON(ask("prompts/list"), "'name':'greet'");
  CHECK_JSON(ask("tools/call", "'name':'echo','arguments':{'text':'hi'}"), "'text':'hi'");
  CHECK_JSON(ask("tools/call", "'name':'b__echo'"), "unknown tool");
  CAF_CHECK_EQUAL(read("b"), "");
}

CAF_TEST(a server that is served alone says why it has no tools) {
  configure("'a':{'command':'/nowhere'}");
  serve_stdio({"--server", "a"});
  tell(initialize());
  CHECK_CONTAINS(ask("tools/list"), "could not be started");
}

CAF_TEST(a resource that two servers list is never read from the wrong one) {
  configure(faulty("a", ",'--extras'") + ',' + faulty("b", ",'--extras'"));
  serve_stdio();
  tell(initialize());
  CHECK_JSON(ask("resources/list"), "'uri':'troupe://b/note://hello'");
  CHECK_CONTAINS(ask("resources/read", "'uri':'note://hello'"),
                 "ask for troupe://a/note://hello or troupe://b/note://hello");
  CHECK_CONTAINS(ask("resources/read", "'uri':'troupe://b/note://hello'"), "This is note://hello");
  CAF_CHECK(lacks(read("a"), "resources/read"));
}

CAF_TEST(a client that asks before the gateway is up gets a whole first list) {
  // The request races the start, so one round would prove little.
  constexpr int rounds = 100;
  for (int round = 0; round < rounds; ++round) {
    // A new name each time, so that no tools are cached.
    const auto name = 's' + std::to_string(round);
    configure(faulty(name));
    serve_stdio();
    tell(initialize());
    CHECK_CONTAINS(ask("tools/list"), name + "__echo");
  }
}

CAF_TEST(a server that hangs delays only the first list) {
  configure(faulty("a") + ',' + faulty("stuck", ",'--never-answer'"), ",'listWaitMs':200",
            ",'startupTimeoutMs':0");
  serve_stdio();
  tell(initialize());
  CHECK_JSON(ask("tools/call", "'name':'a__echo','arguments':{'text':'hi'}"), "'text':'hi'");
  CHECK_JSON(ask("tools/list"), "'name':'a__echo'");
  CHECK_JSON(ask("prompts/list"), "'prompts':[]");
}

CAF_TEST(deferred tools are found and called through two tools of the gateway) {
  configure(faulty("a", {}, ",'deferred':true") + ',' + fixtures("b"));
  serve_stdio();
  tell(initialize());
  const auto tools = ask("tools/list");
  CAF_CHECK(lacks(tools, "a__echo"));
  CHECK_JSON(tools, "'name':'search_tools'");
  CHECK_JSON(tools, "'name':'call_tool'");
  const auto found = ask("tools/call", "'name':'search_tools','arguments':{'query':'ECHO'}");
  CAF_CHECK_EQUAL(at(found, "result/structuredContent/tools/0/name"), "a__echo");
  CAF_CHECK_EQUAL(at(found, "result/structuredContent/tools/0/inputSchema/required/0"), "text");
  CHECK_JSON(ask("tools/call",
                 "'name':'call_tool','arguments':{'name':'a__echo','arguments':{'text':'hi'}}"),
             "'text':'hi'");
}

CAF_TEST(search_tools takes plain words and refuses a query that is too long) {
  configure(faulty("a", {}, ",'deferred':true"));
  serve_stdio();
  tell(initialize());
  const auto search = [&](const std::string& query) {
    return ask("tools/call", "'name':'search_tools','arguments':{'query':'" + query + "'}");
  };
  CAF_CHECK_EQUAL(at(search("echoing my words"), "result/structuredContent/tools/0/name"),
                  "a__echo");
  CHECK_CONTAINS(search(std::string(4097, 'x')), "is longer than 4 KiB");
}

CAF_TEST(a tool that one session adds is offered to all by default) {
  configure(faulty("a"));
  mcp_client first{serve_http(), false};
  mcp_client second{port, false};
  second.ask("tools/list");
  first.call("a__add_tool", "{'name':'new'}");
  CHECK_CONTAINS(second.listen()->next_event().value(), "notifications/tools/list_changed");
  CHECK_JSON(second.ask("tools/list").body, "'a__new'");
  CHECK_JSON(second.call("a__new").body, "'text':'new'");
}

CAF_TEST(new tools can be hidden from other sessions but not from modern requests) {
  configure(faulty("a"), ",'hideNewTools':true", ",'refreshWaitMs':60000");
  mcp_client first{serve_http(), false};
  mcp_client second{port, false};
  first.call("a__add_tool", "{'name':'new'}");
  CHECK_JSON(first.ask("tools/list").body, "'a__new'");
  CHECK_JSON(mcp_client(port, true).call("a__new").body, "'text':'new'");
  CAF_CHECK(lacks(second.ask("tools/list").body, "a__new"));
  CAF_CHECK(lacks(mcp_client(port, false).ask("tools/list").body, "a__new"));
}

CAF_TEST(a batch on stdio is answered by one array without what was cancelled) {
  configure(faulty("a"));
  serve_stdio();
  tell(initialize("2025-03-26"));
  tell('[' + legacy_request("1", "ping") + ',' +
       legacy_request("2", "tools/call", "'name':'a__hang'") + ',' +
       legacy_request("3", "tools/call", "'name':'a__fail'") + ']');
  CAF_CHECK(ask("tools/call", "'name':'a__pid'").starts_with('{'));
  tell(cancellation("2"));
  const auto answers = hear("'id':1,");
  CAF_CHECK_EQUAL(at(answers, "0/id") + at(answers, "1/id") + at(answers, "2/id"), "13");
}

CAF_TEST(arguments and results pass through as text) {
  configure(faulty("a"));
  serve_stdio();
  tell(initialize());
  const std::string odd = "{'z':1.50,'a':123456789012345678901234567890}";
  const auto echoed = ask("tools/call", "'name':'a__raw_arguments','arguments':" + odd +
                                            ",'_meta':{'traceparent':'t1'}");
  CAF_CHECK_EQUAL(at(echoed, "result/content/0/text"), q(odd));
  CHECK_JSON(read("a"), "'traceparent':'t1'");
  const auto reply = ask(
      "tools/call",
      R"('name':'a__raw_reply','arguments':{'text':'{\'jsonrpc\':\'2.0\',\'id\':$ID,\'result\':{\'z\':1.50,\'a\':1e999}}'})");
  CHECK_JSON(reply, "'result':{'z':1.50,'a':1e999}");
}

CAF_TEST(the first list does not wait for a server whose tools are cached) {
  const auto gate = write("gate", "");
  configure(faulty("a", ",'--gate','" + gate.string() + "'"), ",'listWaitMs':600000",
            ",'startupTimeoutMs':0,'shutdownGraceMs':10");
  for (int round = 0; round < 2; ++round) {
    serve_stdio();
    tell(initialize());
    CHECK_JSON(ask("tools/list"), "'name':'a__echo'");
    program->close_input();
    CAF_CHECK_EQUAL(program->wait().status, 0);
    std::filesystem::remove(gate);
  }
}

CAF_TEST_FIXTURE_SCOPE_END()
