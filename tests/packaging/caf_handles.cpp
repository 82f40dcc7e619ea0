// <troupe/caf.hpp>, through the shared library.

#include <optional>
#include <thread>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>
#include <troupe/caf.hpp>
#include <troupe/chat_engine.hpp>
#include <troupe/troupe.hpp>

#include "tests/support/process_watch.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

using namespace troupe;

namespace {

struct system_settings : caf::actor_system_config {
  system_settings() {
    troupe::add_message_types(*this);
    set("scheduler.policy", caf::atom("sharing"));
  }
};

template <class Request>
result<tool_result> outcome_of(Request& request) {
  result<tool_result> outcome = error{errc::usage, "CAF failed the request"};
  request.receive([&](const result<tool_result>& reply) { outcome = reply; },
                  [](const caf::error&) {});
  return outcome;
}

template <class Request>
std::string summary_of(Request request) {
  const auto outcome = outcome_of(request);
  if (outcome) return outcome->text();
  return std::string{to_string(outcome.error().code)} + ' ' +
         std::string{to_string(outcome.error().delivery)};
}

/// Each test also shows that the system can end: its destructor waits for every actor.
struct caf_host {
  test::temp_dir dir;
  system_settings settings;
  caf::actor_system system{settings};
  caf::scoped_actor self{system};
  std::optional<troupe::host> host =
      start_host(system, {.servers = {{.name = "a",
                                       .command = TROUPE_BIN_DIR "/faulty-server",
                                       .args = {"--journal", dir.path() / "journal"}}}});
  scope agent = host->open_scope("agent", {.deny = {"*crash"}});
  scope_actor tools = spawn_scope_actor(system, agent);

  auto ask(const call_tool& call) { return self->request(tools, test::patience, call); }

  /// Returns once the server has the call.
  auto hang(std::uint64_t id) {
    auto request = ask({.tool = "hang", .server = "a", .id = id});
    CAF_REQUIRE(test::wait_for_text(dir.path() / "journal", "\"hang\"", ++hung));
    return request;
  }

  template <class Event>
  Event next_event() {
    std::optional<Event> seen;
    self->receive([&](const Event& event) { seen = event; }, caf::after(test::patience) >> [] {});
    return seen.value();
  }

  /// As it would arrive in another process.
  template <class Message>
  Message sent_over(const Message& original) {
    std::vector<char> bytes;
    auto message = caf::make_message(original);
    CAF_REQUIRE(!caf::binary_serializer(system, bytes)(message));
    caf::message copy;
    CAF_REQUIRE(!caf::binary_deserializer(system, bytes)(copy));
    CAF_REQUIRE(copy.match_elements<Message>());
    return copy.get_as<Message>(0);
  }

