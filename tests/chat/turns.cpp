// Turns, subscribers and supervision, on an engine of the host's own.

#include <sys/stat.h>

#include <fstream>
#include <future>

#include "protocol/json/view.hpp"
#include "tests/chat/support/puppet.hpp"
#include "tests/support/process_watch.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(turns, puppet_show)

CAF_TEST(a turn is its prompt and what the engine says and one result) {
  const auto talk = start();
  CAF_CHECK(!say(talk, "echo Hello").is_error);
  const auto messages = listener{talk}.turn(1);
  CAF_CHECK_EQUAL(gist(messages), "text \"echo Hello\"\ntext \"Hello\"\nresult success \"Hello\"");
  for (const auto& message : messages) CAF_CHECK_EQUAL(message.session_id, talk.id());
  CAF_CHECK(messages[0].uuid != messages[1].uuid);
  const auto info = talk.info().get().value();
  CAF_CHECK_EQUAL(info.title, "echo Hello");
  CAF_CHECK(info.turns == 1 && info.last_sequence == 3 && info.state == chat_state::idle);
}

CAF_TEST(a prompt during a turn is queued) {
  const auto talk = start();
  CAF_CHECK_EQUAL(talk.send({"one"}).get().value(), 1U);
  CAF_CHECK_EQUAL(talk.send({"two"}).get().value(), 2U);
  const auto first = engine->expect("prompt one");
  CAF_CHECK_EQUAL(talk.info().get()->queued, 1U);
  first.finish();
  engine->expect("prompt two").finish();
  CAF_CHECK(!talk.wait(2).get()->is_error);
  CHECK_CONTAINS(refusal_of(talk.wait(3)), "usage: the chat has no turn 3");
}

CAF_TEST(the queue and a prompt have limits) {
  const auto talk = start();
  CHECK_CONTAINS(refusal_of(talk.send({" \n"})), "usage: the prompt is empty");
  CHECK_CONTAINS(refusal_of(talk.send({"a", {{"audio/ogg", "x"}}})), "not \"audio/ogg\"");
  CHECK_CONTAINS(refusal_of(talk.send({std::string(25 << 20, 'a')})), "limited to 24 MiB");
  for (int count = 0; count <= 64; ++count) talk.send({"wait"}).get().value();
  CHECK_CONTAINS(refusal_of(talk.send({"wait"})), "limit: at most 64 prompts");
}

CAF_TEST(a subscriber that leaves and returns gets every event once) {
  // Far more than the stream keeps in memory.
  constexpr std::uint64_t deltas = 1500;
  const auto talk = start();
  listener before{talk};
  talk.send({"go"});
  const auto turn = engine->expect("prompt go");
  const auto write = [&](std::uint64_t from, std::uint64_t to) {
    for (auto index = from; index < to; ++index)
      turn.stream(std::to_string(index) + std::string(400, '.'));
  };
  write(0, 100);
  before.next("50...");
  auto events = before.leave();
  write(100, deltas - 100);
  listener{talk, events.back().sequence}.next("1399...");
  listener after{talk, events.back().sequence};
  write(deltas - 100, deltas);
  turn.finish();
  after.next("\"result\"");
  for (const auto& event : after.leave()) events.push_back(event);
  CAF_REQUIRE_EQUAL(events.size(), deltas + 3);
  std::uint64_t in_place = 0;
  for (std::uint64_t index = 0; index < deltas; ++index)
    in_place += events[index + 1].sequence == index + 2 &&
                std::stoull(std::get<stream_event>(events[index + 1].message.body).delta) == index;
  CAF_CHECK_EQUAL(in_place, deltas);
  CHECK_CONTAINS(listener(talk, deltas + 4).end().message, "no event 1504");
}

CAF_TEST(a subscriber that stalls or throws delays nobody) {
  const auto talk = start();
  std::promise<void> go_on;
  const auto stalled =
      talk.watch([gate = go_on.get_future().share()](auto&) { gate.wait_for(3 * patience); });
  const auto throwing = talk.watch([](auto&) { throw std::runtime_error{"oops"}; });
  listener other{talk};
  say(talk, "echo one");
  say(talk, "echo two");
  CHECK_CONTAINS(gist(other.turn(2)), "text \"two\"");
  go_on.set_value();
}

CAF_TEST(a request waits for the first answer) {
  const auto talk = start();
  listener heard{talk};
  talk.send({"go"});
  const auto turn = engine->expect("prompt go");
  const auto input = protocol::unchecked_json("{}");
  turn.write(tool_use_block{"t1", "Bash", input});
  turn.output->emit({.body = chat_request{"r1", "Bash", "t1", input}});
  CAF_CHECK_EQUAL(heard.next_request().id, "r1");
  CAF_CHECK(talk.info().get()->state == chat_state::waiting);
  CHECK_CONTAINS(refusal_of(talk.answer("r1", {true, {}, {{"Red"}}})), "has 0 questions");
  CAF_CHECK_EQUAL(refusal_of(talk.answer("r1", {})), "fine");
  CHECK_CONTAINS(refusal_of(talk.answer("r1", {.allow = true})), "no request \"r1\" waits");
  engine->expect("deny r1").finish();
  CHECK_CONTAINS(gist(heard.turn(1)), "ask r1 Bash t1\nclosed r1\nfailed t1");
}

