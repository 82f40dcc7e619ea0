#include "tests/compatibility/release_1_0/common.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST(a chat runs and forks and is cancelled and removed) {
  const temp_dir home;
  const host running{config_in(home), {.store = home.path() / "store.db"}};
  chats first{running};
  first = chats{running, with_asking_engine()};
  const chats all{std::move(first)};
  CAF_CHECK_EQUAL(all.models({.engine = "asking"}).get()->at(0).id, "small");
  CAF_CHECK_EQUAL(all.login({.engine = "asking"}).get()->arguments.at(1), "in");

  const auto talk = all.start({.engine = "asking"}).get().value();
  CAF_CHECK_EQUAL(allowed_turn(talk, "a").text, "a: yes");
  const auto copy = talk.fork().get().value();
  CAF_CHECK_EQUAL(allowed_turn(all.open(copy.id()).get().value(), "b").text, "ab: yes");
  CAF_CHECK(allowed_turn(talk, "fail").code == errc::unreachable);
  const auto turn = talk.send({"never answered"}).get().value();
  talk.cancel().get().value();
  CAF_CHECK(talk.wait(turn).get()->code == errc::cancelled);

  all.remove(talk.id()).get().value();
  CAF_CHECK(talk.info().get().error().code == errc::unknown_chat);
  CAF_CHECK_EQUAL(all.list().get()->at(0).forked_from, talk.id());
  gateway door{running.main_scope()};
  all.offer_on(door);
  all.drain().get().value();
  CAF_CHECK(!copy.send({"too late"}).get());
}

CAF_TEST(every kind of message is written and read) {
  const auto input = json_text::from({{"a", 1}});
  const std::vector<chat_message> messages{
      {.body = system_message{"init", input}},
      {.body =
           assistant_message{
               {thinking_block{"t"}, text_block{"a"}, tool_use_block{"1", "Bash", input}}, "id"}},
      {.parent_tool_use_id = "0", .body = user_message{{tool_result_block{"1", "r"}}}},
      {.body = stream_event{stream_kind::thinking, "d"}},
      {.body = turn_result{.text = "end"}},
      {.body = chat_request{"r", "Bash", "1", input}},
      {.body = request_closed{"r"}}};
  std::string types;
  for (const auto& message : messages) {
    const auto text = to_json(message);
    CAF_CHECK(parse_chat_message(text).value() == message);
    types += text.value().value("type", "") + ' ';
  }
  CAF_CHECK_EQUAL(
      types, "system assistant user stream_event result control_request control_cancel_request ");
  CAF_CHECK(std::holds_alternative<json_text>(content_block{input}));
}
