#include "protocol/json/validate.hpp"

#include <bit>
#include <cctype>

#include "protocol/json/string_block.hpp"

namespace troupe::protocol {
namespace {

/// Checks the JSON grammar and nothing else, without recursion. No library at hand both checks all
/// of it and lets lone surrogates and large numbers pass.
class json_validator {
 public:
  explicit json_validator(std::string_view text) : text_(text) {}

  json_extent measure(std::size_t max_depth) {
    std::string closers;
    do {
      if (const char open = peek(); open == '{' || open == '[') {
        if (closers.size() == max_depth) return {json_verdict::too_deep, at_};
        closers += open == '{' ? '}' : ']';
        ++at_;
        skip_space();
        if (peek() != closers.back()) {
          if (open == '{' && !key()) return malformed();
          continue;
        }
      } else if (!scalar()) {
        return malformed();
      }
      if (!move_to_next_value(closers)) return malformed();
    } while (!closers.empty());
    return {json_verdict::valid, at_};
  }

 private:
  json_extent malformed() const { return {json_verdict::malformed, at_}; }
  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  bool take(std::string_view word) {
    if (!text_.substr(at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  void skip_space() {
    while (peek() == ' ' || peek() == '\t' || peek() == '\r' || peek() == '\n') ++at_;
  }

  bool move_to_next_value(std::string& closers) {
    while (!closers.empty()) {
      skip_space();
      if (take(',')) {
        skip_space();
        return closers.back() == ']' || key();
      }
      if (!take(closers.back())) return false;
      closers.pop_back();
    }
    return true;
  }

  bool key() {
    if (!string()) return false;
    skip_space();
    if (!take(':')) return false;
    skip_space();
    return true;
  }

  bool scalar() {
    if (peek() == '"') return string();
    return take("true") || take("false") || take("null") || number();
  }

  bool digits() {
    const auto start = at_;
    while (peek() >= '0' && peek() <= '9') ++at_;
    return at_ > start;
  }

  bool number() {
    take('-');
    if (!take('0') && !digits()) return false;
    if (take('.') && !digits()) return false;
    if (!take('e') && !take('E')) return true;
    if (!take('+')) take('-');
    return digits();
  }

  /// Whether the next bytes have no quote, backslash or control character. The loop has no branch,
  /// so that the compiler vectorises it.
  template <std::size_t Size>
  bool is_plain_block(std::size_t at) const {
    if (text_.size() - at < Size) return false;
    std::uint8_t special = 0;
    for (std::size_t index = 0; index < Size; ++index) {
      const auto byte = static_cast<std::uint8_t>(text_[at + index]);
      special |= static_cast<std::uint8_t>((byte < 0x20 ? 1 : 0) | (byte == '"' ? 1 : 0) |
                                           (byte == '\\' ? 1 : 0));
    }
    return special == 0;
  }

  /// Stops at the string's end, at a fault, at an escape that is not a common one, or near the end.
  void skip_plain_blocks() {
    constexpr std::size_t long_block = 128;
    auto at = at_;
    while (text_.size() - at >= string_block::size) {
      const string_block block{text_.data() + at};
      const auto common = block.equal_to('"') | block.equal_to('\\') | block.equal_to('n') |
                          block.equal_to('t') | block.equal_to('r');
      if (const auto stops =
              block.closing_quotes() | block.controls() | (block.escaped() & ~common) >> 1U;
          stops != 0) {
        at += std::countr_zero(stops);
        break;
      }
      at += block.step();
      while (block.escaped() == 0 && is_plain_block<long_block>(at)) at += long_block;
    }
    at_ = at;
  }

  bool escape() {
    if (take('u')) {
      for (int digit = 0; digit < 4; ++digit, ++at_)
        if (std::isxdigit(static_cast<unsigned char>(peek())) == 0) return false;
      return true;
    }
    return std::string_view{"\"\\/bfnrt"}.find(peek()) != std::string_view::npos && take(peek());
  }

  bool string() {
    if (!take('"')) return false;
    while (true) {
      skip_plain_blocks();
      while (static_cast<unsigned char>(peek()) >= 0x20 && peek() != '"' && peek() != '\\') ++at_;
      if (take('"')) return true;
      if (!take('\\') || !escape()) return false;
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

json_extent measure_json(std::string_view text, std::size_t max_depth) {
  return json_validator{text}.measure(max_depth);
}

}  // namespace troupe::protocol
