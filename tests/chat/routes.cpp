// Chats over HTTP, on a gateway.

#include "tests/chat/support/puppet.hpp"
#include "tests/gateway/support/wire_client.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct routes_fixture : puppet_show {
  routes_fixture() { port = listen(served, {tokens}); }

  int listen(gateway& door, const http_access& access) const {
    chats->offer_on(door);
    const auto url = door.listen("127.0.0.1:0", access).value();
    return std::stoi(url.substr(url.rfind(':') + 1));
  }

  static std::string bearer(const std::string& token) {
    return "Authorization: Bearer " + token + "\r\n";
  }

  http_reply ask(const std::string& method, const std::string& path, const std::string& body = {},
                 const std::string& token = "full") const {
    wire_client wire{port};
    wire.request(method, path, bearer(token), q(body));
    return wire.read_reply();
  }

  std::string new_chat(const std::string& token = "full") const {
    return "/chats/" + at(ask("POST", "/chats", "{'engine':'puppet'}", token).body, "id");
  }

  std::unique_ptr<wire_client> events(const std::string& path, const std::string& headers = {}) {
    auto wire = std::make_unique<wire_client>(port);
    wire->request("GET", path + "/events", bearer("full") + headers);
    CAF_REQUIRE_EQUAL(wire->read_head().status, 200);
    return wire;
  }

  std::vector<access_token> tokens{{.secret = "full", .chat = true},
                                   {.secret = "tools"},
                                   {"narrow", "ada", {"db__*"}, true},
                                   {"rival", "bob", {"db__*"}, true},
                                   {"narrower", "ada", {"db__read"}, true}};
  gateway served{host->main_scope()};
  int port = 0;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(routes, routes_fixture)

CAF_TEST(the routes need a token with chat even on loopback) {
  CAF_CHECK_EQUAL(ask("GET", "/chats", {}, "wrong").status, 401);
  CAF_CHECK_EQUAL(ask("GET", "/chats", {}, "tools").status, 403);
  CAF_CHECK_EQUAL(ask("GET", "/chats").body, R"({"chats":[]})");
  for (const auto* token : {"wrong", "tools"})
    CAF_CHECK_EQUAL(at(ask("POST", "/chats", "{}", token).body, "error/code"), "denied");
  CAF_CHECK_EQUAL(at(ask("GET", "/chats", {}, "tools").body, "error/code"), "denied");
  gateway open_to_all{host->main_scope()};
  port = listen(open_to_all, {});
  CAF_CHECK_EQUAL(ask("GET", "/chats").status, 403);
  CAF_CHECK_EQUAL(ask("POST", "/chats", "{}").status, 403);
}

CAF_TEST(events resume from Last - Event - ID) {
  const auto path = new_chat();
  auto stream = events(path);
  CAF_CHECK_EQUAL(ask("POST", path + "/turns", "{'text':'go'}").body, R"({"turn":1})");
  const auto turn = engine->expect("prompt go");
  CAF_CHECK(stream->next_event()->ends_with("\nid: 1"));
  turn.stream("one");
  CAF_CHECK(stream->next_event()->ends_with("\nid: 2"));
  stream.reset();
  turn.stream("two");
  stream = events(path, "Last-Event-ID: 2\r\n");
  const auto missed = stream->next_event().value();
  CAF_CHECK_EQUAL(at(missed.substr(0, missed.find('\n')), "event/delta/text"), "two");
  CAF_CHECK(missed.ends_with("\nid: 3"));
  turn.finish();
  CAF_CHECK_EQUAL(at(ask("GET", path + "/turns/1").body, "type"), "result");
  CAF_CHECK_EQUAL(ask("GET", path + "/events?after=99").status, 400);
  CAF_CHECK_EQUAL(ask("GET", path + "/events?after=x").status, 400);
}

