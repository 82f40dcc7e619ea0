#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::protocol {

/// Reads server-sent events in linear time. It keeps no data, so the sink sets the limit on that.
class sse_parser {
 public:
  /// Receives the events as they are parsed.
  class sink {
   public:
    /// The next piece of the current event's data.
    virtual void on_data(std::string_view piece) = 0;
    /// Ends an event that had data. `type` is `message` unless the event names another.
    virtual void on_event(std::string_view type) = 0;

   protected:
    ~sink() = default;
  };

  void feed(std::string_view bytes, sink& to);

  /// As of the last complete event. Unset until the stream has named one.
  const std::optional<std::string>& last_id() const { return last_id_; }
  std::optional<std::chrono::milliseconds> retry() const { return retry_; }

 private:
  enum class place : std::uint8_t { name, after_colon, value };

  void take(std::string_view part, sink& to);
  void begin_value(sink& to);
  void end_line(sink& to);
  void end_event(sink& to);

  place at_ = place::name;
  bool first_line_ = true;
  bool after_return_ = false;
  bool has_data_ = false;
  std::string name_, value_, type_;
  std::optional<std::string> id_, last_id_;
  std::optional<std::chrono::milliseconds> retry_;
};

}  // namespace troupe::protocol