CAF_TEST(cancelling keeps partial text and drops the queue and spares other chats) {
  const auto talk = start();
  const auto other = start();
  other.send({"other"});
  const auto bystander = engine->expect("prompt other");
  talk.send({"one"});
  talk.send({"two"});
  engine->expect("prompt one").stream("Half a");
  const auto cancelled = talk.cancel();
  engine->expect("cancel").output->emit({.body = turn_result{.is_error = true}});
  CAF_CHECK_EQUAL(refusal_of(cancelled), "fine");
  listener heard{talk};
  const std::string ending = "result error_during_execution cancelled \"cancelled\"";
  CAF_CHECK_EQUAL(gist(heard.turn(1)), "text \"one\"\ntext \"Half a\"\n" + ending);
  CAF_CHECK_EQUAL(gist(heard.turn(2)), "text \"two\"\n" + ending);
  bystander.finish();
  CAF_CHECK(!other.wait(1).get()->is_error);
  CAF_CHECK_EQUAL(refusal_of(talk.cancel()), "fine");
}

CAF_TEST(a cancellation while the session is being opened follows the prompt) {
  const auto pipe = home.path() / "pipe";
  CAF_REQUIRE_EQUAL(mkfifo(pipe.c_str(), S_IRWXU), 0);
  setup.settings.engines["puppet"].env = {{"SLOW", "!cat " + pipe.string()}};
  restart();
  const auto talk = start();
  talk.send({"go"});
  // This waits until the session's set-up runs the command.
  std::ofstream holding{pipe};
  const auto cancelled = talk.cancel();
  CHECK_CONTAINS(refusal_of(talk.wait(2)), "has no turn 2");
  holding << "value";
  holding.close();
  engine->expect("prompt go");
  engine->expect("cancel").finish();
  CAF_CHECK_EQUAL(refusal_of(cancelled), "fine");
}

CAF_TEST(withdrawn requests do not count against the limit and spare the turn) {
  const auto talk = start();
  const auto kept = talk.wait(talk.send({"go"}).get().value());
  const auto turn = engine->expect("prompt go");
  std::vector<pending<turn_result>> waits;
  // With `kept`, these are as many as may be open.
  while (waits.size() < 65'535) waits.push_back(talk.wait(1));
  CHECK_CONTAINS(refusal_of(talk.wait(2)), "limit of 65536 open requests");
  waits.back().cancel();
  // The conversation frees the place a moment after the manager has passed the withdrawal on.
  while (refusal_of(talk.wait(2)).starts_with("limit")) {
  }
  CAF_CHECK(waits.back().get().error().code == errc::cancelled);
  for (auto& wait : waits) wait.cancel();
  turn.finish();
  CAF_CHECK(!kept.get()->is_error);
}

CAF_TEST(an engine that ignores a cancellation is stopped) {
  setup.settings.engines["puppet"].cancel_timeout = milliseconds{1};
  restart();
  const auto talk = start();
  talk.send({"go"});
  const auto deaf = engine->expect("prompt go");
  talk.cancel().get().value();
  CHECK_CONTAINS(talk.wait(1).get()->errors.at(0), "the engine was stopped");
  engine->expect("cancel");
  engine->expect("end");
  talk.send({"again"});
  const auto next = engine->expect("prompt again");
  deaf.write(text_block{"Too late"});
  next.finish();
  CAF_CHECK_EQUAL(gist(listener{talk}.turn(2)), "text \"again\"\nresult success \"\"");
}

CAF_TEST(a failed engine ends the turn and is replaced with its saved state) {
  const auto talk = start();
  talk.send({"go"});
  const auto turn = engine->expect("prompt go");
  turn.output->save("state-1");
  turn.write(tool_use_block{"t1", "Bash", protocol::unchecked_json("{}")});
  turn.output->fail({errc::connection_lost, "it died holding " + turn.setup.token});
  const auto text = gist(listener{talk}.turn(1));
  CHECK_CONTAINS(text, "failed t1");
  CAF_CHECK(!talk.wait(1).get()->cost_known);
  CHECK_CONTAINS(text, "connection_lost \"it died holding ***\"");
  engine->expect("end");
  talk.send({"again"});
  CAF_CHECK_EQUAL(engine->expect("prompt again").setup.state, "state-1");
}

CAF_TEST(an engine that keeps failing is left alone) {
  const auto talk = start();
  for (int count = 0; count < 6; ++count)
    CAF_CHECK_EQUAL(say(talk, "throw").errors.at(0), "the engine has failed: no more strings");
  CAF_CHECK(say(talk, "echo hi").code == errc::suspended);
  CAF_CHECK(!say(start(), "echo hi").is_error);
}

CAF_TEST(an idle engine is stopped) {
  setup.settings.engines["puppet"].idle_timeout = milliseconds{1};
  restart();
  const auto talk = start();
  for (int round = 0; round < 3; ++round) {
    CAF_CHECK(!say(talk, "echo hi").is_error);
    engine->expect("end");
  }
}

CAF_TEST(a drain takes no more prompts and waits for the turns) {
  const auto talk = start();
  talk.send({"one"});
  talk.send({"two"}).get().value();
  const auto drained = chats->drain();
  CHECK_CONTAINS(refusal_of(talk.send({"three"})), "unreachable: Troupe is shutting down");
  engine->expect("prompt one").finish();
  const auto last = engine->expect("prompt two");
  CAF_CHECK(!drained.ready());
  last.finish();
  CAF_CHECK(drained.wait_for(patience));
}

CAF_TEST(destroying the host first ends turns and subscribers) {
  const auto talk = start();
  listener heard{talk};
  const auto ended = talk.wait(talk.send({"go"}).get().value());
  engine->expect("prompt go");
  host.reset();
  engine->expect("end");
  CHECK_CONTAINS(ended.get()->errors.at(0), "shutting down");
  CAF_CHECK(heard.end().code == errc::cancelled);
  CHECK_CONTAINS(refusal_of(talk.send({"more"})), "shutting down");
  CHECK_CONTAINS(refusal_of(chats->list()), "shutting down");
}

CAF_TEST_FIXTURE_SCOPE_END()
