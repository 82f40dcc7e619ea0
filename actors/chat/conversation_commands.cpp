// How a conversation answers the operations of `commands.hpp`.

#include "actors/chat/conversation.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::actors {
namespace {

constexpr std::size_t most_queued_prompts = 64;
constexpr std::size_t most_queued_bytes = std::size_t{128} << 20;

}  // namespace

void conversation_state::on(delegated_command& delegated, promise<chat_value> reply) {
  ++requests_received_;
  has_reported_idle_ = false;
  if (failure_) return reply.deliver(*failure_);
  // The command keeps its copy, so that it counts while it is postponed even if it is withdrawn.
  requests_.open.emplace(delegated.key,
                         chat_request_table::entry{std::move(reply), delegated.counter});
  serve(delegated);
}

void conversation_state::serve(delegated_command& delegated) {
  if (phase_ == phase::opening) return postponed_.push_back(std::move(delegated));
  const auto& key = delegated.key;
  auto& command = delegated.command;
  if (const auto allowed = check_limits(command); !allowed)
    return requests_.answer(key, allowed.error());
  std::visit(
      [&](auto& what) {
        if constexpr (requires { this->serve(key, what); }) serve(key, what);
        if constexpr (requires { what.prompt; }) serve(key, what, command.from);
      },
      command.what);
}

result<void> conversation_state::check_limits(const chat_command& command) const {
  if (!io_->filter_for(command).admits(record_)) return transports::no_such_chat(id_);
  const bool uses_tools = std::holds_alternative<chat_op::send_prompt>(command.what) ||
                          std::holds_alternative<chat_op::answer>(command.what);
  if (command.limited.owner.empty() || !uses_tools) return {};
  // The token may have been narrowed since, or another token of that name started the chat.
  for (const auto& pattern : record_.info.options.allow) {
    const auto covers = [&](const std::string& own) {
      return own == pattern ||
             (own.find('?') == std::string::npos && protocol::matches_pattern(own, pattern));
    };
    if (std::ranges::none_of(command.limited.allow, covers))
      return error{errc::denied, "this chat has the tools " + protocol::escape_line(pattern) +
                                     ", which this token does not allow; start a new chat"};
  }
  return {};
}

void conversation_state::serve(const request_key& key, chat_op::send_prompt& what,
                               chat_origin& from) {
  // Otherwise the chat would get another project's servers, or its variables.
  const auto own = io_->project().empty() ? from.project : io_->project();
  if (!own.empty() && own != record_.info.project_dir)
    return requests_.answer(
        key, error{errc::usage, "this chat goes on only in its own project, " +
                                    protocol::escape_line(record_.info.project_dir)});
  if (const auto checked = protocol::check_prompt(what.prompt); !checked)
    return requests_.answer(key, checked.error());
  auto message = protocol::message_of(what.prompt);
  auto text = to_json({.session_id = id_, .body = message});
  auto bytes = text.text().size();
  for (const auto& waiting : queue_) bytes += waiting.bytes;
  if (queue_.size() >= most_queued_prompts || bytes > most_queued_bytes)
    return requests_.answer(
        key, error{errc::limit, "at most " + std::to_string(most_queued_prompts) + " prompts, of " +
                                    protocol::describe_bytes(most_queued_bytes) +
                                    " in all, can wait for their turn"});
  if (record_.info.title.empty()) record_.info.title = protocol::title_of(what.prompt);
  const bool waits = turn_ || !queue_.empty();
  queue_.push_back(
      {std::move(message), {{}, std::move(what.prompt), std::move(from)}, text.text().size()});
  const std::uint64_t turn = record_.info.turns + queue_.size();
  if (waits) unsaved_.prompts.push_back({0, turn, std::move(text)});
  unsaved_prompts_.insert(key);
  after_save_.emplace_back([this, key, turn] {
    unsaved_prompts_.erase(key);
    requests_.answer(key, chat_value{turn});
  });
}

void conversation_state::serve(const request_key& key, chat_op::await_turn what) {
  if (what.turn == 0 || what.turn > record_.info.turns + queue_.size())
    return requests_.answer(
        key, error{errc::usage, "the chat has no turn " + std::to_string(what.turn)});
  if (what.turn > stored_results_)
    return requests_.defer(key, [this, key, what] { serve(key, what); });
  with_store([chat = id_, turn = what.turn](
                 transports::transcripts& all) { return all.last_message_of(chat, turn); },
             [this, key](result<json_text>& found) { requests_.answer(key, chat_value{*found}); });
}

