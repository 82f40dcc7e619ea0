#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <troupe/json_text.hpp>

namespace troupe::protocol {

/// Appends `content` as a JSON string. Invalid UTF-8 becomes U+FFFD.
void append_json_string(std::string& out, std::string_view content);
std::string json_string(std::string_view content);

/// Writes an object around values that are already JSON text.
class object_writer {
 public:
  /// `value` must be valid JSON on one line. If it is empty, the member is left out.
  object_writer& raw(std::string_view key, std::string_view value);
  object_writer& string(std::string_view key, std::string_view content);
  object_writer& integer(std::string_view key, std::int64_t value);
  object_writer& count(std::string_view key, std::uint64_t value) {
    return raw(key, std::to_string(value));
  }
  object_writer& boolean(std::string_view key, bool value) {
    return raw(key, value ? "true" : "false");
  }

  /// Each ends the object and leaves the writer empty.
  std::string str();
  json_text finish();

 private:
  void begin_member(std::string_view key);

  std::string out_;
};

}  // namespace troupe::protocol
