// Servers that bend the specification in ways that real ones do.

#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct odd_server : stage {
  fake_server& peer = add("peer");

  strings listed() { return tools(host->main_scope()); }

  void announce_after_every_list() {
    peer.on["tools/list"] = [this](const json& request) {
      peer.reply(request, {{"tools", peer.tools}});
      // Without a backoff this would never end.
      if (peer.count("tools/list") < 500) peer.notify("notifications/tools/list_changed");
    };
  }

  void offer_elicitation() {
    options.on_elicit = [](auto&&...) {};
  }

  strings declared_elicitations() const {
    strings declared;
    for (const auto& request : peer.all("initialize"))
      declared.push_back(request["params"]["capabilities"].value("elicitation", json{}).dump());
    return declared;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(odd_server_tests, odd_server)

CAF_TEST(a list that is announced after every load backs off and still shows a change) {
  announce_after_every_list();
  start();
  CAF_CHECK_EQUAL(peer.count("tools/list"), 4U);
  advance(10min);
  CAF_CHECK_LESS(peer.count("tools/list"), 40U);
  peer.add_tool("later");
  advance(30s);
  CAF_CHECK(contains(listed(), "later"));
}

CAF_TEST(a call does not wait out the backoff for the tool that it added) {
  announce_after_every_list();
  start();
  advance(10min);
  const auto adding = call("peer", "write");
  peer.add_tool("added");
  peer.reply(peer.last("tools/call"), text_result("done"));
  CAF_CHECK_EQUAL(state(adding), "ok");
  CAF_CHECK(contains(listed(), "added"));
}

CAF_TEST(announcements that are far apart are each followed at once) {
  start();
  for (std::size_t lists = 2; lists < 10; ++lists) {
    advance(2s);
    peer.notify("notifications/tools/list_changed");
    run();
    CAF_CHECK_EQUAL(peer.count("tools/list"), lists);
  }
}

CAF_TEST(a server that refuses newer capabilities gets plainer ones) {
  offer_elicitation();
  peer.on["initialize"] = [this](const json& request) {
    if (request["params"]["capabilities"].contains("elicitation"))
      return peer.fail(request, -32603);
    peer.serve(request);
  };
  start();
  CAF_CHECK_EQUAL(status("peer"), "connected");
  CAF_CHECK_EQUAL(declared_elicitations(), (strings{R"({"form":{},"url":{}})", "{}", "null"}));
  CAF_CHECK_EQUAL(peer.launches.size(), 1U);
}

CAF_TEST(capabilities take the form of a pinned revision) {
  offer_elicitation();
  entry("peer").protocol = "2025-06-18";
  peer.on["initialize"] = [this](const json& request) { peer.fail(request, -32603); };
  start();
  CAF_CHECK_EQUAL(declared_elicitations(), (strings{"{}", "null"}));
  CHECK_CONTAINS(info("peer").error.value().message, "refused the handshake");
}

CAF_TEST(tools are listed from a server that declares nothing) {
  peer.capabilities = json::object();
  auto& refusing = add("refusing");
  auto& silent = add("silent");
  auto& prompting = add("prompting");
  refusing.capabilities = silent.capabilities = json::object();
  refusing.on["tools/list"] = [&](const json& request) { refusing.fail(request, -32603); };
  silent.held = {"tools/list"};
  prompting.capabilities = {{"prompts", json::object()}};
  start();
  CAF_CHECK_EQUAL(state(call("peer", "echo")), "ok");
  advance(5s);
  for (const auto* name : {"refusing", "silent", "prompting"}) {
    CAF_CHECK_EQUAL(status(name), "connected");
    CAF_CHECK_EQUAL(info(name).tool_count, 0U);
  }
  CAF_CHECK_EQUAL(prompting.count("tools/list"), 0U);
}

CAF_TEST(an empty array stands for an empty object where only that is allowed) {
  peer.capabilities = json::parse(R"({"tools": [], "prompts": []})");
  peer.tools = {json::parse(R"({"name": "bare", "inputSchema": [], "annotations": []})"),
                json::parse(R"({"name": "nested", "inputSchema": {"type": "object", "required": [],
      "properties": {"any": [], "inner": {"properties": [], "default": {"properties": []}}}}})")};
  start();
  const auto offered = host->main_scope().tools();
  CAF_REQUIRE_EQUAL(offered.size(), 2U);
  CAF_CHECK_EQUAL(offered[0].definition.text(),
                  R"({"name":"bare","inputSchema":{},"annotations":{}})");
  CAF_CHECK_EQUAL(offered[1].definition.value()["inputSchema"].dump(),
                  R"({"type":"object","required":[],"properties":{"any":{},)"
                  R"("inner":{"properties":{},"default":{"properties":[]}}}})");
  CAF_CHECK_EQUAL(peer.count("prompts/list"), 1U);

  const auto sent = call("peer", "bare");
  peer.reply(peer.last("tools/call"), json::array());
  CAF_CHECK_EQUAL(state(sent), "ok");
}

CAF_TEST_FIXTURE_SCOPE_END()
