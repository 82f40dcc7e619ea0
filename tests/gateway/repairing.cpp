// Tool lists that the gateway repairs for a client's model provider.

#include <nlohmann/json.hpp>
#include <troupe/gateway.hpp>
#include <troupe/host.hpp>

#include "tests/gateway/support/served.hpp"

using namespace troupe::test;

namespace {

/// A server whose one tool has a name, an argument and an array that some provider refuses.
struct awkward_gateway {
  awkward_gateway() {
    troupe::local_server server{{.name = "s"}};
    server.add_tool({.name = "3d.render",
                     .input_schema = R"({"type":"object","properties":{"ids[]":{"type":"array"}},
                                         "required":["ids[]"]})"},
                    [](const troupe::request& call) { call.answer(call.raw_arguments()); });
    host.connect("s", server).get().value();
    const auto url = gateway.listen("127.0.0.1:0").value();
    port = std::stoi(url.substr(url.rfind(':') + 1));
  }

  static troupe::json only_tool(mcp_client& client) {
    return troupe::json::parse(at(client.ask("tools/list").body, "result/tools/0"));
  }

  troupe::host host{troupe::config{}};
  troupe::gateway gateway{
      host.main_scope(),
      {.settings = {.repair_schemas = {{"*", "anthropic"}, {"other", "gemini"}}}}};
  int port = 0;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(repairing_tests, awkward_gateway)

CAF_TEST(a client calls by the aliases that it was listed and the server gets its own names) {
  for (const bool modern : {false, true})
    for (const auto* path : {"/mcp", "/mcp/s"}) {
      mcp_client client{port, modern, path};
      auto listed = only_tool(client);
      const std::string name = listed["name"];
      const std::string alias = listed["inputSchema"]["required"][0];
      CAF_CHECK(lacks(name, ".") && lacks(alias, "["));
      // That repair is for another client's provider.
      CAF_CHECK(!listed["inputSchema"]["properties"][alias].contains("items"));
      CAF_CHECK_EQUAL(
          at(client.call(name, "{'" + alias + "':[1]}").body, "result/structuredContent"),
          R"({"ids[]":[1]})");
      CHECK_CONTAINS(client.call(name, "{'ids[]':[],'" + alias + "':[1]}").body,
                     "the same argument");
      CHECK_CONTAINS(client.call("s__none", "{'" + alias + "':[1]}").body, "unknown tool");
    }
}

CAF_TEST(a client that no pattern matches gets the tool as it is) {
  gateway.set_settings({.repair_schemas = {{"other", "all"}}});
  mcp_client client{port, false, "/mcp/s"};
  auto listed = only_tool(client);
  CAF_CHECK_EQUAL(listed["name"].dump() + listed["inputSchema"]["properties"].dump(),
                  R"("3d.render"{"ids[]":{"type":"array"}})");
}

CAF_TEST_FIXTURE_SCOPE_END()

CAF_TEST_FIXTURE_SCOPE(repair_setting_tests, served)

CAF_TEST(the setting refuses an unknown provider) {
  configure(faulty("a"), ",'repairSchemas':{'*':'google'}");
  CHECK_CONTAINS(run(serve_command({"--stdio"})).err, R"(must be "anthropic", "openai")");
}

CAF_TEST_FIXTURE_SCOPE_END()
