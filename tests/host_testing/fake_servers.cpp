#include "tests/host_testing/simulated.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST(a_fake_answers_and_records_its_calls) {
  simulated test;
  CAF_CHECK_EQUAL(test.host.main_scope().tools().at(0).name, "mcp__db__insert");
  test.simulation.advance(5s);
  CAF_CHECK_EQUAL(test.ask("insert", R"({"row":1})"), "done");
  test.db.set_answer("insert", reply::failure("full"));
  CAF_CHECK(test.call("insert").get()->is_error());
  const auto calls = test.db.calls();
  CAF_REQUIRE_EQUAL(calls.size(), 2u);
  CAF_CHECK_EQUAL(calls[0].tool, "insert");
  CAF_CHECK_EQUAL(std::string{calls[0].arguments.text()}, R"({"row":1})");
  CAF_CHECK_EQUAL(calls[0].time.count(), 5'000);
}

CAF_TEST(a_crash_during_a_write_means_that_it_may_have_run) {
  simulated test;
  test.db.crash_on("insert");
  CAF_CHECK_EQUAL(test.ask("insert"), "connection_lost may_have_run");
  CAF_CHECK_EQUAL(test.ask("insert"), "done");
  CAF_CHECK_EQUAL(test.db.launches(), 2u);
  CAF_CHECK_EQUAL(test.db.calls().size(), 2u);
}

CAF_TEST(a_read_is_repeated_and_a_new_answer_keeps_its_annotations) {
  simulated test;
  test.db.add_tool({.name = "count", .read_only = true}, [] { return 1; });
  test.db.set_answer("count", "2").crash_on("count");
  test.simulation.run();
  CAF_CHECK_EQUAL(test.ask("count"), "2");
  CAF_CHECK_EQUAL(test.db.calls().size(), 2u);
}

CAF_TEST(a_crash_between_writes_loses_state_unless_the_entry_is_remote) {
  simulated local;
  simulated remote{
      {.servers = {
           {.name = "db", .transport = transport_kind::http, .url = "http://localhost/mcp"}}}};
  for (auto* test : {&local, &remote}) {
    CAF_CHECK_EQUAL(test->ask("insert"), "done");
    test->db.crash();
    CAF_CHECK_EQUAL(test->ask("insert"), test == &local ? "state_lost not_sent" : "done");
  }
}

CAF_TEST(a_hanging_call_runs_into_its_entrys_timeout) {
  simulated test{{.servers = {{.name = "db", .command = "npx", .tool_timeout = 7s}}}};
  test.db.hang_on("insert");
  const auto hanging = test.call("insert");
  CAF_CHECK_EQUAL(test.ask("insert"), "done");
  test.simulation.advance(6'999ms);
  CAF_CHECK(!hanging.ready());
  CAF_CHECK_EQUAL(summary(hanging.get()), "timeout may_have_run");
  CAF_CHECK_EQUAL(test.simulation.now().count(), 7'000);
  test.simulation.advance(1h);
  CAF_CHECK(test.db.calls().at(0).cancelled);
  CAF_CHECK(!test.db.calls().at(1).cancelled);
  CAF_CHECK_EQUAL(test.db.launches(), 1u);
}

CAF_TEST(a_delayed_call_is_answered_that_much_later) {
  simulated test;
  test.db.delay_on("insert", 3s);
  CAF_CHECK_EQUAL(test.ask("insert"), "done");
  CAF_CHECK_EQUAL(test.simulation.now().count(), 3'000);
}

CAF_TEST(a_stalled_server_reads_its_calls_when_it_resumes_or_restarts) {
  simulated test;
  test.db.stall();
  const auto first = test.call("insert");
  CAF_CHECK(!first.wait_for(10s));
  CAF_CHECK(test.db.calls().empty());
  test.db.crash();
  test.db.resume();
  CAF_CHECK_EQUAL(test.status(), "connected");
  CAF_CHECK_EQUAL(summary(first.get()), "done");
  test.db.stall();
  const auto second = test.call("insert");
  test.simulation.run();
  test.db.resume();
  CAF_CHECK_EQUAL(summary(second.get()), "done");
  CAF_CHECK_EQUAL(test.db.calls().size(), 2u);
}

CAF_TEST(a_server_that_stays_stalled_is_replaced) {
  simulated test;
  test.db.stall();
  CAF_CHECK_EQUAL(test.ask("insert"), "timeout may_have_run");
  test.simulation.advance(31s);
  CAF_CHECK_EQUAL(test.db.launches(), 2u);
}

CAF_TEST(failed_launches_climb_the_ladder) {
  simulated test;
  test.db.fail_launches();
  test.db.crash();
  CAF_CHECK_EQUAL(test.status(), "reconnecting");
  test.simulation.advance(8s);
  CAF_CHECK_EQUAL(test.status(), "failed");
  test.db.fail_launches(false);
  CAF_CHECK_EQUAL(test.ask("insert"), "done");
}

CAF_TEST(a_crash_storm_opens_the_breaker) {
  simulated test;
  for (int crash = 0; crash < 6; ++crash) {
    CAF_CHECK_EQUAL(test.status(), "connected");
    test.db.crash();
  }
  CAF_CHECK_EQUAL(test.status(), "suspended");
  CAF_CHECK_EQUAL(test.ask("insert"), "suspended not_sent");
  CAF_CHECK(test.host.reconnect("db").get().has_value());
}

CAF_TEST(the_host_hears_of_changed_tools) {
  simulated test;
  int changes = 0;
  const auto listening = test.host.on_tools_changed([&] { ++changes; });
  test.db.set_answer("erase", "gone").remove_tool("insert");
  test.simulation.run();
  CAF_CHECK(changes > 0);
  const auto tools = test.host.main_scope().tools();
  CAF_REQUIRE_EQUAL(tools.size(), 1u);
  CAF_CHECK_EQUAL(tools[0].own_name, "erase");
}

CAF_TEST(a_wrong_name_is_reported) {
  simulated test{{.servers = {{.name = "other", .command = "/bin/true"}}}};
  CHECK_CONTAINS(test.host.connect("other").get().error().message, "no fake server \"other\"");
  CHECK_CONTAINS(thrown_by<std::invalid_argument>([&] { test.db.crash_on("mcp__db__insert"); }),
                 "has no tool \"mcp__db__insert\"");
  CAF_CHECK(test.host.connect(server_config{.name = "second", .command = "db"}).get().has_value());
}
