#include "tests/chat_protocol/opencode_events.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct turn_fixture {
  const session_events top{"top"};
  const session_events child{"child"};
  protocol::opencode_normaliser normaliser{"top"};
  const event_list opening{top.prompt("u1", 100), top.status("busy"), top.reply_begins("m1", 110)};

  turn_fixture() {
    normaliser.begin_turn(std::chrono::milliseconds{50});
    feed(normaliser, opening);
  }

  std::string after(const event_list& events) { return outline(feed(normaliser, events)); }

  std::string ending() { return after({top.reply_ends("m1", 110, "stop"), top.status("idle")}); }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(opencode_turn_tests, turn_fixture)

CAF_TEST(the last piece of a reply has its whole model id and usage and stop reason) {
  feed(normaliser, top.prose("m1", "p", "text", "hello"));
  const auto last = feed(normaliser, {top.reply_ends("m1", 110, "length")}).at(0);
  CAF_CHECK(std::get<assistant_message>(last.body) ==
            (assistant_message{{text_block{"hello"}}, "m1", "p/maker/m", "max_tokens", {10, 1}}));
}

CAF_TEST(text that closes late still comes before the call that follows it) {
  auto events = top.prose("m1", "p", "text", "first");
  events.insert(events.end() - 1, top.tool("m1", "c", "x", "'status':'running','input':{}"));
  CAF_CHECK_EQUAL(after(events), "text \"first\"\nuse c x {}\n");
  CHECK_CONTAINS('\n' + ending(), "\nresult success \"first\"");
}

CAF_TEST(a call waits for its input and keeps an id of its own) {
  CAF_CHECK_EQUAL(after({top.tool("m1", "c", "bash", "'status':'running','input':{}")}), "");
  const std::string done = "'status':'completed','input':{'command':'ls'},'output':'x'";
  CAF_CHECK_EQUAL(after({top.tool("m1", "c", "bash", done), top.reply_begins("m2", 120),
                         top.tool("m2", "c", "bash", done)}),
                  "use c Bash {\"command\":\"ls\"}\nok c \"x\"\n"
                  "use c_2 Bash {\"command\":\"ls\"}\nok c_2 \"x\"\n");
}

CAF_TEST(a subtask part of a reply is an Agent call with the id of the part) {
  CAF_CHECK_EQUAL(
      after({top.part("m1", "sub", "'type':'subtask','prompt':'go','description':'d'")}),
      R"(use sub Agent {"description":"d","prompt":"go","subagent_type":"general-purpose"})"
      "\n");
  event_list events{child.created("top"), child.reply_begins("m2", 120)};
  events += child.prose("m2", "p", "text", "found");
  events += {child.reply_ends("m2", 120, "stop"), child.status("idle")};
  CAF_CHECK_EQUAL(after(events), "sub> text \"found\"\nok sub \"found\"\n");
}

CAF_TEST(a subtask part and its task call are one Agent call) {
  after({top.part("m1", "sub", "'type':'subtask','prompt':'go','agent':'explore'")});
  CAF_CHECK_EQUAL(after({top.tool("m1", "c", "task", "'status':'pending','input':{}"),
                         top.tool("m1", "c", "task",
                                  "'status':'completed','input':{'prompt':'go'},'output':'x'")}),
                  "ok sub \"x\"\n");
}

CAF_TEST(only its own session or an error without a session ends a turn) {
  after({top.tool("m1", "c", "task",
                  "'status':'running','input':{'prompt':'go'},'metadata':{'sessionId':'child'}")});
  for (const auto& other : {child, session_events{"stranger"}})
    CAF_CHECK_EQUAL(after({other.error("no"), other.status("idle")}), "");
  CAF_CHECK(!normaliser.is_waiting());
  CHECK_CONTAINS(after({loose("{'type':'session.error','properties':{'error':{'name':'Gone'}}}")}),
                 "result error_during_execution server_error \"Gone\"");
}