void conversation_state::serve(const request_key& key, chat_op::read_events what) {
  if (what.after > stored_sequence_)
    return requests_.answer(
        key, error{errc::usage, "the chat has no event " + std::to_string(what.after)});
  if (what.after == stored_sequence_)
    return requests_.defer(key, [this, key, what] { serve(key, what); });
  if (recent_.empty() || what.after + 1 < recent_.front().sequence)
    return with_store([chat = id_, after = what.after](
                          transports::transcripts& all) { return all.read(chat, after); },
                      [this, key](result<std::vector<stored_event>>& found) {
                        requests_.answer(key, chat_value{std::move(*found)});
                      });
  std::vector<stored_event> batch;
  std::size_t bytes = 0;
  for (auto index = what.after + 1 - recent_.front().sequence;
       index < recent_.size() && bytes < transports::event_batch_bytes; ++index)
    bytes += batch.emplace_back(recent_[index]).message.text().size();
  requests_.answer(key, chat_value{std::move(batch)});
}

void conversation_state::serve(const request_key& key, chat_op::fork /*what*/) {
  after_save_.emplace_back([this, key] {
    if (turn_ || !queue_.empty() || stored_sequence_ != record_.info.last_sequence)
      return requests_.answer(key, error{errc::usage, "a chat can be forked only between turns"});
    auto copy = record_;
    copy.info.forked_from = std::exchange(copy.info.id, io_->new_id());
    copy.info.updated = io_->wall_clock();
    copy.info.queued = 0;
    copy.shares_engine_state = true;
    with_store([copy](transports::transcripts& all) { return all.add(copy); },
               [this, key, info = copy.info](const result<void>&) {
                 requests_.answer(key, chat_value{info});
               });
  });
}

void conversation_state::serve(const request_key& key, chat_op::answer& what) {
  const auto* open = turn_ ? turn_->sanitizer.open_request(what.request) : nullptr;
  if (open == nullptr)
    return requests_.answer(
        key, error{errc::usage, "no request \"" + protocol::escape_line(what.request) +
                                    "\" waits for an answer"});
  if (what.answer.allow && what.answer.answers.size() != open->questions.size())
    return requests_.answer(
        key, error{errc::usage, "this request has " + std::to_string(open->questions.size()) +
                                    " questions, and each needs one list of answers"});
  if (what.answer.allow && !record_.owner.empty() && open->questions.empty() &&
      !open->tool_name.starts_with("mcp__"))
    return requests_.answer(key,
                            error{errc::denied,
                                  "a chat that a token with `allow` has started can use only MCP "
                                  "tools, so this request can only be denied"});
  send(engine_, engine_command{record_.info.turns, std::pair{*open, std::move(what.answer)}});
  add_message({.body = request_closed{what.request}});
  after_save_.emplace_back([this, key] { requests_.answer(key); });
}

void conversation_state::serve(const request_key& key, chat_op::cancel /*what*/) {
  const error cause{errc::cancelled, "cancelled"};
  refuse_queued(cause);
  if (turn_ && !turn_->is_with_engine) abort_turn(cause);
  if (turn_ && !std::exchange(turn_->is_cancelled, true))
    send(engine_, engine_command{record_.info.turns, chat_op::cancel{}});
  serve(key, chat_op::await_idle{});
}

void conversation_state::serve(const request_key& key, chat_op::await_idle /*what*/) {
  answer_after_turn(key, record_.info.turns + queue_.size());
}

void conversation_state::answer_after_turn(const request_key& key, std::uint64_t turn) {
  if (turn <= stored_results_) return requests_.answer(key);
  requests_.defer(key, [this, key, turn] { answer_after_turn(key, turn); });
}

void conversation_state::serve(const request_key& key, chat_op::remove /*what*/) {
  stop_engine();
  turn_.reset();
  // Nothing more is written, and later requests wait until they can be told that the chat is gone.
  phase_ = phase::opening;
  sent_turn_ = 0;
  remover_ = key;
}

void conversation_state::remove_from_store() {
  with_store([chat = record_](transports::transcripts& all) { return all.remove(chat); },
             [this, key = std::exchange(remover_, {}).value()](const result<void>&) {
               requests_.answer(key);
               fail({errc::unknown_chat, "chat " + id_ + " was removed"});
             });
}

}  // namespace troupe::actors
