#include "protocol/chat/opencode/assistant_message_builder.hpp"

#include <utility>

#include "protocol/chat/message_json.hpp"
#include "protocol/chat/opencode/translate.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol::opencode {
namespace {

content_block prose_block(stream_kind kind, std::string text, std::string signature = {}) {
  if (kind == stream_kind::text) return text_block{std::move(text)};
  return thinking_block{std::move(text), std::move(signature)};
}

}  // namespace

std::string model_of(json_view holder) {
  const auto provider = string_of(holder["providerID"]);
  return provider + (provider.empty() ? "" : "/") + string_of(holder["modelID"]);
}

assistant_message_builder::assistant_message_builder(message_buffer& out, std::string id,
                                                     std::string parent, json_view info)
    : out_(out),
      id_(std::move(id)),
      parent_(std::move(parent)),
      model_(model_of(info)),
      is_summary_(info["summary"].is_true()) {}

void assistant_message_builder::update(json_view info) {
  if (model_.empty()) model_ = model_of(info);
  take_figures(info);
  const bool is_done = info["time"]["completed"].number().has_value();
  if (info["finish"].is_string() || (is_done && stop_reason_.empty() && !info["error"].is_object()))
    stop_reason_ = translate_finish(info["finish"]);
  if (is_done) complete();
}

void assistant_message_builder::write(json_view part) {
  auto& known = parts_[string_of(part["id"])];
  if (known.closed || is_summary_ || part["ignored"].is_true()) return;
  known.kind = part["type"].is("text") ? stream_kind::text : stream_kind::thinking;
  known.signature = string_of(part["metadata"]["anthropic"]["signature"]);
  known.closed = !part["time"]["end"].empty();
  const auto whole = string_of(part["text"]);
  if (whole.starts_with(known.text))
    grow(known, std::string_view{whole}.substr(known.text.size()));
  else if (known.closed && known.published == 0 && !whole.empty())
    known.text = whole;
  // Otherwise a finished part waits for the next event, which may tell the usage.
  if (known.closed && complete_) flush(true);
}

void assistant_message_builder::extend(const std::string& part_id, const std::string& delta) {
  const auto part = parts_.find(part_id);
  if (part != parts_.end() && part->second.takes_deltas && !part->second.closed && !is_summary_)
    grow(part->second, delta);
}

void assistant_message_builder::finish_step(json_view part) {
  take_figures(part);
  stop_reason_ = translate_finish(part["reason"]);
  flush(true);
}

void assistant_message_builder::add(content_block block) {
  flush();
  const auto* call = std::get_if<tool_use_block>(&block);
  std::string stop_reason = call != nullptr ? "tool_use" : "";
  if (call == nullptr) {
    open_block(block);
  } else {
    open_block(tool_use_block{call->id, call->name});
    object_writer delta;
    delta.string("type", "input_json_delta").string("partial_json", call->input.text());
    frame(object_writer{}
              .string("type", "content_block_delta")
              .integer("index", index_)
              .raw("delta", delta.str())
              .str());
  }
  close_block(std::move(block), std::move(stop_reason), {});
}

void assistant_message_builder::flush(bool is_last) {
  if (current_ == nullptr) return;
  auto& part = *std::exchange(current_, nullptr);
  auto text = part.text.substr(std::exchange(part.published, part.text.size()));
  if (part.kind == stream_kind::text && !trim(text).empty()) last_text_ = text;
  close_block(prose_block(part.kind, std::move(text), part.signature), is_last ? stop_reason_ : "",
              is_last ? usage_ : token_usage{});
}

void assistant_message_builder::mark_gap() {
  for (auto& entry : parts_) entry.second.takes_deltas = false;
}

void assistant_message_builder::complete() {
  flush(true);
  if (complete_) return;
  if (started_) {
    const auto reason = stop_reason_.empty() ? "null" : protocol::json_string(stop_reason_);
    frame(object_writer{}
              .string("type", "message_delta")
              .raw("delta", object_writer{}.raw("stop_reason", reason).str())
              .raw("usage", write_usage(usage_))
              .str());
    frame(R"({"type":"message_stop"})");
  }
  complete_ = true;
}

void assistant_message_builder::grow(text_part& part, std::string_view more) {
  if (more.empty()) return;
  if (current_ != &part) {
    flush();
    open_block(prose_block(part.kind, ""));
    current_ = &part;
  }
  part.text += more;
  if (parent_.empty() && !complete_)
    out_.add(parent_, stream_event{part.kind, std::string{more}, index_});
}

void assistant_message_builder::take_figures(json_view source) {
  if (const auto usage = translate_tokens(source["tokens"]); usage != token_usage{}) usage_ = usage;
  if (const double cost = source["cost"].number().value_or(0); cost > 0) cost_ = cost;
}

void assistant_message_builder::frame(std::string event) {
  if (parent_.empty() && !complete_)
    out_.add(parent_,
             stream_event{.kind = stream_kind::other, .event = unchecked_json(std::move(event))});
}

void assistant_message_builder::open_block(const content_block& empty) {
  if (!std::exchange(started_, true)) {
    const auto message = object_writer{}
                             .string("id", id_)
                             .string("type", "message")
                             .string("role", "assistant")
                             .string("model", model_)
                             .raw("content", "[]")
                             .raw("stop_reason", "null")
                             .raw("usage", write_usage({}))
                             .str();
    frame(object_writer{}.string("type", "message_start").raw("message", message).str());
  }
  frame(object_writer{}
            .string("type", "content_block_start")
            .integer("index", index_)
            .raw("content_block", write_block(empty))
            .str());
}

void assistant_message_builder::close_block(content_block block, std::string stop_reason,
                                            const token_usage& usage) {
  out_.add(parent_,
           assistant_message{{std::move(block)}, id_, model_, std::move(stop_reason), usage});
  frame(object_writer{}.string("type", "content_block_stop").integer("index", index_++).str());
}

}  // namespace troupe::protocol::opencode
