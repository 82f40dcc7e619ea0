// A page's chat operations, each of which is one of the chat manager's.

#include "protocol/chat/records.hpp"
#include "services/chat/client.hpp"
#include "services/chat/value_json.hpp"
#include "services/web/operations/operations.hpp"

namespace troupe::web {
namespace {

namespace chat_op = actors::chat_op;

void relay_to_chats(web_context& web, const request_ptr& asked, chat_operation what) {
  ask_chats(web, asked, std::move(what), [asked](const actors::chat_value& value) {
    asked->reply(services::write_chat_value(value));
  });
}

/// Answers with the reply to the operation that `read` makes of the request.
template <class Read>
operation chat_row(role least, Read /*read*/) {
  return {least, operation::subject::project, [](web_context& web, const request_ptr& asked) {
            relay_to_chats(web, asked, Read{}(*asked));
          }};
}

}  // namespace

void ask_chats(web_context& web, const request_ptr& asked, chat_operation what,
               std::function<void(actors::chat_value&)> then) {
  const auto& project = asked->project;
  actors::chat_command command{asked->text("chat"), std::move(what)};
  command.from = {.project = project.path.empty() ? asked->who.project : project.path,
                  .author = asked->who.name};
  if (!std::holds_alternative<chat_op::read_events>(command.what))
    command.from.environment = project.environment;
  command.is_project_only = !command.from.project.empty();
  if (std::holds_alternative<chat_op::send_prompt>(command.what))
    offer_preview_to_chats(web, project);
  // A change of options waits for the running turn, and must outlast the page.
  const auto when = std::holds_alternative<chat_op::configure>(command.what)
                        ? page_request::cancellation::only_if_asked
                        : page_request::cancellation::also_by_leaving;
  asked->when_cancelled(
      services::client_of(web.setup.chats)
          ->ask(std::move(command),
                [gate = web.gate, asked, then = std::move(then)](actors::chat_outcome outcome) {
                  if (!outcome) return asked->fail(outcome.error());
                  gate->post([asked, then, value = std::move(*outcome)]() mutable {
                    run_guarded(*asked, [&] { then(value); });
                  });
                }),
      when);
}

void cancel_queued_prompts_of(web_context& web, const std::string& author) {
  const auto client = services::client_of(web.setup.chats);
  const auto cancel_in = [client, author](const std::string& chat) {
    client->ask({chat, chat_op::read_status{}}, [=](const actors::chat_outcome& status) {
      if (!status) return;
      for (const auto& [index, each] :
           protocol::json_view{std::get<json_text>(*status)}["queue"].elements())
        if (each["author"].is(author))
          client->ask(
              {chat,
               chat_op::unqueue{static_cast<std::uint64_t>(each["turn"].integer().value_or(0))}},
              [](const actors::chat_outcome&) {});
    });
  };
  client->ask({{}, chat_op::list{}}, [cancel_in](const actors::chat_outcome& listed) {
    if (!listed) return;
    for (const auto& chat : std::get<std::vector<chat_info>>(*listed))
      if (chat.state != chat_state::idle) cancel_in(chat.id);
  });
}

void follow_chat_list(web_context& web, std::uint64_t after) {
  services::client_of(web.setup.chats)
      ->ask({{}, chat_op::await_change{after}},
            [&web, gate = web.gate](const actors::chat_outcome& outcome) {
              if (!outcome) return;
              gate->post([&web, revision = std::get<std::uint64_t>(*outcome)] {
                web.changes.announce("chats");
                follow_chat_list(web, revision);
              });
            });
}

void add_chat_operations(operation_table& table) {
  using request = const page_request&;
  table["chat.earlier"] = chat_row(
      role::viewer, [](request asked) { return chat_op::read_earlier{asked.number("before")}; });
  table["chat.events"] = chat_row(
      role::viewer, [](request asked) { return chat_op::read_events{asked.number("after")}; });
  table["chat.status"] = chat_row(role::viewer, [](request) { return chat_op::read_status{}; });
  table["chat.checkpoints"] =
      chat_row(role::viewer, [](request) { return chat_op::list_checkpoints{}; });
  table["chat.diff"] =
      chat_row(role::viewer, [](request asked) { return chat_op::diff{asked.number("turn")}; });
  table["chat.rules"] = chat_row(role::viewer, [](request) { return chat_op::list_rules{}; });

  table["chat.start"] = chat_row(role::member, [](request asked) {
    return chat_op::start{protocol::read_chat_options(asked["options"]).value(),
                          asked.text("chat")};
  });
  table["chat.models"] = chat_row(role::member, [](request asked) {
    return chat_op::models{{asked.text("engine"), {}, asked.text("account")}};
  });
  table["chat.send"] = chat_row(role::member, [](request asked) {
    return chat_op::send_prompt{protocol::read_chat_prompt(asked["prompt"]).value()};
  });
  table["chat.answer"] = chat_row(role::member, [](request asked) {
    return chat_op::answer{asked.text("request"),
                           protocol::read_chat_answer(asked["answer"]).value()};
  });
  table["chat.configure"] = chat_row(role::member, [](request asked) {
    return chat_op::configure{protocol::read_chat_changes(asked["changes"]).value()};
  });
  table["chat.restore"] = chat_row(role::member, [](request asked) {
    return chat_op::restore{protocol::read_restore_options(asked["how"]).value()};
  });
  table["chat.unqueue"] =
      chat_row(role::member, [](request asked) { return chat_op::unqueue{asked.number("turn")}; });
  table["chat.forgetRule"] = chat_row(
      role::member, [](request asked) { return chat_op::forget_rule{asked.number("rule")}; });
  table["chat.cancel"] = chat_row(role::member, [](request) { return chat_op::cancel{}; });
  table["chat.fork"] = chat_row(role::member, [](request) { return chat_op::fork{}; });
  table["chat.remove"] = chat_row(role::member, [](request) { return chat_op::remove{}; });
}

}  // namespace troupe::web
