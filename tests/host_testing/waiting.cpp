#include <future>

#include "tests/host_testing/simulated.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct detached_task {
  struct promise_type {
    detached_task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

detached_task insert_twice(const simulated& test, std::string& heard) {
  for (int count = 0; count < 2; ++count) {
    const auto call = test.call("insert");
    heard += summary(co_await call) + ';';
  }
}

/// Connects the tool `mcp__own__run`, and calls it.
pending<tool_result> run_in_process(host& owner, const handler& function) {
  local_server own{{.name = "own"}};
  own.add_tool({.name = "run"}, function);
  owner.connect("own", own).get().value();
  return owner.main_scope().call("mcp__own__run", {});
}

}  // namespace

CAF_TEST(callbacks_and_coroutines_run_with_the_simulation) {
  simulated test;
  std::string heard;
  test.db.crash_on("insert");
  insert_twice(test, heard);
  CAF_CHECK_EQUAL(heard, "");
  test.simulation.run();
  CAF_CHECK_EQUAL(heard, "connection_lost may_have_run;done;");
  test.call("insert").then([&](const auto&) { heard = test.ask("insert"); });
  test.simulation.run();
  CAF_CHECK_EQUAL(heard, "usage may_have_run");
}

CAF_TEST(a_get_that_waits_for_an_unanswered_approval_throws) {
  simulated test;
  std::optional<responder<bool>> held;
  const auto careful = test.host.open_scope(
      "careful",
      {.approve = [&](const approval_request&, const responder<bool>& answer) { held = answer; }});
  const auto call = careful.call("mcp__db__insert", {});
  CHECK_CONTAINS(thrown_by<std::logic_error>([&] { call.get(); }), "would never end");
  held.value()(true);
  CAF_CHECK_EQUAL(summary(call.get()), "done");
}

CAF_TEST(without_max_wait_only_the_test_moves_the_clock) {
  simulated test{{}, {.max_wait = 0s}};
  CAF_CHECK_EQUAL(test.ask("insert"), "done");
  test.db.hang_on("insert");
  const auto call = test.call("insert");
  CHECK_CONTAINS(thrown_by<std::logic_error>([&] { call.get(); }), "max_wait of 0 ms");
  CAF_CHECK_EQUAL(test.simulation.now().count(), 0);
  CAF_CHECK(call.wait_for(1h));
  CAF_CHECK_EQUAL(test.simulation.now().count(), 60'000);
}

CAF_TEST(a_handler_may_wait_while_the_test_goes_on) {
  simulated test;
  test.db.delay_on("insert", 20s);
  const auto outer = run_in_process(test.host, [&](const request&) {
    const auto inner = test.call("insert");
    const bool early = inner.wait_for(5s);
    const auto gave_up = std::to_string(test.simulation.now().count());
    return early ? "early" : gave_up + ' ' + summary(inner.get());
  });
  test.simulation.run();
  CAF_CHECK_EQUAL(test.simulation.now().count(), 0);
  CAF_CHECK_EQUAL(test.ask("insert"), "done");
  CAF_CHECK_EQUAL(summary(outer.get()), "5000 done");
}

CAF_TEST(a_handler_may_wait_for_its_question_and_its_progress_arrives) {
  testing::simulation simulation;
  simulation.add_server("db").add_tool({.name = "ask"}, [](const request& call) {
    const auto answer =
        call.elicit({{"message", "Sure?"}, {"requestedSchema", {{"type", "object"}}}}).get();
    call.report({.done = 1});
    return answer->value().at("action");
  });
  const auto owner = simulation.make_host(
      {}, {.on_elicit = [](const question&, const responder<json_text>& answer) {
        answer(json_text::from({{"action", "decline"}}));
      }});
  double done = 0;
  const auto call = owner.main_scope().call(
      "mcp__db__ask", {}, {.on_progress = [&](const progress& state) { done = state.done; }});
  CAF_CHECK_EQUAL(summary(call.get()), "decline");
  CAF_CHECK_EQUAL(done, 1.0);
}

CAF_TEST(a_host_may_end_with_a_handler_waiting_and_after_its_simulation) {
  std::string heard;
  std::optional<pending<tool_result>> call;
  {
    auto owner = [] {
      testing::simulation simulation;
      simulation.add_server("db").set_answer("insert", "done").hang_on("insert");
      return simulation.make_host();
    }();
    call = run_in_process(owner, [&heard, agent = owner.main_scope()](const request&) {
      return heard = summary(agent.call("mcp__db__insert", {}).get());
    });
    CAF_CHECK(!call->wait_for(1s));
  }
  CAF_CHECK_EQUAL(heard, "cancelled may_have_run");
  call->then([&](const auto& outcome) { heard = outcome ? "ok" : "failed"; });
  CAF_CHECK_EQUAL(heard, "failed");
}

CAF_TEST(the_code_under_test_may_wait_on_threads_of_its_own) {
  simulated test;
  std::vector<std::future<std::string>> agents(4);
  for (auto& agent : agents)
    agent = std::async(std::launch::async, [&] { return test.ask("insert"); });
  for (auto& agent : agents) CAF_CHECK_EQUAL(agent.get(), "done");
}

CAF_TEST(a_handler_that_blocks_on_something_else_is_reported) {
  simulated test{{}, {.block_limit = 3s}};
  std::promise<void> release;
  const auto call =
      run_in_process(test.host, [released = release.get_future().share()](const request&) {
        released.wait();
        return "late";
      });
  CHECK_CONTAINS(thrown_by<std::logic_error>([&] { call.get(); }), "blocked the simulation");
  release.set_value();
  CAF_CHECK_EQUAL(summary(call.get()), "late");
}
