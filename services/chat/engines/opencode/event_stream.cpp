#include "services/chat/engines/opencode/event_stream.hpp"

#include "protocol/json/view.hpp"
#include "protocol/text/text.hpp"
#include "protocol/time.hpp"

namespace troupe::services {
namespace {

/// The pause also lets the process's exit be reported first, which explains more.
constexpr milliseconds reconnect_pause{250};
constexpr int most_failures = 3;

}  // namespace

opencode_event_stream::opencode_event_stream(transports::reactor& io, opencode_api& api,
                                             milliseconds silence_timeout, handlers notify)
    : api_(api),
      notify_(std::move(notify)),
      longest_silence_(silence_timeout / most_failures),
      timer_(io) {
  connect();
}

void opencode_event_stream::connect() {
  parser_ = {};
  data_.clear();
  restart_silence_timer();
  stream_ = api_.stream("/event", {[](const transports::response_head&, const protocol::url*) {},
                                   [this](std::string_view bytes) {
                                     restart_silence_timer();
                                     parser_.feed(bytes, *this);
                                     if (data_.size() > limits{}.message_bytes)
                                       reconnect("sent an event that is too large");
                                   },
                                   [this](const std::optional<error>& failure) {
                                     reconnect(failure ? failure->message : "ended its events");
                                   }});
}

void opencode_event_stream::restart_silence_timer() {
  timer_.set(protocol::expiry(std::chrono::steady_clock::now(), longest_silence_),
             [this] { reconnect("was silent for " + protocol::describe(longest_silence_)); });
}

void opencode_event_stream::reconnect(const std::string& cause) {
  timer_.set(std::chrono::steady_clock::now() + reconnect_pause * ++failures_, [this, cause] {
    if (failures_ < most_failures) return connect();
    notify_.on_lost(cause + ", and its event stream could not be restored");
  });
  stream_.reset();
}

void opencode_event_stream::on_data(std::string_view piece) {
  data_.append(piece);
}

void opencode_event_stream::on_event(std::string_view /*type*/) {
  protocol::repair_utf8(data_);
  const auto event = json_text::parse(std::exchange(data_, {}));
  if (!event) return;
  if (protocol::json_view{*event}["type"].is("server.connected")) return notify_.on_connected();
  // The greeting does not reset the count, or a stream that breaks after it would be retried
  // forever.
  failures_ = 0;
  notify_.on_event(*event);
}

}  // namespace troupe::services
