#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol::opencode {

/// Where the messages of a turn collect until the event has been dealt with.
struct message_buffer {
  std::string session_id;
  std::vector<chat_message> messages;

  void add(const std::string& parent, decltype(chat_message::body) body) {
    messages.push_back({session_id, parent, std::move(body)});
  }
};

/// One assistant message, which is one call of the model. Publishes a message for each block, and
/// for the main agent the stream events around it, as Claude Code does. A repeated event changes
/// nothing.
class assistant_message_builder {
 public:
  assistant_message_builder(message_buffer& out, std::string id, std::string parent,
                            json_view info);

  /// The message's `info`, which may complete it.
  void update(json_view info);
  /// A whole `text` or `reasoning` part.
  void write(json_view part);
  void extend(const std::string& part_id, const std::string& delta);
  /// A `step-finish` part.
  void finish_step(json_view part);
  /// A block that is not streamed.
  void add(content_block block);

  /// Publishes the text or thinking that is being written, because something else begins.
  void flush(bool is_last = false);
  /// Deltas were lost, so the open parts grow no more until they arrive whole.
  void mark_gap();
  void complete();

  const std::string& parent() const { return parent_; }
  bool is_complete() const { return complete_; }
  const token_usage& usage() const { return usage_; }
  double cost() const { return cost_; }
  /// Whether the model has written something and OpenCode has not counted it, as after an abort.
  bool lacks_figures() const { return started_ && usage_ == token_usage{} && cost_ == 0; }
  const std::string& stop_reason() const { return stop_reason_; }
  const std::string& last_text() const { return last_text_; }

 private:
  struct text_part {
    stream_kind kind = stream_kind::text;
    std::string text;
    std::string signature;
    /// How much of `text` is in assistant messages.
    std::size_t published = 0;
    bool takes_deltas = true;
    bool closed = false;
  };

  void grow(text_part& part, std::string_view more);
  void take_figures(json_view source);
  void frame(std::string event);
  void open_block(const content_block& empty);
  void close_block(content_block block, std::string stop_reason, const token_usage& usage);

  message_buffer& out_;
  std::string id_;
  std::string parent_;
  std::string model_;
  /// A summary that replaces the history costs tokens, but is not addressed to the user.
  bool is_summary_;
  std::map<std::string, text_part> parts_;
  /// The part whose block is open.
  text_part* current_ = nullptr;
  std::uint32_t index_ = 0;
  bool started_ = false;
  bool complete_ = false;
  token_usage usage_;
  double cost_ = 0;
  std::string stop_reason_;
  std::string last_text_;
};

/// `provider/model`, from anything that has `providerID` and `modelID`.
std::string model_of(json_view holder);

}  // namespace troupe::protocol::opencode
