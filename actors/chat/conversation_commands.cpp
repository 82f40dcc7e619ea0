// What the desk asks of a chat; see `commands.hpp`.

#include "actors/chat/conversation.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::actors {
namespace {

constexpr std::size_t most_queued_prompts = 64;
constexpr std::size_t most_queued_bytes = std::size_t{128} << 20;

}  // namespace

void conversation_state::on(chat_order& order) {
  has_reported_idle_ = false;
  if (phase_ == phase::opening) return postponed_.push_back(std::move(order));
  // The desk answers for it.
  if (phase_ == phase::failed || closing_) return;
  auto& command = order.command;
  if (const auto allowed = check_limits(command); !allowed)
    return reply(order.ticket, allowed.error());
  std::visit(
      [&](auto& what) {
        if constexpr (requires { this->serve(order.ticket, what); }) serve(order.ticket, what);
        if constexpr (requires { what.prompt; }) serve(order.ticket, what, command.from);
      },
      command.what);
}

result<void> conversation_state::check_limits(const chat_command& command) const {
  if (!io_->filter_for(command).admits(record_)) return transports::no_such_chat(id_);
  const bool uses_tools = std::holds_alternative<chat_op::send_prompt>(command.what) ||
                          std::holds_alternative<chat_op::answer>(command.what);
  if (command.limited.owner.empty() || !uses_tools) return {};
  // The token may have been narrowed since, or the chat be that of another with the same name.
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

void conversation_state::reply(ticket asker, chat_outcome outcome) const {
  send(manager_, chat_reply{asker, std::move(outcome)});
}

void conversation_state::serve(ticket asker, chat_op::send_prompt& what, chat_origin& from) {
  // Or the chat would get another project's servers, or its variables.
  const auto own = io_->project().empty() ? from.project : io_->project();
  if (!own.empty() && own != record_.info.project_dir)
    return reply(asker, error{errc::usage, "this chat goes on only in its own project, " +
                                               protocol::escape_line(record_.info.project_dir)});
  if (const auto checked = protocol::check_prompt(what.prompt); !checked)
    return reply(asker, checked.error());
  auto message = protocol::message_of(what.prompt);
  auto text = to_json({.session_id = id_, .body = message});
  auto bytes = text.text().size();
  for (const auto& waiting : queue_) bytes += waiting.bytes;
  if (queue_.size() >= most_queued_prompts || bytes > most_queued_bytes)
    return reply(asker, error{errc::limit, "at most " + std::to_string(most_queued_prompts) +
                                               " prompts, of " +
                                               protocol::describe_bytes(most_queued_bytes) +
                                               " in all, can wait for their turn"});
  if (record_.info.title.empty()) record_.info.title = protocol::title_of(what.prompt);
  const bool waits = turn_ || !queue_.empty();
  queue_.push_back(
      {std::move(message), {{}, std::move(what.prompt), std::move(from)}, text.text().size()});
  const std::uint64_t turn = record_.info.turns + queue_.size();
  if (waits) unsaved_.prompts.push_back({0, turn, std::move(text)});
  senders_.insert(asker);
  after_save_.emplace_back([this, asker, turn] {
    senders_.erase(asker);
    reply(asker, chat_value{turn});
  });
}

void conversation_state::serve(ticket asker, chat_op::await_turn& what) {
  if (what.turn == 0 || what.turn > record_.info.turns + queue_.size())
    return reply(asker, error{errc::usage, "the chat has no turn " + std::to_string(what.turn)});
  if (what.turn > stored_results_) return void(turn_waiters_.emplace(asker, what.turn));
  with_store([chat = id_, turn = what.turn](
                 transports::transcripts& all) { return all.last_message_of(chat, turn); },
             [this, asker](result<json_text>& found) { reply(asker, chat_value{*found}); });
}

void conversation_state::serve(ticket asker, chat_op::read_events& what) {
  if (what.after > stored_sequence_)
    return reply(asker, error{errc::usage, "the chat has no event " + std::to_string(what.after)});
  if (what.after == stored_sequence_) return void(readers_.emplace(asker, what.after));
  if (recent_.empty() || what.after + 1 < recent_.front().sequence)
    return with_store([chat = id_, after = what.after](
                          transports::transcripts& all) { return all.read(chat, after); },
                      [this, asker](result<std::vector<stored_event>>& found) {
                        reply(asker, chat_value{std::move(*found)});
                      });
  std::vector<stored_event> batch;
  std::size_t bytes = 0;
  for (auto index = what.after + 1 - recent_.front().sequence;
       index < recent_.size() && bytes < transports::event_batch_bytes; ++index)
    bytes += batch.emplace_back(recent_[index]).message.text().size();
  reply(asker, chat_value{std::move(batch)});
}

void conversation_state::serve(ticket asker, chat_op::fork& /*what*/) {
  after_save_.emplace_back([this, asker] {
    if (turn_ || !queue_.empty() || stored_sequence_ != record_.info.last_sequence)
      return reply(asker, error{errc::usage, "a chat can be forked only between turns"});
    auto copy = record_;
    copy.info.forked_from = std::exchange(copy.info.id, io_->new_id());
    copy.info.updated = io_->wall_clock();
    copy.info.queued = 0;
    copy.shares_engine_state = true;
    with_store(
        [copy](transports::transcripts& all) { return all.add(copy); },
        [this, asker, info = copy.info](const result<void>&) { reply(asker, chat_value{info}); });
  });
}

void conversation_state::serve(ticket asker, chat_op::answer& what) {
  const auto* open = turn_ ? turn_->sanitizer.open_request(what.request) : nullptr;
  if (open == nullptr)
    return reply(asker, error{errc::usage, "no request \"" + protocol::escape_line(what.request) +
                                               "\" waits for an answer"});
  if (what.answer.allow && what.answer.answers.size() != open->questions.size())
    return reply(asker,
                 error{errc::usage, "this request has " + std::to_string(open->questions.size()) +
                                        " questions, and each needs one list of answers"});
  if (what.answer.allow && !record_.owner.empty() && open->questions.empty() &&
      !open->tool_name.starts_with("mcp__"))
    return reply(asker, error{errc::denied,
                              "a chat that a token with `allow` has started can use only MCP "
                              "tools, so this request can only be denied"});
  send(engine_, engine_command{record_.info.turns, std::pair{*open, std::move(what.answer)}});
  add_message({.body = request_closed{what.request}});
  after_save_.emplace_back([this, asker] { reply(asker); });
}

void conversation_state::serve(ticket asker, chat_op::cancel& /*what*/) {
  const error cause{errc::cancelled, "cancelled"};
  refuse_queued(cause);
  if (turn_ && !turn_->is_with_engine) abort_turn(cause);
  if (turn_ && !std::exchange(turn_->is_cancelled, true))
    send(engine_, engine_command{record_.info.turns, chat_op::cancel{}});
  chat_op::await_idle then;
  serve(asker, then);
}

void conversation_state::serve(ticket asker, chat_op::await_idle& /*what*/) {
  idle_waiters_.emplace(asker, record_.info.turns + queue_.size());
  answer_waiters();
}

void conversation_state::serve(ticket asker, chat_op::remove& /*what*/) {
  stop_engine();
  turn_.reset();
  // Nothing more is written, and later orders wait for the desk's answer.
  phase_ = phase::opening;
  sent_turn_ = 0;
  remover_ = asker;
}

void conversation_state::remove_from_store() {
  with_store([chat = record_](transports::transcripts& all) { return all.remove(chat); },
             [this, asker = std::exchange(remover_, {}).value()](const result<void>&) {
               reply(asker);
               fail({errc::unknown_chat, "chat " + id_ + " was removed"});
             });
}

void conversation_state::serve(ticket asker, chat_op::withdraw& /*what*/) {
  if (readers_.erase(asker) + turn_waiters_.erase(asker) + idle_waiters_.erase(asker) > 0)
    reply(asker, error{errc::cancelled, "cancelled"});
}

/// Each that is not due yet goes back on its list.
void conversation_state::answer_waiters() {
  for (const auto& [asker, after] : std::exchange(readers_, {})) {
    chat_op::read_events again{after};
    serve(asker, again);
  }
  for (const auto& [asker, turn] : std::exchange(turn_waiters_, {})) {
    chat_op::await_turn again{turn};
    serve(asker, again);
  }
  std::erase_if(idle_waiters_, [this](const auto& waiter) {
    if (waiter.second <= stored_results_) reply(waiter.first);
    return waiter.second <= stored_results_;
  });
}

}  // namespace troupe::actors
