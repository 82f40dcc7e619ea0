#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>
#include <troupe/caf.hpp>

#include "tests/compatibility/release_1_0/common.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST(a host runs in an actor system and is reached by messages) {
  const temp_dir home;
  caf::actor_system_config settings;
  add_message_types(settings);
  caf::actor_system system{settings};
  const caf::scoped_actor self{system};
  const auto running = start_host(system, config_in(home, {child_server("a")}));
  const auto failed = [](const caf::error&) { CAF_ERROR("CAF failed a request"); };
  const auto listen_for = [&]<event_message Event>(const Event&) {
    return send_events<Event>(running, caf::actor_cast<listener<Event>>(self));
  };
  const std::array events{listen_for(server_info{}), listen_for(tools_changed{}),
                          listen_for(notification{}), listen_for(list_change{}),
                          listen_for(resource_update{})};
  self->receive([](const server_info& info) { CAF_CHECK_EQUAL(info.name, "a"); });

  const scope_actor tools = spawn_scope_actor(system, running.main_scope());
  running.wait_ready().get().value();
  self->request(tools, patience, list_tools{})
      .receive([](const tool_list& all) { CAF_CHECK(!all.tools.empty()); }, failed);
  auto hanging = self->request(tools, patience, call_tool{.tool = "mcp__a__hang", .id = 1});
  self->send(tools, cancel_call{1});
  hanging.receive(
      [](const result<tool_result>& outcome) {
        CAF_CHECK(outcome.error().code == errc::cancelled);
      },
      failed);

  const chats all{running, with_asking_engine()};
  const auto talk = all.start({.engine = "asking"}).get().value();
  const chat_actor handle = spawn_chat_actor(system, talk);
  const auto watching =
      send_events(talk, caf::actor_cast<caf::typed_actor<caf::reacts_to<chat_event>>>(self));
  const auto ends_in_error = [&](const std::string& text, auto order) {
    auto turn = self->request(handle, patience, chat_prompt{text});
    bool asked = false;
    while (!asked)
      self->receive([&](const chat_event& event) {
        asked = std::holds_alternative<chat_request>(event.message.body);
      });
    self->send(handle, order);
    bool is_error = false;
    turn.receive([&](const result<turn_result>& ended) { is_error = ended->is_error; }, failed);
    return is_error;
  };
  CAF_CHECK(!ends_in_error("a", answer_request{"a", {.allow = true}}));
  CAF_CHECK(ends_in_error("b", cancel_turns{}));
}
