#pragma once

#include <functional>
#include <optional>
#include <string>

#include "protocol/http/sse.hpp"
#include "services/chat/engines/opencode/api.hpp"

namespace troupe::services {

/// OpenCode's event stream, which is opened again when it breaks or falls silent.
class opencode_event_stream final : private protocol::sse_parser::sink {
 public:
  struct handlers {
    /// Is called after every reconnect too, when events may have been missed.
    std::function<void()> on_connected;
    std::function<void(const json_text&)> on_event;
    /// Is called when the retries are used up. `cause` is worded to follow "OpenCode".
    std::function<void(const std::string& cause)> on_lost;
  };

  /// `silence_timeout` is for all tries together, and 0 for none. OpenCode sends a heartbeat every
  /// 10 s.
  opencode_event_stream(transports::reactor& io, opencode_api& api, milliseconds silence_timeout,
                        handlers notify);

 private:
  void connect();
  void restart_silence_timer();
  void reconnect(const std::string& cause);
  void on_data(std::string_view piece) override;
  void on_event(std::string_view type) override;

  opencode_api& api_;
  const handlers notify_;
  const milliseconds longest_silence_;
  transports::timer timer_;
  std::shared_ptr<transports::http_exchange> stream_;
  protocol::sse_parser parser_;
  std::string data_;
  int failures_ = 0;
};

}  // namespace troupe::services