CAF_TEST(a front end can attach and answer and cancel and fork and remove) {
  const auto path = new_chat();
  listener heard{chats->open(path.substr(7)).get().value()};
  ask("POST", path + "/turns",
      "{'text':'go','attachments':[{'mimeType':'image/png','data':'AAE='}]}");
  heard.next(R"("media_type":"image/png","data":"AAE=")");
  engine->expect("prompt go").output->emit({.body = chat_request{"r 1", "Bash"}});
  heard.next_request();
  CAF_CHECK_EQUAL(at(ask("GET", path).body, "state"), "waiting");
  CAF_CHECK_EQUAL(ask("POST", path + "/requests/r%201", "{'allow':true}").status, 200);
  engine->expect("allow r 1");
  wire_client cancelling{port};
  cancelling.request("POST", path + "/cancel", bearer("full"));
  engine->expect("cancel").finish();
  CAF_CHECK_EQUAL(cancelling.read_reply().status, 200);
  CAF_CHECK_EQUAL("/chats/" + at(ask("POST", path + "/fork").body, "forkedFrom"), path);
  CAF_CHECK_EQUAL(at(ask("GET", "/chats/models?engine=puppet").body, "models/0/id"), "glove");
  const auto stream = events(path, "Last-Event-ID: 4\r\n");
  CAF_CHECK_EQUAL(ask("DELETE", path).status, 200);
  CAF_CHECK_EQUAL(at(stream->next_event().value(), "error/code"), "unknown_chat");
  CAF_CHECK(!stream->next_event());
  CAF_CHECK_EQUAL(ask("GET", path + "/events").status, 404);
}

CAF_TEST(a wrong request is told what is wrong) {
  const auto path = new_chat();
  CHECK_CONTAINS(ask("POST", path + "/turns", "{'txt':'go'}").body, "is unknown; the body is");
  CHECK_CONTAINS(ask("POST", path + "/turns", "{'text':5}").body, "has the wrong form");
  CHECK_CONTAINS(ask("POST", path + "/requests/r", "{'allow':'no'}").body, "has the wrong form");
  CAF_CHECK_EQUAL(ask("POST", path + "/turns", "{").status, 400);
  CHECK_CONTAINS(ask("PUT", path).body, "the routes are");
  CAF_CHECK_EQUAL(ask("PUT", path).status, 400);
}

CAF_TEST(a token limits its chats and loses its streams when revoked) {
  CAF_CHECK_EQUAL(at(ask("POST", "/chats", "{}", "narrow").body, "allow/0"), "mcp__db__*");
  CAF_CHECK_EQUAL(ask("POST", "/chats", "{'allow':['mcp__*']}", "narrow").status, 403);
  CHECK_CONTAINS(ask("POST", "/chats", "{'allow':['*']}", "narrow").body,
                 R"("allow":["mcp__db__*"])");
  const auto stream = events(new_chat());
  tokens[0].chat = false;
  served.set_access({tokens}).value();
  CAF_CHECK_EQUAL(at(stream->next_event().value(), "error/code"), "denied");
  CAF_CHECK(!stream->next_event());
}

CAF_TEST(a token with allow reaches only the chats of its name) {
  const auto own = new_chat("narrow");
  const auto fork = "/chats/" + at(ask("POST", own + "/fork", {}, "narrow").body, "id");
  for (const auto& other : {new_chat(), new_chat("rival"), "/chats/" + start().id()}) {
    for (const auto* rest : {"", "/events", "/turns/1"})
      CAF_CHECK_EQUAL(ask("GET", other + rest, {}, "narrow").status, 404);
    CAF_CHECK_EQUAL(ask("POST", other + "/turns", "{'text':'go'}", "narrow").status, 404);
    for (const auto* rest : {"/requests/r", "/cancel", "/fork"})
      CAF_CHECK_EQUAL(ask("POST", other + rest, {}, "narrow").status, 404);
    CAF_CHECK_EQUAL(ask("DELETE", other, {}, "narrow").status, 404);
    CAF_CHECK_EQUAL(ask("GET", other).status, 200);
  }
  const auto listed = ask("GET", "/chats", {}, "narrower").body;
  CAF_CHECK_EQUAL("/chats/" + at(listed, "chats/0/id"), fork);
  CAF_CHECK_EQUAL("/chats/" + at(listed, "chats/1/id"), own);
  CAF_CHECK_EQUAL(at(listed, "chats/2/id"), "");
  CHECK_CONTAINS(ask("POST", own + "/turns", "{'text':'go'}", "narrower").body,
                 "mcp__db__*, which this token does not allow");
  CAF_CHECK_EQUAL(ask("DELETE", fork, {}, "narrow").status, 200);
}

