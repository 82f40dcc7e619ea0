#include <cmath>

#include "protocol/serving/results.hpp"
#include "protocol/wire/revisions.hpp"
#include "tests/serving/session_fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;
using protocol::served_list;

namespace {

struct row {
  std::string sent, part_of_reply;
};

const std::string tag = "'_meta':{'io.modelcontextprotocol/subscriptionId':";

}  // namespace

CAF_TEST(initialize agrees on the revision asked for or else the newest legacy one) {
  for (const auto& [asked, agreed] : std::vector<row>{{"2024-11-05", "2024-11-05"},
                                                      {"2025-03-26", "2025-03-26"},
                                                      {"2025-06-18", "2025-06-18"},
                                                      {"2025-11-25", "2025-11-25"},
                                                      {"2026-07-28", "2025-11-25"},
                                                      {"1999", "2025-11-25"}}) {
    const auto reply = session_fixture{}.send(initialize(asked));
    CHECK_JSON(reply,
               "{'protocolVersion':'" + agreed +
                   "','serverInfo':{'name':'demo','version':'1.2'},'capabilities':{'tools':");
    CHECK_JSON(reply, "'instructions':'Be kind'}}");
  }
}

CAF_TEST(each first message gets its reply) {
  const std::string version = "'_meta':{'io.modelcontextprotocol/protocolVersion':";
  for (const auto& [sent, expected] : std::vector<row>{
           {legacy_request("'a'", "ping"), "'id':'a','result':{}}"},
           {legacy_request("123456789012345678901", "ping"), "'id':123456789012345678901,'result'"},
           {modern_request("1", "server/discover"), "{'supportedVersions':['2026-07-28'],'capab"},
           {modern_request("1", "server/discover"),
            "'resultType':'complete','ttlMs':0,'cacheScope':'private','_meta':"
            "{'io.modelcontextprotocol/serverInfo':{'name':'demo','version':'1.2'}}"},
           {legacy_request("1", "server/discover"), "-32602"},
           {legacy_request("1", "tools/list"), "-32602"},
           {legacy_request("1", "initialize"), "-32602"},
           {legacy_request("1", "tools/list", version + "'2026-07-28'}"), "-32602"},
           {legacy_request("1", "tools/list", version + "'2030'}"), "-32022"},
           {legacy_request("1", "tools/list", version + "'2030'}"),
            "'data':{'supported':['2026-07-28'],'requested':'2030'}"},
           {modern_request("1", "tools/list", "", "{}", ",'io.modelcontextprotocol/logLevel':'x'"),
            "-32602"},
           {modern_request("1", "subscriptions/listen"), "-32602"},
           {modern_request("1", "initialize"), "-32601"},
           {modern_request("1", "ping"), "-32601"},
           {modern_request("1", "logging/setLevel", "'level':'info'"), "-32601"},
           {modern_request("1", "resources/subscribe", "'uri':'a:b'"), "-32601"},
           {legacy_request("null", "ping"), "'2.0','error':{'code':-32600"},
           {legacy_request("1.5", "ping"), "'2.0','error':{'code':-32600"},
           {"{'jsonrpc':'1.0','id':1,'method':'ping'}", "'id':1,'error':{'code':-32600"},
           {"[]", "'2.0','error':{'code':-32600"},
           {"{'id':1,'method':'ping'}", "'id':1,'error':{'code':-32600"},
           {"{'jsonrpc':'2.0','id':1}", "'id':1,'error':{'code':-32600"},
           {"{'jsonrpc':'2.0','id':1,'method':'ping','params':[]}", "-32602"},
           {"hello", "'2.0','error':{'code':-32700"},
           {"{'jsonrpc':'2.0','id':'x','method':'ping',", "'id':'x','error':{'code':-32700"},
           {'[' + legacy_request("1", "ping") + ',' + legacy_request("2", "ping") + ']', "'id':2"},
       }) {
    session_fixture client;
    CHECK_JSON(client.send(q(sent)), expected);
    CAF_CHECK_EQUAL(client.happened(), "");
  }
}

CAF_TEST(results take the form of the revision) {
  const std::string audio = "{'type':'audio','data':'AA==','mimeType':'audio/wav'}";
  const std::string link = "{'type':'resource_link','uri':'a:b','name':'b'}";
  struct form {
    std::string revision, result, expected;
  };
  const std::vector<form> forms{
      {"2024-11-05", "{'content':[" + audio + "]}", "[{'type':'text','text':'[audio of"},
      {"2025-03-26", "{'content':[" + audio + ',' + link + "]}",
       '[' + audio + ",{'type':'text','text':'a:b'}]"},
      {"2025-03-26", "{'messages':[{'role':'user','content':" + link + "}]}",
       "[{'role':'user','content':{'type':'text','text':'a:b'}}]"},
      {"2025-06-18", "{'content':[" + link + "]}", link},
      {"2025-11-25", "{'resultType':'complete','ttlMs':5,'structuredContent':[1],'x':1.0}",
       "'result':{'x':1.0}}"},
  };
  for (const auto& [revision, result, expected] : forms) {
    session_fixture client;
    client.send(initialize(revision));
    client.send(legacy_request("1", "tools/call"));
    client.session.complete(client.call(1), q(result));
    CHECK_JSON(client.said(), expected);
  }
}

