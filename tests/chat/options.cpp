// What can change between turns, and what a chat remembers: options, prompts' ids and answers.

#include "tests/chat/support/puppet.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"
#include "transports/store/database.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct options_show : puppet_show {
  /// Runs a turn, and gives what its session was opened with.
  engine_setup setup_of(const chat& talk, double cost = 0) {
    const auto turn = talk.send({"MARK:work"}).get().value();
    const auto running = engine->expect_after_ends("prompt MARK:work");
    running.output->save("saved");
    running.output->emit({.body = turn_result{.cost_usd = cost}});
    talk.wait(turn).get().value();
    return running.setup;
  }

  static void ask(const puppet::call& by, const std::string& id, const std::string& command) {
    by.output->emit(
        {.body = chat_request{
             id, "Bash", {}, json_text::parse(q("{'command':'" + command + "'}")).value()}});
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(option_tests, options_show)

CAF_TEST(options change between turns and are kept) {
  setup.settings.accounts["work"] = {};
  restart();
  const auto talk = start();
  talk.send({"first"}).get().value();
  const auto running = engine->expect("prompt first");
  const auto changing = talk.configure({.model = "big", .effort = "high", .mode = chat_mode::plan});
  CAF_CHECK_EQUAL(talk.configure({.title = "Named"}).get()->options.model, "");
  running.finish();
  changing.get().value();
  const auto next = setup_of(talk);
  CAF_CHECK(next.model == "big" && next.effort == "high" && next.mode == chat_mode::plan);
  CHECK_CONTAINS(refusal_of(talk.configure({.account = "typo"})), "no account \"typo\"");
  CHECK_CONTAINS(refusal_of(talk.configure({.title = "two\nlines"})), "one line");
  talk.configure({.account = "work"}).get().value();
  restart();
  const auto again = chats->open(talk.id()).get().value();
  const auto moved = setup_of(again);
  CAF_CHECK(moved.account_dir.ends_with("/work") && moved.state.empty() && moved.model == "big");
  CHECK_CONTAINS(moved.history, q("{'user':'first'}\n{'user':'MARK:work'}"));
  CAF_CHECK_EQUAL(again.info().get()->title, "Named");
}

CAF_TEST(slash commands that an engine would forget hold after a restart) {
  const auto talk = start();
  setup_of(talk);
  CHECK_CONTAINS(say(talk, "/model haiku").text, "Model: haiku.");
  CAF_CHECK(!say(talk, "/clear").is_error);
  CHECK_CONTAINS(say(talk, "/mode wild").errors.at(0), "no mode \"wild\"");
  CHECK_CONTAINS(say(talk, "/undo").errors.at(0), "troupe chat restore");
  restart();
  const auto again = chats->open(talk.id()).get().value();
  const auto next = setup_of(again);
  CAF_CHECK(next.model == "haiku" && next.state.empty() && next.history.empty());
  again.restore({.number = 2}).get().value();
  CAF_CHECK_EQUAL(setup_of(again).state, "saved");
}

CAF_TEST(a prompt that is sent again runs once) {
  const auto talk = start();
  const chat_prompt first{.text = "first", .id = "a"};
  const chat_prompt second{.text = "echo second", .id = "b"};
  std::string turns;
  for (const auto& prompt : {first, second, first, second})
    turns += std::to_string(talk.send(prompt).get().value());
  CAF_CHECK_EQUAL(turns, "1212");
  engine->expect("prompt first").finish();
  talk.wait(2).get().value();
  restart();
  const auto again = chats->open(talk.id()).get().value();
  CAF_CHECK_EQUAL(again.send(second).get().value(), 2U);
  CHECK_CONTAINS(refusal_of(again.send({.text = "other", .id = "a"})), "turn 1 has another prompt");
  CAF_CHECK_EQUAL(again.info().get()->turns, 2U);
}

CAF_TEST(
    a remembered answer allows that command in the chats of the project until it is forgotten) {
  const auto talk = start();
  talk.send({"one"}).get().value();
  const auto first = engine->expect("prompt one");
  ask(first, "1", "make");
  talk.answer(listener{talk}.next_request().id, {.allow = true, .remember = remember_scope::call})
      .get()
      .value();
  engine->expect("allow 1");
  restart();
  const auto other = start();
  listener heard{other};
  other.send({"two"}).get().value();
  const auto second = engine->expect("prompt two");
  ask(second, "2", "make; rm -r ~");
  ask(second, "3", "make");
  engine->expect("allow 3");
  CAF_CHECK_EQUAL(heard.next_request().id, "2");
  second.finish();
  chats->forget_rule(chats->rules().get().value().at(0).number).get().value();
  other.send({"three"}).get().value();
  ask(engine->expect("prompt three"), "4", "make");
  CAF_CHECK_EQUAL(heard.next_request().id, "4");
  CHECK_CONTAINS(refusal_of(chats->forget_rule(1)), "no rule 1");
}

CAF_TEST(a list has the costs and can be searched) {
  const auto talk = start();
  setup_of(talk, 0.25);
  setup_of(talk, 0.5);
  say(talk, "echo A Needle here");
  say(start(), "echo only hay");
  const auto found = chats->search("needle  work").get().value();
  CAF_REQUIRE_EQUAL(found.size(), 1U);
  CAF_CHECK(found[0].cost_usd == 0.75 && found[0].cost_known);
  CAF_CHECK(chats->search("needle hay").get()->empty() && chats->search("text").get()->empty());
  CAF_CHECK_EQUAL(talk.fork().get()->info().get()->cost_usd, 0.0);
}

CAF_TEST(a chat from an older store keeps its cost and its conversation) {
  const auto id = start().id();
  for (int count = 0; count < 2; ++count) setup_of(chats->open(id).get().value(), 0.25);
  chats.reset();
  host.reset();
  transports::database{store}.run_script(
      "DROP TABLE chat_turn; DROP TABLE permission_rule; ALTER TABLE chat DROP head;"
      "ALTER TABLE chat DROP cost; ALTER TABLE chat DROP cost_known; PRAGMA user_version = 4");
  restart();
  const auto talk = chats->open(id).get().value();
  CAF_CHECK_EQUAL(setup_of(talk, 0.5).state, "saved");
  const auto info = talk.info().get().value();
  CAF_CHECK(info.cost_usd == 1 && info.cost_known);
  talk.restore({.number = 1}).get().value();
  CHECK_CONTAINS(setup_of(talk).history, "MARK:work");
}

CAF_TEST(a setting makes the system account the default) {
  setup.settings.default_account = "system";
  restart();
  CAF_CHECK(setup_of(start()).is_system_account);
  home.write("accounts/puppet/system/login", "made under that name");
  const auto stored = setup_of(start());
  CAF_CHECK(!stored.is_system_account && stored.account_dir.ends_with("/system"));
}

CAF_TEST_FIXTURE_SCOPE_END()