CAF_TEST(a turn that is idle waits for its open message until told to give up) {
  auto events = top.prose("m1", "p", "text", "half");
  events.back() = top.status("idle");
  CAF_CHECK_EQUAL(outline(normaliser.give_up_waiting()), "");
  CAF_CHECK_EQUAL(after(events), "");
  CAF_CHECK(normaliser.is_waiting());
  CHECK_CONTAINS(outline(normaliser.give_up_waiting()), "text \"half\"\nresult success");
  CAF_CHECK(!normaliser.is_waiting());
}

CAF_TEST(echoes of a turn do not touch the next) {
  ending();
  normaliser.begin_turn(std::chrono::milliseconds{200});
  CAF_CHECK_EQUAL(after({top.status("busy"), top.error("late"), top.status("idle"), opening[0],
                         top.reply_ends("m1", 110, "stop")}),
                  "");
  CAF_CHECK_EQUAL(after({top.prompt("u2", 210), top.status("idle"), top.status("busy")}),
                  "system init\n");
  CAF_CHECK(!normaliser.is_waiting());
  CAF_CHECK_EQUAL(after({top.reply_ends("m2", 220, "stop"), top.status("idle")}),
                  "result success \"\" stop=end_turn tokens=10/1/0/0 $0.500000 11ms\n");
}

CAF_TEST(a prompt that fails before it is stored does not hang) {
  ending();
  normaliser.begin_turn(std::chrono::milliseconds{200});
  after({top.error("no such agent")});
  CHECK_CONTAINS(outline(normaliser.give_up_waiting()), "server_error \"no such agent\"");
}

CAF_TEST(an error that OpenCode gets over does not fail the turn) {
  after({top.error("too long"), top.reply_ends("m1", 110, "error"), top.prompt("u2", 120)});
  auto events = event_list{
      top.part("u2", "c", "'type':'compaction'"),
      top.event("message.updated", "'info':{'id':'m2','role':'assistant','summary':true}")};
  events += top.prose("m2", "p", "text", "a summary");
  events += {top.reply_ends("m2", 130, "stop"), top.status("idle")};
  CHECK_CONTAINS(after(events), "system compact_boundary\nresult success");
}

CAF_TEST(a retry is announced) {
  const auto messages =
      feed(normaliser,
           {top.event("session.status", "'status':{'type':'retry','attempt':2,'message':'busy'}")});
  CAF_CHECK(std::get<system_message>(messages.at(0).body) ==
            (system_message{"api_retry", loose("{'attempt':2,'error':'busy'}")}));
}

CAF_TEST(recovery finds new requests and closes those that were answered) {
  auto events = opening;
  const std::string running = "'status':'running','input':{'command':'ls'}";
  events += {top.tool("m1", "a", "bash", running), top.permission("m1", "a")};
  after(events);
  events += {top.event("permission.replied", "'requestID':'per_a'"),
             top.event("question.asked", "'id':'q','questions':[{'question':'Why?'}]")};
  CAF_CHECK_EQUAL(outline(normaliser.recover(snapshot_after(events, normaliser))),
                  "closed per_a\nask q AskUserQuestion  \"Why?\"\n");
  CAF_CHECK(normaliser.is_question("q"));
  CAF_CHECK(!normaliser.is_question("per_a"));
}

CAF_TEST(recovery does not take the history of a resumed session for the turn) {
  auto events = opening;
  events += top.prose("m1", "p", "text", "yesterday");
  events += {top.reply_ends("m1", 110, "stop"), top.status("idle")};
  protocol::opencode_normaliser resumed{"top"};
  resumed.begin_turn(std::chrono::milliseconds{500});
  CAF_CHECK_EQUAL(outline(resumed.recover(snapshot_after(events, resumed))), "");
  CHECK_CONTAINS(outline(resumed.give_up_waiting()), "OpenCode did not answer the prompt");
}

CAF_TEST_FIXTURE_SCOPE_END()
