// What an in-process handler and a gateway's audit learn of a call's origin.

#include "tests/api/real_host.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct host_with_handlers : real_host {
  local_server own{{.name = "own"}};

  host_with_handlers() {
    own.add_tool({.name = "who"}, [](const request& call) {
      const auto caller = call.caller();
      return (caller ? caller->name() : "nobody") + ' ' + call.call_id() + ' ' +
             call.meta().value().value("team", "");
    });
    own.add_tool({.name = "delegate"}, [](const request& call) {
      return std::to_string(call.caller().value().child().tools().size());
    });
    start();
    host->connect("own", own).get().value();
  }

  /// Calls `who` from a second host, over HTTP.
  static std::string ask_through(gateway& served, const std::string& tool, call_options with) {
    const troupe::host client{config{.servers = {{.name = "far",
                                                  .transport = transport_kind::http,
                                                  .url = served.listen("127.0.0.1:0").value()}},
                                     .environment = string_map{}}};
    return client.main_scope()
        .call(tool_id{"far", tool}, json::object(), std::move(with))
        .get()
        ->text();
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(caller_tests, host_with_handlers)

CAF_TEST(each of many parallel calls shows its own scope and id) {
  std::vector<pending<tool_result>> calls;
  for (int index = 0; index < 50; ++index) {
    const auto name = std::to_string(index);
    calls.push_back(host->open_scope(name).call(
        "mcp__own__who", json::object(),
        {.id = "id" + name, .meta = json_text::from({{"team", "red"}})}));
  }
  for (std::size_t index = 0; index < calls.size(); ++index) {
    const auto name = std::to_string(index);
    CAF_CHECK_EQUAL(calls[index].get()->text(), (name + " id").append(name) + " red");
  }
}

CAF_TEST(a scope that a handler opens has the limits of its caller) {
  const auto agent = host->main_scope().child({.deny = {"own__who"}});
  CAF_CHECK_EQUAL(agent.call("mcp__own__delegate", json::object()).get()->text(), "1");
  CAF_CHECK(agent.is_open());
  CAF_CHECK_EQUAL(call("own", "delegate")->text(), "2");
}

CAF_TEST(the id of a client reaches the approval and the handler and the audit of a gateway) {
  counter audited;
  std::string approved_id, audited_id;
  const auto guests = host->open_scope(
      "guests", {.approve = [&](const approval_request& asked, const responder<bool>& answer) {
        approved_id = asked.call_id;
        answer(true);
      }});
  gateway served{guests, {.on_call = [&](const call_record& ended) {
                   audited_id = ended.call_id;
                   audited.add();
                 }}};
  const auto meta = json_text::from({{"claudecode/toolUseId", "toolu_1"}, {"team", "red"}});
  // A handler must not get a scope that the client's token does not limit.
  CAF_CHECK_EQUAL(ask_through(served, "own__who", {.meta = meta}), "nobody toolu_1 red");
  CAF_REQUIRE(audited.reaches(1));
  CAF_CHECK_EQUAL(approved_id, "toolu_1");
  CAF_CHECK_EQUAL(audited_id, "toolu_1");
}

CAF_TEST(a server that is served alone has no calling scope) {
  gateway served{own};
  CAF_CHECK_EQUAL(ask_through(served, "who", {.id = "t1"}), "nobody t1 ");
}

CAF_TEST_FIXTURE_SCOPE_END()
