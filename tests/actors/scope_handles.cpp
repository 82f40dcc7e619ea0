// Scopes without a name, cancelling many calls at once, and limits on resources and prompts.

#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct two_servers : stage {
  fake_server& peer = add("peer");
  fake_server& other = add("other");

  pending<tool_result> write(const scope& caller, call_options with = {}) {
    auto sent = caller.call("mcp__peer__write", json::object(), std::move(with));
    run();
    return sent;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(scope_handle_tests, two_servers)

CAF_TEST(a scope without a name closes with the last copy of its handle) {
  start();
  std::optional first = host->main_scope().child({.allow = {"peer__*"}});
  std::optional copy = first;
  const auto sibling = host->main_scope().child();
  const auto named = host->open_scope("");
  CAF_CHECK_EQUAL(tools(*first).size(), 4u);
  CAF_CHECK_EQUAL(tools(sibling).size(), 8u);
  const auto sent = write(*first);
  first.reset();
  CAF_CHECK_EQUAL(state(sent), "pending");
  copy.reset();
  CAF_CHECK_EQUAL(state(sent), "cancelled may_have_run");
  CAF_CHECK_EQUAL(peer.count("notifications/cancelled"), 1u);
  CAF_CHECK(sibling.is_open());
  named.close();
  CAF_CHECK(sibling.is_open());
}

CAF_TEST(a scope without a name is narrowed and closed with its ancestors) {
  start();
  const auto parent = host->open_scope("parent");
  const auto unnamed = parent.child();
  host->open_scope("parent", {.deny = {"other__*"}});
  CAF_CHECK_EQUAL(tools(unnamed).size(), 4u);
  parent.close_tree();
  CAF_CHECK(!unnamed.is_open());
  CAF_CHECK_EQUAL(state(write(parent.child())), "cancelled not_sent");
}

CAF_TEST(a handle may outlive its host) {
  start();
  const auto kept = host->main_scope().child();
  stop();
  CAF_CHECK(!kept.is_open());
}

CAF_TEST(a stop request cancels the calls that have its token) {
  start();
  const std::stop_source turn;
  const auto stopped = write(host->main_scope(), {.stop = turn.get_token()});
  const auto unrelated = write(host->main_scope());
  turn.request_stop();
  CAF_CHECK_EQUAL(state(stopped), "cancelled may_have_run");
  CAF_CHECK_EQUAL(state(unrelated), "pending");
  CAF_CHECK_EQUAL(state(write(host->main_scope(), {.stop = turn.get_token()})),
                  "cancelled not_sent");
  CAF_CHECK_EQUAL(peer.count("tools/call"), 2u);
}

CAF_TEST(cancelling all calls spares other scopes and later calls) {
  start();
  std::vector<responder<bool>> waiting;
  const auto agent = host->main_scope().child(
      {.approve = [&](const approval_request& asked, const responder<bool>& answer) {
        asked.call_id == "waits" ? waiting.push_back(answer) : answer(true);
      }});
  const auto helper = agent.child();
  const auto running = write(agent);
  const auto unapproved = write(agent, {.id = "waits"});
  const auto of_helper = write(helper);
  agent.cancel_calls();
  const auto later = write(agent);
  CAF_CHECK_EQUAL(state(running), "cancelled may_have_run");
  CAF_CHECK_EQUAL(state(unapproved), "cancelled not_sent");
  CAF_CHECK(waiting.at(0).withdrawn());
  CAF_CHECK_EQUAL(state(of_helper), "pending");
  CAF_CHECK_EQUAL(state(later), "pending");
}

CAF_TEST(the patterns of a scope cover its resources and prompts) {
  for (auto* each : {&peer, &other}) {
    each->capabilities["resources"] = each->capabilities["prompts"] = json::object();
    each->resources = {{{"uri", "x://y"}, {"name", "y"}}};
    each->prompts = {{{"name", "read_it"}}, {{"name", "drop_it"}}};
    for (const auto* method : {"resources/read", "prompts/get"})
      each->on[method] = [each](const json& request) { each->reply(request, json::object()); };
  }
  start();
  const auto agent =
      host->main_scope().child({.allow = {"peer__*", "other__read_*"}, .deny = {"*drop*"}});
  const auto listed = get(agent.resources()).value().resources;
  CAF_REQUIRE_EQUAL(listed.size(), 1u);
  CAF_CHECK_EQUAL(listed[0].server, "peer");
  strings prompts;
  const auto offered = get(agent.prompts());
  for (const auto& each : offered.value()) prompts.push_back(each.server + each.name);
  CAF_CHECK_EQUAL(prompts, (strings{"otherread_it", "peerread_it"}));
  CAF_CHECK_EQUAL(state(agent.read("peer", "x://y")), "ok");
  CAF_CHECK_EQUAL(state(agent.read("other", "x://y")), "denied not_sent");
  CAF_CHECK_EQUAL(state(agent.get_prompt("other", "read_it")), "ok");
  CAF_CHECK_EQUAL(state(agent.get_prompt("peer", "drop_it")), "denied not_sent");
  CAF_CHECK_EQUAL(other.count("resources/read") + peer.count("prompts/get"), 0u);
  CAF_CHECK_EQUAL(state(agent.prompts("other")), "ok");
  CAF_CHECK_EQUAL(state(agent.child({.allow = {"peer__*"}}).prompts("other")), "denied not_sent");
  CAF_CHECK_EQUAL(state(agent.child({.deny = {"peer__*"}}).resources("peer")), "denied not_sent");
  agent.close();
  CAF_CHECK_EQUAL(state(agent.resources()), "cancelled not_sent");
  CAF_CHECK_EQUAL(state(agent.read("peer", "x://y")), "cancelled not_sent");
}

CAF_TEST_FIXTURE_SCOPE_END()
