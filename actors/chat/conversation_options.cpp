// How a chat's options change between turns: by `configure`, or by a slash command as a prompt.

#include "actors/chat/conversation.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/chat/slash_commands.hpp"
#include "protocol/chat/values.hpp"

namespace troupe::actors {

void conversation_state::serve(const request_key& key, const chat_op::configure& what,
                               const chat_origin& from) {
  const auto& changes = what.changes;
  if (const auto checked = protocol::check_changes(changes); !checked)
    return requests_.answer(key, checked.error());
  const bool only_renames = !changes.model && !changes.effort && !changes.account && !changes.mode;
  if ((is_busy() && !only_renames) || phase_ != phase::open || closing_)
    return requests_.defer(key, [this, key, what, from] { serve(key, what, from); });
  const auto commit = [this, key, author = from.author](const chat_changes& allowed) {
    apply_changes(allowed);
    append_event(
        protocol::notice("configured",
                         protocol::unchecked_json(protocol::write_chat_info(record_.info)), author),
        0);
    after_save_.emplace_back(
        [this, key, info = record_.info] { requests_.answer(key, chat_value{info}); });
  };
  if (!changes.account) return commit(changes);
  auto origin = from;
  origin.project = record_.info.project_dir;
  io_->check_options(
      protocol::with_changes(record_.info, changes).options, std::move(origin),
      !record_.owner.empty(),
      hold_turns_until([this, key, filled = changes, commit](const chat_outcome& checked) mutable {
        if (!checked) return requests_.answer(key, checked);
        filled.account = std::get<chat_info>(*checked).options.account;
        commit(filled);
      }));
}

void conversation_state::apply_changes(const chat_changes& changes) {
  // An engine keeps its conversations with the account.
  if (changes.account && changes.account != record_.info.options.account) branch_from({});
  record_.info = protocol::with_changes(std::move(record_.info), changes);
}

/// An engine would forget these commands with its process, so they never reach it. Returns whether
/// the prompt was one of them, and has then ended the turn.
bool conversation_state::run_own_command(const chat_prompt& prompt) {
  const auto command = protocol::read_slash_command(prompt.text);
  if (!command || !record_.owner.empty()) return false;
  const auto& name = command->name;
  result<std::string> reply = error{
      errc::usage, "/" + name + " is not a prompt; use `troupe chat restore`, or `chat::restore`"};
  if (const auto changes = protocol::changes_asked_by(*command)) {
    if (*changes) apply_changes(**changes);
    reply = *changes ? result<std::string>{protocol::describe_options(record_.info.options)}
                     : changes->error();
  } else if (name == "clear" || name == "reset" || name == "new") {
    branch_from({});
    auto& node = edit_turn(record_.info.turns);
    node.engine_state.clear();
    node.clears = true;
    reply = std::string{"The next prompt starts a new conversation."};
  } else if (name != "undo" && name != "redo" && name != "rewind") {
    return false;
  }
  if (!reply) return abort_turn(reply.error()), true;
  add_message({.body = assistant_message{{text_block{*reply}}}});
  add_message({.body = turn_result{.text = *reply}});
  return true;
}

}  // namespace troupe::actors
