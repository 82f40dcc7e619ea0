#include "protocol/json/writer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "protocol/json/view.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::protocol {

void append_json_string(std::string& out, std::string_view content) {
  static constexpr auto careful_bytes = [] {
    std::array<bool, 256> table{};
    for (std::size_t c = 0; c < table.size(); ++c)
      table[c] = c < 0x20 || c > 0x7F || c == '"' || c == '\\';
    return table;
  }();
  const auto needs_care = [](unsigned char c) { return careful_bytes[c]; };
  out += '"';
  while (true) {
    const auto plain = std::ranges::find_if(content, needs_care) - content.begin();
    out.append(content.data(), plain);
    content.remove_prefix(plain);
    if (content.empty()) break;
    const auto [code, length] = decode_utf8(content);
    content.remove_prefix(length);
    if (code == '"' || code == '\\') {
      out.append({'\\', static_cast<char>(code)});
    } else if (code == '\n') {
      out += "\\n";
    } else if (code < 0x20) {
      out += "\\u";
      append_hex(out, code, 4);
    } else {
      append_utf8(out, code == invalid_sequence ? replacement_character : code);
    }
  }
  out += '"';
}

std::string json_string(std::string_view content) {
  std::string out;
  append_json_string(out, content);
  return out;
}

void object_writer::begin_member(std::string_view key) {
  // Without this, the text of a typical object would be reallocated at 15, 30 and 60 bytes.
  constexpr std::size_t first_capacity = 120;
  if (out_.empty()) out_.reserve(first_capacity);
  out_ += out_.empty() ? '{' : ',';
  append_json_string(out_, key);
  out_ += ':';
}

object_writer& object_writer::raw(std::string_view key, std::string_view value) {
  if (value.empty()) return *this;
  begin_member(key);
  out_ += value;
  return *this;
}

object_writer& object_writer::string(std::string_view key, std::string_view content) {
  begin_member(key);
  append_json_string(out_, content);
  return *this;
}

object_writer& object_writer::integer(std::string_view key, std::int64_t value) {
  return raw(key, std::to_string(value));
}

std::string object_writer::str() {
  out_ += out_.empty() ? "{}" : "}";
  return std::exchange(out_, {});
}

json_text object_writer::finish() {
  return unchecked_json(str());
}

}  // namespace troupe::protocol
