#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct tasking_server : stage {
  fake_server& peer = add("peer");
  json task{{"taskId", "t1"}, {"status", "working"}, {"pollIntervalMs", 5000}};

  tasking_server() {
    peer.modern = true;
    peer.on["tasks/get"] = [this](const json& request) { peer.reply(request, task); };
    peer.on["tasks/update"] = [this](const json& request) { peer.reply(request, json::object()); };
    peer.on["tools/call"] = [this](const json& request) {
      auto created = task;
      created["resultType"] = "task";
      peer.reply(request, created);
    };
  }

  void complete() { task.update({{"status", "completed"}, {"result", text_result("done")}}); }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(task_tests, tasking_server)

CAF_TEST(a task is polled at its pace and outlasts the limit on silence) {
  start();
  strings news;
  const auto running =
      call("peer", "write",
           {.on_progress = [&](const progress& step) { news.push_back(step.message); }});
  task["statusMessage"] = "halfway";
  advance(2min);
  CAF_CHECK_EQUAL(peer.count("tasks/get"), 24U);
  CAF_CHECK_EQUAL(news, strings{"halfway"});
  complete();
  advance(5s);
  CAF_CHECK_EQUAL(get(running)->text(), "done");
  CAF_CHECK_EQUAL(peer.count("tools/call"), 1U);
}

CAF_TEST(a task is cancelled by its own method at the limit or on request) {
  task["pollIntervalMs"] = 55'000;
  start();
  const auto endless = call("peer", "write");
  advance(30min - 1ms);
  CAF_CHECK_EQUAL(state(endless), "pending");
  advance(1ms);
  CAF_CHECK_EQUAL(state(endless), "timeout may_have_run");

  peer.on.erase("tasks/get");
  const auto unwanted = call("peer", "write");
  advance(55s);
  unwanted.cancel();
  CAF_CHECK_EQUAL(state(unwanted), "cancelled may_have_run");
  CAF_CHECK_EQUAL(peer.count("tasks/cancel"), 2U);
  CAF_CHECK_EQUAL(peer.last("tasks/cancel")["params"]["taskId"], "t1");
  CAF_CHECK_EQUAL(peer.count("notifications/cancelled"), 0U);
}

CAF_TEST(a task survives reconnects and its call is never repeated) {
  start();
  const auto running = call("peer", "write");
  for (int round = 0; round < 2; ++round) {
    peer.crash();
    advance(5s);
  }
  complete();
  advance(5s);
  CAF_CHECK_EQUAL(get(running)->text(), "done");
  CAF_CHECK_EQUAL(peer.count("tools/call"), 1U);
}

CAF_TEST(a poll that falls due after the ladder asks for a connection as a call does) {
  task["pollIntervalMs"] = 20'000;
  start();
  for (const bool comes_back : {true, false}) {
    task["status"] = "working";
    const auto running = call("peer", "write");
    peer.missing = true;
    peer.crash();
    advance(15s);
    peer.missing = !comes_back;
    complete();
    advance(15s);
    CAF_CHECK_EQUAL(state(running), comes_back ? "ok" : "unreachable may_have_run");
  }
  CAF_CHECK_EQUAL(peer.count("tools/call"), 2U);
}

CAF_TEST(an answer that comes after the ladder asks for a connection as a call does) {
  std::optional<responder<json_text>> person;
  options.on_elicit = [&](const question&, responder<json_text> answer) {
    person = std::move(answer);
  };
  start();
  const auto running = call("peer", "write");
  task.update({{"status", "input_required"},
               {"inputRequests", {{"sure", {{"method", "elicitation/create"}}}}}});
  advance(10s);
  CAF_REQUIRE(person.has_value());
  peer.missing = true;
  peer.crash();
  advance(15s);
  CAF_REQUIRE_EQUAL(status("peer"), "failed");
  peer.missing = false;
  complete();
  (*person)(json_text::from({{"action", "decline"}}));
  advance(15s);
  CAF_CHECK_EQUAL(state(running), "ok");
  CAF_CHECK_EQUAL(peer.count("tasks/update"), 1U);
  CAF_CHECK_EQUAL(peer.count("tools/call"), 1U);
}

CAF_TEST(a task that cannot be polled for a minute is cancelled) {
  peer.on["tasks/get"] = [this](const json& request) { peer.fail(request, -32603); };
  start();
  const auto running = call("peer", "write");
  advance(1min);
  CAF_CHECK_EQUAL(state(running), "pending");
  advance(10s);
  CAF_CHECK_EQUAL(state(running), "server_error may_have_run");
  CAF_CHECK_EQUAL(peer.count("tasks/cancel"), 1U);
}

CAF_TEST(each question of a task is asked and answered once) {
  int asked = 0;
  options.on_elicit = [&](const question&, const responder<json_text>& answer) {
    ++asked;
    answer(json_text::from({{"action", "decline"}}));
  };
  start();
  const auto running = call("peer", "write");
  task.update({{"status", "input_required"},
               {"inputRequests", {{"sure", {{"method", "elicitation/create"}}}}}});
  advance(20s);
  CAF_CHECK_EQUAL(asked, 1);
  CAF_CHECK_EQUAL(peer.count("tasks/update"), 1U);
  CAF_CHECK_EQUAL(peer.last("tasks/update")["params"]["inputResponses"]["sure"]["action"],
                  "decline");
  complete();
  advance(5s);
  CAF_CHECK_EQUAL(state(running), "ok");
}

CAF_TEST(a task that fails or is cancelled or forgotten fails its call) {
  start();
  const json failure{{"code", -32603}, {"message", "disk full"}};
  for (const auto& [change, words] :
       {std::pair{json{{"status", "failed"}, {"error", failure}}, "disk full"},
        {json{{"status", "cancelled"}}, "cancelled"},
        {json{{"status", "completed"}}, "without saying how"},
        {json{}, "refused"}}) {
    task["status"] = "working";
    const auto running = call("peer", "write");
    if (change.is_null())
      peer.on["tasks/get"] = [this](const json& request) { peer.fail(request, -32602); };
    else
      task.update(change);
    advance(5s);
    CAF_CHECK_EQUAL(state(running), "server_error may_have_run");
    CHECK_CONTAINS(get(running).error().message, words);
  }
}

CAF_TEST(a task fails at its next poll if its server has been suspended) {
  start();
  const auto running = call("peer", "write");
  for (int round = 0; round < 6; ++round, run()) peer.crash();
  advance(5s);
  CAF_CHECK_EQUAL(state(running), "suspended may_have_run");
}

CAF_TEST_FIXTURE_SCOPE_END()
