#include "apps/relay/json_scan.hpp"

namespace troupe::relay {
namespace {

bool is_filler(char byte) {
  return byte == ' ' || byte == '\t' || byte == '\r' || byte == ',' || byte == ':';
}

void skip_filler(text& rest) {
  while (!rest.empty() && is_filler(rest.front())) rest.remove_prefix(1);
}

/// Steps into a container, if that is what comes next.
bool enter(text& rest, char bracket) {
  skip_filler(rest);
  if (rest.empty() || rest.front() != bracket) return false;
  rest.remove_prefix(1);
  return true;
}

/// Where the string that opens at `at` has ended.
std::size_t string_end(text rest, std::size_t at) {
  while ((at = rest.find('"', at + 1)) != text::npos) {
    std::size_t backslashes = 0;
    while (rest[at - 1 - backslashes] == '\\') ++backslashes;
    if (backslashes % 2 == 0) return at + 1;
  }
  return rest.size();
}

/// Takes the next key or value; empty at the end of the container.
text take_value(text& rest) {
  skip_filler(rest);
  std::size_t at = 0;
  for (std::size_t depth = 0; at < rest.size();) {
    const char byte = rest[at];
    const bool closes = byte == '}' || byte == ']';
    if (depth == 0 && (closes || is_filler(byte))) break;
    if (byte == '{' || byte == '[') ++depth;
    if (closes) --depth;
    at = byte == '"' ? string_end(rest, at) : at + 1;
  }
  const text value{rest.data(), at};
  rest.remove_prefix(at);
  return value;
}

}  // namespace

text member(text object, text key) {
  if (!enter(object, '{')) return {};
  for (text name; !(name = take_value(object)).empty();)
    if (const auto value = take_value(object); is_string(name, key)) return value;
  return {};
}

bool is_string(text value, text content) {
  if (!enter(value, '"')) return false;
  for (const char wanted : content) {
    if (wanted == '/' && !value.empty() && value.front() == '\\') value.remove_prefix(1);
    if (value.empty() || value.front() != wanted) return false;
    value.remove_prefix(1);
  }
  return value == "\"";
}

messages::messages(text line) : rest_(line), batch_(enter(rest_, '[')) {}

bool messages::next(text& message) {
  message = batch_ ? take_value(rest_) : rest_;
  if (!batch_) rest_ = {};
  return !message.empty();
}

envelope::envelope(text message) : whole(message) {
  if (!enter(message, '{')) return;
  for (text name; !(name = take_value(message)).empty();) {
    const auto value = take_value(message);
    if (is_string(name, "id") && value != "null") id = value;
    if (is_string(name, "method")) method = value;
    if (is_string(name, "params")) params = value;
    if (is_string(name, "result")) result = value;
    if (is_string(name, "error")) error = value;
  }
}

void append_spliced(buffer& out, text whole, text part, text replacement) {
  const std::size_t before = part.data() - whole.data();
  out << text{whole.data(), before} << replacement;
  whole.remove_prefix(before + part.size());
  out << whole;
}

void append_string(buffer& out, text content) {
  out << "\"";
  for (const char& byte : content) {
    if (byte == '"' || byte == '\\') out << "\\";
    out << (static_cast<unsigned char>(byte) < ' ' ? " " : text{&byte, 1});
  }
  out << "\"";
}

}  // namespace troupe::relay
