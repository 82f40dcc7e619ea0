#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <troupe/settings.hpp>

#include "protocol/http/sse.hpp"
#include "protocol/wire/line_framer.hpp"

namespace troupe::protocol {

/// Cuts the body of one HTTP response, JSON or an event stream, into frames.
class response_message_splitter final : private sse_parser::sink {
 public:
  response_message_splitter(bool event_stream, const limits& bounds)
      : event_stream_(event_stream), message_(bounds.message_bytes, bounds.nesting_depth) {}

  void feed(std::string_view bytes);
  /// Call this when the body has ended in an orderly way. An unfinished event does not count.
  void finish();
  /// Drops the unfinished message, as if it had passed a limit that `limit` describes.
  void drop_message(std::string limit) { message_.drop_line(std::move(limit), frames_); }

  std::vector<frame> take_frames() { return std::exchange(frames_, {}); }
  std::size_t buffered() const { return message_.buffered(); }

  bool is_event_stream() const { return event_stream_; }
  const sse_parser& events() const { return events_; }
  /// Where an HTTP+SSE server wants its messages.
  const std::optional<std::string>& endpoint() const { return endpoint_; }

 private:
  void on_data(std::string_view piece) override;
  void on_event(std::string_view type) override;

  bool event_stream_;
  sse_parser events_;
  line_framer message_;
  std::vector<frame> frames_;
  std::optional<std::string> endpoint_;
  /// The first event's data, whose type may only be named after it.
  std::optional<std::string> first_data_{std::in_place};
};

}  // namespace troupe::protocol
