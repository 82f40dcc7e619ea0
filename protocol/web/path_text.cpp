#include "protocol/web/path_text.hpp"

#include "protocol/text/utf8.hpp"

namespace troupe::web {
namespace {

constexpr char32_t byte_escapes = 0xF0000;

bool is_byte_escape(char32_t code) {
  return code >= byte_escapes + 0x80 && code <= byte_escapes + 0xFF;
}

}  // namespace

std::string path_as_text(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto [code, length] = protocol::decode_utf8(bytes);
    if (code != protocol::invalid_sequence && !is_byte_escape(code))
      text += bytes.substr(0, length);
    else
      for (const char byte : bytes.substr(0, length))
        protocol::append_utf8(text, byte_escapes + static_cast<unsigned char>(byte));
    bytes.remove_prefix(length);
  }
  return text;
}

std::string path_from_text(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const auto [code, length] = protocol::decode_utf8(text);
    if (is_byte_escape(code))
      bytes += static_cast<char>(code - byte_escapes);
    else
      bytes += text.substr(0, length);
    text.remove_prefix(length);
  }
  return bytes;
}

}  // namespace troupe::web