  const json_text hi = json_text::from({{"text", "hi"}});
  std::size_t hung = 0;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(caf_handle_tests, caf_host)

CAF_TEST(a scope actor lists and calls what its scope allows) {
  host->wait_ready().get().value();
  std::vector<tool> listed;
  self->request(tools, test::patience, list_tools{})
      .receive([&](const tool_list& reply) { listed = reply.tools; }, [](const caf::error&) {});
  CAF_CHECK(!listed.empty() && listed == agent.tools());
  CAF_CHECK_EQUAL(summary_of(ask({"mcp__a__echo", hi})), "hi");
  CAF_CHECK_EQUAL(summary_of(ask({"echo", hi, "a"})), "hi");
  CAF_CHECK_EQUAL(summary_of(ask({"mcp__a__crash"})), "denied not_sent");
  CHECK_CONTAINS(summary_of(ask({"hang", {}, "a", milliseconds{1}})), "timeout");
}

CAF_TEST(cancelling concerns only that number of that sender) {
  auto first = hang(1);
  auto second = hang(2);
  caf::anon_send(tools, cancel_call{2});
  self->send(tools, cancel_call{1});
  CAF_CHECK_EQUAL(summary_of(first), "cancelled may_have_run");
  // The other call is still there to be lost.
  host->main_scope().call(tool_id{"a", "crash"}, {});
  CAF_CHECK_EQUAL(summary_of(second), "connection_lost may_have_run");
}

CAF_TEST(closing the scope answers the calls and ends the actor) {
  auto request = hang(1);
  agent.close();
  CAF_CHECK_EQUAL(summary_of(request), "cancelled may_have_run");
  self->wait_for(tools);
  self->wait_for(spawn_scope_actor(system, agent));
  self->wait_for(spawn_scope_actor(system, agent.open_child("never open")));
}

CAF_TEST(destroying the host answers the calls and ends the actor) {
  const auto main_tools = spawn_scope_actor(system, host->main_scope());
  auto request = hang(1);
  host.reset();
  CAF_CHECK_EQUAL(summary_of(request), "cancelled may_have_run");
  self->wait_for(tools, main_tools);
}

CAF_TEST(killing the actor answers and cancels its calls and leaves the scope open) {
  auto request = hang(1);
  self->send_exit(tools, caf::exit_reason::kill);
  CAF_CHECK_EQUAL(summary_of(request), "cancelled may_have_run");
  CAF_CHECK(test::wait_for_text(dir.path() / "journal", "notifications/cancelled"));
  CAF_CHECK_EQUAL(agent.call("mcp__a__echo", hi).get()->text(), "hi");
}

CAF_TEST(a thread that spawns a scope actor is not left holding the logger) {
  bool holds = true;
  std::thread{[&] {
    spawn_scope_actor(system, agent);
    holds = caf::logger::current_logger() != nullptr;
  }}.join();
  CAF_CHECK(!holds);
}

CAF_TEST(events reach an actor until their subscription ends) {
  host->wait_ready().get().value();
  auto statuses = send_events<server_info>(*host, caf::actor_cast<listener<server_info>>(self));
  CAF_CHECK(next_event<server_info>().status == server_status::connected);
  statuses.reset();

  const auto changes =
      send_events<tools_changed>(*host, caf::actor_cast<listener<tools_changed>>(self));
  host->disconnect("a").get().value();
  next_event<tools_changed>();
  host.reset();
  bool late = false;
  self->receive([&](const server_info&) { late = true; }, caf::after(milliseconds{0}) >> [] {});
  CAF_CHECK(!late);
}

CAF_TEST(every message survives serialisation) {
  const auto call = sent_over(call_tool{"echo", hi, "a", milliseconds{5}, 9});
  CAF_CHECK(call.tool == "echo" && call.arguments == hi && call.server == "a" &&
            call.timeout == milliseconds{5} && call.id == 9);
  CAF_CHECK_EQUAL(sent_over(cancel_call{9}).id, 9U);

  const std::vector<tool> listed{{"n", "s", "o", "d", hi, {}}, {.name = "other"}};
  CAF_CHECK(sent_over(tool_list{listed}).tools == listed);

  const error failure{errc::timeout, "late", delivery::may_have_run, hi};
  CAF_CHECK(sent_over(result<tool_result>{failure}).error() == failure);
  CAF_CHECK(sent_over(result<tool_result>{tool_result{hi}})->raw == hi);
  CAF_CHECK(sent_over(server_info{.name = "a", .error = failure}).error == failure);
  CAF_CHECK(sent_over(notification{"a", "m", hi}).params == hi);
  CAF_CHECK(sent_over(list_change{"a", list_kind::prompts}).list == list_kind::prompts);
  CAF_CHECK_EQUAL(sent_over(resource_update{"a", "u"}).uri, "u");
  CAF_CHECK(sent_over(tools) == tools);
  sent_over(list_tools{});
  sent_over(tools_changed{});
}

CAF_TEST(a chat has a typed handle and sends its events to an actor) {
  struct parrot final : chat_engine, engine_session {
    std::shared_ptr<engine_output> out;
    std::unique_ptr<engine_session> open(engine_setup, std::shared_ptr<engine_output> to) override {
      auto session = std::make_unique<parrot>();
      session->out = std::move(to);
      return session;
    }
    void prompt(const chat_prompt& asked) override {
      out->emit({.body = chat_request{asked.text}});
    }
    void cancel() override { out->emit({.body = turn_result{.text = "cancelled"}}); }
    void answer(const chat_request& asked, const chat_answer& given) override {
      out->emit({.body = turn_result{.text = asked.id + given.message}});
    }
  };
  host = start_host(system, {.environment = string_map{{"TROUPE_HOME", dir.path()}}});
  const chats all{*host, {{{"parrot", std::make_shared<parrot>()}}}};
  const auto talk = all.start({"parrot"}).get().value();
  const auto handle = spawn_chat_actor(system, talk);
  const auto events =
      send_events(talk, caf::actor_cast<caf::typed_actor<caf::reacts_to<chat_event>>>(self));
  const auto turn_with = [&](const std::string& text, auto order) {
    auto request = self->request(handle, test::patience, chat_prompt{text});
    while (!std::holds_alternative<chat_request>(next_event<chat_event>().message.body)) {
    }
    self->send(handle, order);
    std::string said;
    request.receive([&](const result<turn_result>& ended) { said = ended->text; },
                    [](const caf::error&) {});
    return said;
  };
  CAF_CHECK_EQUAL(turn_with("Polly", answer_request{"Polly", {.message = "!"}}), "Polly!");
  CAF_CHECK_EQUAL(turn_with("Again", cancel_turns{}), "cancelled");
}

CAF_TEST_FIXTURE_SCOPE_END()
