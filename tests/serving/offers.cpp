#include <nlohmann/json.hpp>

#include "tests/serving/local_client.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

handler constant(const reply& outcome) {
  return [outcome](const request&) { return outcome; };
}

const handler echo = [](const request& asked) { return asked.arguments(); };

struct offers_fixture {
  local_server server{{"demo"}};
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(offers_tests, offers_fixture)

CAF_TEST(tools are listed by name with their schemas and annotations) {
  server.add_tool({.name = "b"}, echo)
      .add_tool({.name = "a", .description = "First", .read_only = true, .open_world = false},
                echo);
  local_client client{server};
  CHECK_JSON(client.ask("tools/list"),
             "{'tools':[{'name':'a','description':'First','inputSchema':{'type':'object'},"
             "'annotations':{'readOnlyHint':true,'openWorldHint':false}},"
             "{'name':'b','inputSchema':{'type':'object'}}],");
  CHECK_JSON(client.ask("tools/list", "'cursor':''"), "-32602");
}

CAF_TEST(each kind of reply becomes a tool result) {
  local_client client{server};
  for (const auto& [outcome, expected] : std::vector<std::pair<reply, std::string>>{
           {"hi\xff", "{'content':[{'type':'text','text':'hi\uFFFD'}],'resultType'"},
           {json("hi"), "{'content':[{'type':'text','text':'hi'}],'resultType'"},
           {json::array({1}), "'text':'[1]'}],'structuredContent':[1]"},
           {reply::binary("\xff", "image/png"),
            "{'type':'image','data':'/w==','mimeType':'image/png'}"},
           {reply::binary("ab", "audio/wav"), "{'type':'audio','data':'YWI='"},
           {reply::binary("abc", "font/ttf"), "'mimeType':'font/ttf','blob':'YWJj'"},
           {reply::failure("no"), "'text':'no'}],'isError':true"},
           {reply::raw({{"content", json::array()}, {"x", 1}}), "{'content':[],'x':1,"},
           {reply::raw(json(1)), "has no list"},
       }) {
    server.add_tool({.name = "t"}, constant(outcome));
    CHECK_JSON(client.call("t"), expected);
  }
}

CAF_TEST(bad arguments give an error result and never reach the handler) {
  std::atomic<int> runs = 0;
  server.add_tool({.name = "t", .input_schema = q("{'type':'object','required':['n']}")},
                  [&](const request& call) {
                    ++runs;
                    return call.raw_arguments();
                  });
  local_client client{server};
  CHECK_CONTAINS(client.call("t"), "Missing required property 'n'");
  CHECK_JSON(client.ask("tools/call", "'name':'t'"), "'isError':true");
  CHECK_JSON(client.call("t", "[]"), "-32602");
  CHECK_JSON(client.call("u"), "-32602");
  CAF_CHECK_EQUAL(runs.load(), 0);
  CHECK_JSON(client.call("t", "{'z':1.50,'n':1}"), "'structuredContent':{'z':1.50,'n':1}");
}

CAF_TEST(a result must fit the output schema) {
  server.add_tool({.name = "t", .output_schema = q("{'type':'object','required':['n']}")}, echo);
  local_client client{server};
  CHECK_CONTAINS(client.call("t"), "does not fit its output schema");
  CHECK_JSON(client.call("t", "{'n':1}"), "'structuredContent':{'n':1}");
}

CAF_TEST(an output schema may describe any value) {
  server.add_tool({.name = "t", .output_schema = q("{'type':'array'}")},
                  constant(json::array({1})));
  CHECK_JSON(local_client{server}.call("t"), "'structuredContent':[1]");
}

CAF_TEST(a handler can say that what was asked for does not exist) {
  const auto none = constant(reply::not_found("gone"));
  server.add_resource_template({.uri_template = "a:{x}"}, none)
      .add_prompt({.name = "p"}, none)
      .add_tool({.name = "t"}, none);
  local_client client{server};
  CHECK_JSON(client.ask("resources/read", "'uri':'a:b'"),
             "{'code':-32602,'message':'gone','data':{'uri':'a:b'}}");
  CHECK_JSON(client.ask("prompts/get", "'name':'p'"), "{'code':-32602,'message':'gone'}");
  CHECK_JSON(client.call("t"), "'text':'gone'}],'isError':true");
  client.exchange(initialize());
  CHECK_JSON(client.exchange(legacy_request("1", "resources/read", "'uri':'a:b'")), "-32002");
}

CAF_TEST(a resource is read by its URI or else through the most exact template) {
  server.add_resource({.uri = "a://x/y", .mime_type = "text/plain"}, constant("fixed"))
      .add_resource({.uri = "a://bad"}, constant(reply::failure("locked")))
      .add_resource_template({.uri_template = "a://{+any}"}, constant("any"))
      .add_resource_template({.uri_template = "a://{id}/y", .name = "ys"},
                             [](const request& read) { return read.arguments()["id"]; });
  local_client client{server};
  const auto read = [&](const std::string& uri) {
    return client.ask("resources/read", "'uri':'" + uri + "'");
  };
  CHECK_JSON(read("a://x/y"), "[{'uri':'a://x/y','mimeType':'text/plain','text':'fixed'}]");
  CHECK_JSON(read("a://z/y"), "[{'uri':'a://z/y','text':'z'}]");
  CHECK_JSON(read("a://z/z"), "'text':'any'");
  CHECK_JSON(read("a://bad"), "{'code':-32603,'message':'locked'}");
  CHECK_JSON(read("b:c"), "'data':{'uri':'b:c'}");
  CHECK_JSON(client.ask("resources/list"), "'resources':[{'name':'a://bad','uri':'a://bad'},");
  CHECK_JSON(client.ask("resources/templates/list"), "{'name':'ys','uriTemplate':'a://{id}/y'}");
}

CAF_TEST(a prompt needs its required arguments as strings) {
  server.add_prompt({.name = "p", .arguments = {{"who", "", true}}},
                    [](const request& get) { return get.arguments()["who"]; });
  local_client client{server};
  CHECK_JSON(client.ask("prompts/list"),
             "{'name':'p','arguments':[{'name':'who','required':true}]}");
  CHECK_CONTAINS(client.ask("prompts/get", "'name':'p'"), "is required");
  CHECK_CONTAINS(client.ask("prompts/get", "'name':'p','arguments':{'who':1}"), "must be a string");
  CHECK_JSON(client.ask("prompts/get", "'name':'p','arguments':{'who':'me'}"),
             "{'messages':[{'role':'user','content':{'type':'text','text':'me'}}]");
}

CAF_TEST(completion gives at most a hundred values and says that there are more) {
  const completer suggest = [](const completion_query& query) {
    return std::vector(std::stoul(query.typed),
                       query.argument + query.known.value().value("other", ""));
  };
  server.add_prompt({.name = "p", .complete = suggest}, echo)
      .add_prompt({.name = "plain"}, echo)
      .add_resource_template({.uri_template = "a:{x}", .complete = suggest}, echo);
  local_client client{server};
  const auto complete = [&](const std::string& ref, const std::string& typed) {
    return client.ask("completion/complete", "'ref':" + ref + ",'argument':{'name':'x','value':'" +
                                                 typed +
                                                 "'},'context':{'arguments':{'other':'y'}}");
  };
  CHECK_JSON(complete("{'type':'ref/prompt','name':'p'}", "1"),
             "{'values':['xy'],'total':1,'hasMore':false}");
  const auto many = json::parse(complete("{'type':'ref/resource','uri':'a:{x}'}", "101"));
  CAF_CHECK_EQUAL(many["result"]["completion"]["values"].size(), 100U);
  CHECK_JSON(many.dump(), "'total':101,'hasMore':true");
  CHECK_JSON(complete("{'type':'ref/prompt','name':'plain'}", "1"), "'values':[]");
  CHECK_JSON(complete("{'type':'ref/prompt','name':'p'}", "throws"), "-32603");
  server.add_resource({.uri = "b:c"}, echo);
  CHECK_JSON(complete("{'type':'ref/resource','uri':'b:c'}", "1"), "'values':[]");
  CHECK_JSON(complete("{'type':'ref/tool','name':'p'}", "1"), "-32602");
}

CAF_TEST(changes reach clients of both eras) {
  local_client legacy{server};
  local_client modern{server};
  legacy.exchange(initialize());
  legacy.exchange(legacy_request("1", "resources/subscribe", "'uri':'a:b'"));
  modern.exchange(
      modern_request("9", "subscriptions/listen",
                     "'notifications':{'toolsListChanged':true,'resourceSubscriptions':['a:b']}"));
  server.add_tool({.name = "t"}, echo);
  CAF_CHECK(server.remove_tool("t"));
  CAF_CHECK(!server.remove_tool("t"));
  server.resource_updated("a:b");
  for (auto* client : {&legacy, &modern}) {
    CHECK_CONTAINS(client->next(), "tools/list_changed");
    CHECK_CONTAINS(client->next(), "tools/list_changed");
    CHECK_CONTAINS(client->next(), "resources/updated");
    CHECK_JSON(client->ask("tools/list"), "'tools':[]");
  }
}

CAF_TEST(a change to one instance comes before the reply and concerns no other client) {
  server.add_tool({.name = "swap"}, [](const request& call) {
    call.server().add_tool({.name = "new"}, constant("here")).remove_tool("swap");
    return "done";
  });
  local_client mine{server};
  local_client other{server};
  mine.exchange(initialize());
  other.exchange(initialize());
  CHECK_CONTAINS(mine.call("swap"), "list_changed");
  CHECK_CONTAINS(mine.next(), "list_changed");
  CHECK_CONTAINS(mine.next(), "done");
  CHECK_CONTAINS(mine.call("swap"), "unknown tool");
  CHECK_JSON(mine.ask("tools/list"), "[{'name':'new','inputSchema':{'type':'object'}}]");
  CHECK_JSON(other.ask("tools/list"), "[{'name':'swap','inputSchema':{'type':'object'}}]");
}

CAF_TEST(each client has its own state which goes when the client does) {
  channel<std::weak_ptr<int>> states;
  server.for_each_client([&](local_server& instance) {
    const auto count = std::make_shared<int>();
    states.put(count);
    instance.add_tool({.name = "count"},
                      [count, instance](const request&) { return std::to_string(++*count); });
  });
  {
    local_client first{server};
    local_client second{server};
    CHECK_JSON(first.call("count"), "'text':'1'");
    CHECK_JSON(first.call("count"), "'text':'2'");
    CHECK_JSON(second.call("count"), "'text':'1'");
  }
  CAF_CHECK(states.take().expired());
  CAF_CHECK(states.take().expired());
}

CAF_TEST(a setup that throws ends the connection with its message) {
  server.for_each_client([](local_server&) { throw std::runtime_error("no database"); });
  CAF_CHECK_EQUAL(local_client{server}.ends.take(), "could not be started: no database");
}

CAF_TEST_FIXTURE_SCOPE_END()