CAF_TEST(open requests are bounded in number and size) {
  session_fixture client{{.pending_calls = 2, .queued_bytes = 1'000}};
  client.send(initialize());
  const auto large = "'name':'" + std::string(600, 'x') + "'";
  CAF_CHECK_EQUAL(client.send(legacy_request("1", "tools/call", large)), "");
  CHECK_CONTAINS(client.send(legacy_request("2", "tools/call", large)), "1000 bytes in open");
  CAF_CHECK_EQUAL(client.send(legacy_request("3", "tools/call")), "");
  CHECK_CONTAINS(client.send(legacy_request("4", "tools/call")), "limit of 2 open requests");
  client.send(cancellation("1"));
  CAF_CHECK_EQUAL(client.send(legacy_request("5", "tools/call", large)), "");
}

CAF_TEST(a result past the message limit becomes an error) {
  session_fixture client{{.message_bytes = 500}};
  client.send(modern_request("1", "tools/call"));
  client.session.complete(client.call(1), q("{'x':'" + std::string(500, 'x') + "'}"));
  CHECK_CONTAINS(client.said(), "500 bytes a message");
}

CAF_TEST(a large value is shared only if it is most of its line and reads the same either way) {
  const auto large = q("'" + std::string(std::size_t{2} << 20, 'x') + "'");
  const std::vector<std::pair<std::string, bool>> members_and_sharing{
      {q("'a':") + large, true},
      {q("'a':1,'b':") + large + q(",'c':{}"), true},
      {q("'a':") + large + q(",'b':") + large, false}};
  for (const auto& [members, is_shared] : members_and_sharing) {
    const auto result = protocol::unchecked_json('{' + members + '}');
    const auto start = q("{'jsonrpc':'2.0','id':1,'result':{") + members;
    auto legacy = protocol::legacy_response("1", "2025-11-25", result);
    auto modern = protocol::modern_response("1", "tools/call", result, "{}");
    CAF_CHECK_EQUAL(!legacy.shared.empty(), is_shared);
    CAF_CHECK_EQUAL(!modern.shared.empty(), is_shared);
    CAF_CHECK(std::move(legacy).joined() == start + "}}");
    CAF_CHECK(std::move(modern).joined() == start + q(",'resultType':'complete','_meta':{'") +
                                                std::string{protocol::meta_key::server_info} +
                                                q("':{}}}}"));
  }
}

CAF_TEST_FIXTURE_SCOPE(session_tests, session_fixture)

CAF_TEST(both eras are served at once and each gets its own code for a missing resource) {
  send(modern_request("1", "server/discover"));
  CHECK_JSON(send(initialize()), "'protocolVersion':'2025-11-25'");
  CHECK_JSON(send(initialize()), "-32600");
  CHECK_JSON(send(legacy_request("1", "subscriptions/listen", "'notifications':{}")), "-32601");
  send(legacy_request("2", "resources/read"));
  send(modern_request("3", "resources/read"));
  session.fail(call(1), {protocol::rpc_code::resource_not_found, "gone"});
  CHECK_JSON(said(), "'id':2,'error':{'code':-32002");
  session.fail(call(2), {protocol::rpc_code::resource_not_found, "gone"});
  CHECK_JSON(said(), "'id':3,'error':{'code':-32602");
}

CAF_TEST(a modern result keeps its own cache fields and a call gets none) {
  send(modern_request("1", "resources/read"));
  session.complete(call(1), q("{'ttlMs':9,'_meta':{'mine':1}}"));
  CHECK_JSON(said(),
             "{'ttlMs':9,'resultType':'complete','cacheScope':'private','_meta':{'mine':1,");
  send(modern_request("2", "tools/call"));
  session.complete(call(2), "{}");
  CHECK_JSON(said(), "'result':{'resultType':'complete','_meta':");
}

CAF_TEST(cancelling tells string from integer ids and silences the call) {
  send(modern_request("7", "tools/call"));
  send(modern_request("'7'", "tools/call"));
  CHECK_JSON(send(modern_request("7", "tools/list")), "-32600");
  CAF_CHECK_EQUAL(send(cancellation("'\\u0037'") + cancellation("8")), "");
  CAF_CHECK_EQUAL(happened(), "start 1 tools/call;start 2 tools/call;cancel 2;");
  session.complete(call(2), "{}");
  CAF_CHECK_EQUAL(said(), "");
  session.complete(call(1), "{}");
  CHECK_JSON(said(), "'id':7,'result'");
}

CAF_TEST(progress needs a token and must rise and stops with the result) {
  send(modern_request("1", "tools/call"));
  send(modern_request("2", "tools/call", "", "{}", ",'progressToken':'p'"));
  session.report(call(2), {0.5, 2, "half"});
  CHECK_JSON(said(), "{'progressToken':'p','progress':0.5,'total':2,'message':'half'}");
  session.report(call(1), {1});
  session.report(call(2), {0.5});
  session.report(call(2), {NAN});
  CAF_CHECK_EQUAL(said(), "");
  session.complete(call(2), "{}");
  said();
  session.report(call(2), {2});
  CAF_CHECK_EQUAL(said(), "");
}

CAF_TEST(logs follow the level of the session or of the modern request) {
  const auto logged = [&](std::size_t number) {
    std::string levels;
    for (std::size_t level = 0; level < protocol::log_levels.size(); ++level) {
      session.log(call(number), level, "1");
      if (!said().empty()) levels += std::to_string(level);
    }
    return levels;
  };
  send(initialize() + legacy_request("1", "tools/call") + modern_request("2", "tools/call"));
  send(modern_request("3", "tools/call", "", "{}", ",'io.modelcontextprotocol/logLevel':'alert'"));
  CAF_CHECK_EQUAL(logged(1), "1234567");
  CHECK_JSON(send(legacy_request("4", "logging/setLevel", "'level':'loud'")), "-32602");
  CHECK_JSON(send(legacy_request("5", "logging/setLevel", "'level':'error'")), "'result':{}");
  CAF_CHECK_EQUAL(logged(1), "4567");
  CAF_CHECK_EQUAL(logged(2), "");
  CAF_CHECK_EQUAL(logged(3), "67");
}

CAF_TEST(a legacy session hears of lists and of the resources that it subscribed to) {
  session.list_changed(served_list::tools);
  CAF_CHECK_EQUAL(said(), "");
  send(initialize() + legacy_request("1", "resources/subscribe", "'uri':'a:b'"));
  session.list_changed(served_list::prompts);
  CAF_CHECK_EQUAL(said(), q("{'jsonrpc':'2.0','method':'notifications/prompts/list_changed'}"));
  session.resource_updated("a:b");
  CHECK_JSON(said(), "'notifications/resources/updated','params':{'uri':'a:b'}}");
  session.resource_updated("a:c");
  CAF_CHECK_EQUAL(said(), "");
  send(legacy_request("2", "resources/unsubscribe", "'uri':'a:b'"));
  session.resource_updated("a:b");
  CAF_CHECK_EQUAL(said(), "");
}

CAF_TEST(a listen is acknowledged and gets only what it chose under its own id) {
  CHECK_JSON(send(modern_request("'t'", "subscriptions/listen",
                                 "'notifications':{'toolsListChanged':true,'taskIds':['x']}")),
             "acknowledged','params':{'notifications':{'toolsListChanged':true}," + tag + "'t'}}}");
  send(modern_request("2", "subscriptions/listen",
                      "'notifications':{'resourceSubscriptions':['a:b']}"));
  session.list_changed(served_list::resources);
  session.list_changed(served_list::tools);
  CAF_CHECK_EQUAL(
      said(), q("{'jsonrpc':'2.0','method':'notifications/tools/list_changed','params':{" + tag +
                "'t'}}}"));
  session.resource_updated("a:b");
  CHECK_JSON(said(), "{'uri':'a:b'," + tag + "2}}");
  send(cancellation("'t'"));
  session.list_changed(served_list::tools);
  CAF_CHECK_EQUAL(said(), "");
}

CAF_TEST(listens are bounded) {
  for (std::size_t id = 0; id < protocol::client_subscriptions::max_listens; ++id)
    send(modern_request(std::to_string(id), "subscriptions/listen", "'notifications':{}"));
  CHECK_CONTAINS(send(modern_request("-1", "subscriptions/listen", "'notifications':{}")),
                 "limit of 64 open subscriptions");
}

CAF_TEST(closing answers every call and completes every listen) {
  send(modern_request("1", "tools/call"));
  send(modern_request("2", "subscriptions/listen", "'notifications':{}"));
  session.close();
  const auto last = said();
  CHECK_JSON(last, "'id':1,'error':{'code':-32603");
  CHECK_JSON(last, "'id':2,'result':{'resultType':'complete'," + tag + "2,");
  CAF_CHECK_EQUAL(happened(), "start 1 tools/call;cancel 1;");
}

CAF_TEST_FIXTURE_SCOPE_END()
