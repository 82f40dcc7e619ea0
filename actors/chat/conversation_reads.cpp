// How a conversation gives subscribers its events and its status.

#include "actors/chat/conversation.hpp"
#include "protocol/chat/status.hpp"

namespace troupe::actors {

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

void conversation_state::serve(const request_key& key, chat_op::read_earlier what) {
  const auto end = stored_sequence_ + 1;
  with_store([chat = id_, before = what.before == 0 ? end : std::min(what.before, end)](
                 transports::transcripts& all) { return all.read_earlier(chat, before); },
             [this, key](result<std::vector<stored_event>>& found) {
               requests_.answer(key, chat_value{std::move(*found)});
             });
}

void conversation_state::serve(const request_key& key, chat_op::read_status /*what*/) {
  protocol::chat_status status{record_.info};
  for (auto turn = record_.info.turns; const auto& waiting : queue_)
    if (++turn; !waiting.refusal)
      status.queue.push_back({turn, protocol::title_of(waiting.task.prompt), waiting.author});
  status.info.queued = status.queue.size();
  if (turn_) status.requests = turn_->sanitizer.open_requests();
  auto answer = [this, key, text = protocol::write_chat_status(status, nodes_)] {
    requests_.answer(key, chat_value{text});
  };
  if (!is_changed_ && !is_saving_) return answer();
  after_save_.emplace_back(std::move(answer));
}

}  // namespace troupe::actors
