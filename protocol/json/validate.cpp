#include "protocol/json/validate.hpp"

#include <cctype>
#include <cstring>

namespace troupe::protocol {
namespace {

/// The JSON grammar and nothing else, without recursion. No library at hand both checks all of it
/// and lets lone surrogates and large numbers pass.
class grammar {
 public:
  explicit grammar(std::string_view text) : text_(text) {}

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

  /// Skips eight bytes at a time while none is a quote, a backslash or a control character.
  void skip_plain_words() {
    constexpr std::uint64_t ones = 0x0101010101010101;
    const auto has_below = [](std::uint64_t word, std::uint64_t bound) {
      return (word - ones * bound) & ~word & (ones * 0x80);
    };
    for (std::uint64_t word = 0; text_.size() - at_ >= sizeof word; at_ += sizeof word) {
      std::memcpy(&word, text_.data() + at_, sizeof word);
      if ((has_below(word, 0x20) | has_below(word ^ (ones * '"'), 1) |
           has_below(word ^ (ones * '\\'), 1)) != 0)
        return;
    }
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
      skip_plain_words();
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
  return grammar{text}.measure(max_depth);
}

}  // namespace troupe::protocol