CAF_TEST(nobody can allow a shell in the chat of a token with allow) {
  project.write("AGENTS.md", "Private");
  const auto path = new_chat("narrow");
  listener heard{chats->open(path.substr(7)).get().value()};
  ask("POST", path + "/turns", "{'text':'go'}", "narrow");
  const auto turn = engine->expect("prompt go");
  CAF_CHECK(turn.setup.servers_only && turn.setup.instructions.empty());
  turn.output->emit({.body = chat_request{"shell", "Bash"}});
  turn.output->emit({.body = chat_request{"query", "mcp__db__query"}});
  heard.next("mcp__db__query");
  for (const auto* token : {"narrow", "full"})
    CAF_CHECK_EQUAL(ask("POST", path + "/requests/shell", "{'allow':true}", token).status, 403);
  CAF_CHECK_EQUAL(ask("POST", path + "/requests/query", "{'allow':true}", "narrow").status, 200);
  engine->expect("allow query");
}

CAF_TEST(the chats of other projects look like none) {
  const temp_dir elsewhere;
  const troupe::host other{{.project_dir = elsewhere.path(), .environment = setup.environment},
                           {.store = store}};
  const auto path = "/chats/" + troupe::chats{other}.start({}).get()->id();
  CAF_CHECK_EQUAL(chats->list().get()->size(), 1U);
  CAF_CHECK_EQUAL(ask("GET", "/chats?project=" + elsewhere.path().string()).body,
                  R"({"chats":[]})");
  for (const auto* rest : {"", "/events", "/turns/1"})
    CAF_CHECK_EQUAL(ask("GET", path + rest).status, 404);
  CAF_CHECK_EQUAL(ask("DELETE", path).status, 404);
}

CAF_TEST(a chat is changed and compared and restored over HTTP) {
  const auto path = new_chat();
  CHECK_JSON(ask("PATCH", path, "{'mode':'plan','title':'Named'}").body, "'mode':'plan'");
  CAF_CHECK_EQUAL(ask("PATCH", path, "{'mode':'wild'}").status, 400);
  for (int count = 0; count < 2; ++count)
    CAF_CHECK_EQUAL(ask("POST", path + "/turns", "{'text':'edit','id':'a'}").body, q("{'turn':1}"));
  const auto running = engine->expect("prompt edit");
  project.write("a", "new\n");
  running.finish();
  ask("GET", path + "/turns/1");
  CHECK_JSON(ask("GET", path + "/checkpoints").body,
             "{'turn':1,'parent':0,'title':'edit','files':1}");
  CHECK_JSON(ask("GET", path + "/diff?turn=1").body, R"(@@ -0,0 +1 @@\n+new\n')");
  CHECK_JSON(ask("GET", "/chats?search=named").body, "'title':'Named'");
  CHECK_CONTAINS(ask("POST", path + "/restore", "{'force':true}").body, "is missing");
  CHECK_JSON(ask("POST", path + "/restore", "{'to':0,'preview':true}").body,
             "{'path':'a','change':'deleted'}");
  CHECK_JSON(ask("POST", path + "/restore", "{'to':'undo'}").body, "'restore':1");
  CAF_CHECK_EQUAL(project.read("a"), "");
  CAF_CHECK_EQUAL(ask("POST", path + "/restore", "{'to':'r1','only':'files'}").status, 200);
  CAF_CHECK_EQUAL(project.read("a"), "new\n");
}

CAF_TEST(a token with allow reaches no files and no rules and not the system account) {
  const auto path = new_chat("narrow");
  ask("POST", path + "/turns", "{'text':'edit'}", "narrow");
  const auto running = engine->expect("prompt edit");
  project.write("a", "secret");
  running.finish();
  ask("GET", path + "/turns/1", {}, "narrow");
  CHECK_JSON(ask("GET", path + "/diff", {}, "narrow").body, "'changes':[]");
  CAF_CHECK_EQUAL(ask("POST", path + "/restore", "{'to':0}", "narrow").status, 200);
  CAF_CHECK_EQUAL(project.read("a"), "secret");
  CAF_CHECK_EQUAL(ask("GET", "/chats/rules", {}, "narrow").status, 403);
  CAF_CHECK_EQUAL(ask("PATCH", path, "{'account':'system'}", "narrow").status, 403);
  CAF_CHECK_EQUAL(ask("POST", "/chats", "{'account':'system'}", "narrow").status, 403);
}

CAF_TEST_FIXTURE_SCOPE_END()
