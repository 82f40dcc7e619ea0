#include "tests/actors/stage.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct called_server : stage {
  fake_server& peer = add("peer");

  void report_progress(int done) {
    const auto token = peer.last("tools/call")["params"]["_meta"]["progressToken"];
    peer.notify("notifications/progress", {{"progressToken", token}, {"progress", done}});
  }

  std::string id_of_last_call() const { return peer.last("tools/call")["id"].dump(); }

  pending<tool_result> write_bytes(const scope& through, const std::string& server_name,
                                   int bytes) {
    return through.call(tool_id{server_name, "write"}, {{"text", std::string(bytes, 'x')}});
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(call_tests, called_server)

CAF_TEST(replies find their own calls in any order) {
  start();
  const auto first = call("peer", "write");
  const auto second = host->open_scope("other").call("mcp__peer__write", {});
  run();
  peer.reply(peer.all("tools/call")[1], text_result("second"));
  peer.reply(peer.all("tools/call")[0], text_result("first"));
  CAF_CHECK_EQUAL(get(first)->text(), "first");
  CAF_CHECK_EQUAL(get(second)->text(), "second");
}

CAF_TEST(calls that waited for the connection are sent in order) {
  peer.held = {"initialize"};
  start();
  for (int number = 0; number < 5; ++number)
    host->main_scope().call("mcp__peer__write", {{"number", number}});
  run();
  peer.serve(peer.last("initialize"));
  run();
  CAF_REQUIRE_EQUAL(peer.count("tools/call"), 5U);
  for (int number = 0; const auto& request : peer.all("tools/call"))
    CAF_CHECK(request["params"]["arguments"]["number"] == number++);
}

CAF_TEST(wrong names and arguments are refused with a suggestion) {
  start();
  CHECK_CONTAINS(get(call("peer", "ehco")).error().message, "did you mean \"echo\"?");
  CHECK_CONTAINS(get(host->main_scope().call("mcp__pear__echo", {})).error().message,
                 "did you mean \"mcp__peer__echo\"?");
  CAF_CHECK_EQUAL(state(host->main_scope().call("mcp__peer__echo", json::array({1}))),
                  "usage not_sent");
  CAF_CHECK_EQUAL(peer.count("tools/call"), 0U);
}

CAF_TEST(arguments from a failed parse are refused and not sent as none) {
  start();
  const auto broken = json::parse("{\"path\":", nullptr, false);
  for (const auto& arguments : {broken, json{{"paths", json::array({broken})}}}) {
    CAF_CHECK_EQUAL(state(host->main_scope().call("mcp__peer__echo", arguments)), "usage not_sent");
    CAF_CHECK_EQUAL(state(host->main_scope().call(tool_id{"peer", "echo"}, arguments)),
                    "usage not_sent");
  }
  CAF_CHECK_EQUAL(peer.count("tools/call"), 0U);
}

CAF_TEST(an error from the server keeps its own object) {
  start();
  const auto write = call("peer", "write");
  peer.fail(peer.last("tools/call"), -32603, {{"why", "disk"}});
  CAF_CHECK_EQUAL(state(write), "server_error may_have_run");
  CAF_CHECK(get(write).error().rpc.value()["data"]["why"] == "disk");
}

CAF_TEST(a call times out without progress and the server is told) {
  start();
  const auto write = call("peer", "write");
  advance(59s);
  report_progress(1);
  advance(59'999ms);
  CAF_CHECK_EQUAL(state(write), "pending");
  advance(1ms);
  CAF_CHECK_EQUAL(state(write), "timeout may_have_run");
  CAF_CHECK(peer.last("notifications/cancelled")["params"]["requestId"] ==
            peer.last("tools/call")["id"]);
  const auto late = peer.last("tools/call");
  const auto next = call("peer", "write");
  peer.reply(late, text_result("late"));
  CAF_CHECK_EQUAL(state(next), "pending");
}

CAF_TEST(progress cannot keep a call alive beyond thirty minutes) {
  start();
  const auto write = call("peer", "write");
  for (int step = 1; step < 60; ++step) {
    advance(30s);
    report_progress(step);
  }
  advance(29'999ms);
  CAF_CHECK_EQUAL(state(write), "pending");
  advance(1ms);
  CHECK_CONTAINS(get(write).error().message, "30 min");
}

CAF_TEST(the timeout of a caller covers waiting and running) {
  add("slow").held = {"initialize"};
  start();
  const auto waiting = call("slow", "write", {.timeout = 2s});
  const auto running = call("peer", "write", {.timeout = 2s});
  advance(1999ms);
  report_progress(1);
  CAF_CHECK_EQUAL(state(running), "pending");
  advance(1ms);
  CAF_CHECK_EQUAL(state(waiting), "timeout not_sent");
  CAF_CHECK_EQUAL(state(running), "timeout may_have_run");
}

CAF_TEST(cancellation reaches the server and a waiting call is never sent) {
  auto& slow = add("slow");
  slow.held = {"initialize"};
  start();
  const auto running = call("peer", "write");
  const auto waiting = call("slow", "write");
  running.cancel();
  waiting.cancel();
  CAF_CHECK_EQUAL(state(running), "cancelled may_have_run");
  CAF_CHECK_EQUAL(state(waiting), "cancelled not_sent");
  CAF_CHECK_EQUAL(peer.count("notifications/cancelled"), 1U);
  slow.serve(slow.last("initialize"));
  CAF_CHECK_EQUAL(status("slow"), "connected");
  CAF_CHECK_EQUAL(slow.count("tools/call"), 0U);
}

CAF_TEST(progress coalesces while its callback is busy) {
  start();
  std::vector<double> seen;
  call("peer", "write",
       {.on_progress = [&](const progress& report) { seen.push_back(report.done); }});
  report_progress(1);
  run();
  hold_callbacks = true;
  for (int step = 2; step <= 100; ++step) report_progress(step);
  run();
  hold_callbacks = false;
  run();
  CAF_CHECK_EQUAL(seen, (std::vector<double>{1, 100}));
}

CAF_TEST(an unreadable reply fails its own call at once) {
  start();
  const auto bystander = call("peer", "write");
  const auto victim = call("peer", "write");
  peer.send_line(R"({"jsonrpc":"2.0","id":)" + id_of_last_call() + R"(,"result":{"x":NaN}})");
  CHECK_CONTAINS(get(victim).error().message, "could not be read");
  const auto empty = call("peer", "write");
  peer.send_line(R"({"jsonrpc":"2.0","id":)" + id_of_last_call() + "}");
  CAF_CHECK_EQUAL(state(empty), "server_error may_have_run");
  CAF_CHECK_EQUAL(state(bystander), "pending");
}

CAF_TEST(an unreadable reply without an id fails the call that is left over) {
  start();
  const auto victim = call("peer", "write");
  const auto bystander = call("peer", "write");
  peer.send_line(R"({"result":{"content":[{"type":"te)");
  CAF_CHECK_EQUAL(state(victim), "pending");
  peer.reply(peer.last("tools/call"), text_result("fine"));
  CAF_CHECK_EQUAL(state(bystander), "ok");
  CAF_CHECK_EQUAL(state(victim), "server_error may_have_run");
}

CAF_TEST(a server takes so many pending calls and no more) {
  setup.settings.limits.pending_calls = 3;
  start();
  for (int count = 0; count < 3; ++count) CAF_CHECK_EQUAL(state(call("peer", "write")), "pending");
  CHECK_CONTAINS(get(call("peer", "echo")).error().message, "3 pending calls");
  peer.reply(peer.last("tools/call"), text_result(""));
  run();
  CAF_CHECK_EQUAL(state(call("peer", "echo")), "ok");
}

CAF_TEST(the size of one call and of all queued for a server are limited) {
  setup.settings.limits.message_bytes = 1024;
  setup.settings.limits.queued_bytes = 2048;
  start();
  const auto main = host->main_scope();
  CHECK_CONTAINS(get(write_bytes(main, "peer", 1024)).error().message, "1 KiB a message");
  CAF_CHECK_EQUAL(state(write_bytes(main, "peer", 1000)), "pending");
  CAF_CHECK_EQUAL(state(write_bytes(main, "peer", 1000)), "pending");
  CHECK_CONTAINS(get(write_bytes(main, "peer", 1000)).error().message, "2 KiB queued");
}

CAF_TEST(no server or scope can take the whole memory budget) {
  setup.settings.limits.memory_bytes = 10'000;
  add("other");
  start();
  const auto greedy = host->open_scope("greedy");
  CAF_CHECK_EQUAL(state(write_bytes(greedy, "peer", 4500)), "pending");
  CAF_CHECK_EQUAL(state(write_bytes(greedy, "other", 1000)), "limit not_sent");
  CAF_CHECK_EQUAL(state(write_bytes(host->main_scope(), "peer", 1000)), "limit not_sent");
  CAF_CHECK_EQUAL(state(write_bytes(host->main_scope(), "other", 1000)), "pending");
}

CAF_TEST(modern requests carry their envelope) {
  peer.modern = true;
  options.client_name = "editor";
  start();
  CAF_CHECK_EQUAL(state(call("peer", "echo")), "ok");
  CAF_CHECK_EQUAL(peer.count("initialize"), 0U);
  for (const auto& request : peer.received) {
    const auto& meta = request["params"]["_meta"];
    CAF_CHECK(meta.at("io.modelcontextprotocol/protocolVersion") == "2026-07-28");
    CAF_CHECK(meta.at("io.modelcontextprotocol/clientCapabilities").is_object());
    CAF_CHECK(meta.at("io.modelcontextprotocol/clientInfo")["name"] == "editor");
  }
  const auto odd = call("peer", "write");
  peer.reply(peer.last("tools/call"), {{"resultType", "surprise"}});
  CAF_CHECK_EQUAL(state(odd), "server_error may_have_run");
}

CAF_TEST(reads and prompts ask for progress too and time out without it) {
  start();
  const auto reading = host->read("peer", "file:///a");
  const auto prompting = host->get_prompt("peer", "review");
  advance(59s);
  for (const auto* method : {"resources/read", "prompts/get"})
    peer.notify("notifications/progress",
                {{"progressToken", peer.last(method)["params"]["_meta"]["progressToken"]}});
  advance(59s);
  CAF_CHECK_EQUAL(state(reading) + ' ' + state(prompting), "pending pending");
  advance(1s);
  CAF_CHECK_EQUAL(state(reading), "timeout may_have_run");
  CAF_CHECK_EQUAL(state(prompting), "timeout may_have_run");
}

CAF_TEST_FIXTURE_SCOPE_END()
