// PCRE2 does the matching. Its options cover most of the differences from ECMA-262, and
// `pattern_translator` rewrites or refuses the rest.

#include "protocol/serving/schema/pattern.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <stdexcept>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "protocol/text/ascii.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::protocol {
namespace {

// `\s` and `\S` as the inside of a class. Each begins with a set and ends with a range, so that a
// hyphen beside it cannot join it to another character.
constexpr std::string_view white_space = R"(\p{Zs}\ufeff\u2028\u2029\t-\r)";
constexpr std::string_view not_white_space =
    R"(\w\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e)"
    R"(\u2060-\u2fff\u3001-\ufefe\uff00-\u{10ffff})";

/// The code unit of a `\uXXXX` at the start of `text`, or 0.
char32_t escaped_unit(std::string_view text) {
  constexpr std::size_t length = 6;
  if (text.size() < length || !text.starts_with("\\u")) return 0;
  std::uint32_t unit = 0;
  const auto* end = text.data() + length;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? unit : 0;
}

/// Rewrites an ECMA-262 pattern for PCRE2. It throws `std::invalid_argument` for syntax that only
/// PCRE2 has, because a client that checks the same schema would read that differently.
class pattern_translator {
 public:
  explicit pattern_translator(std::string_view source) : rest_(source) {}

  std::string translate() && {
    while (!rest_.empty()) {
      if (rest_.front() == '\\')
        escape();
      else if (in_class_)
        class_member();
      else
        syntax();
    }
    return std::move(out_);
  }

 private:
  [[noreturn]] void refuse(std::size_t length) const {
    throw std::invalid_argument(std::string{rest_.substr(0, length)} + " is not ECMA-262 syntax");
  }

  char peek(std::size_t offset) const { return offset < rest_.size() ? rest_[offset] : '\0'; }

  void replace(std::size_t length, std::string_view replacement) {
    out_ += replacement;
    rest_.remove_prefix(std::min(length, rest_.size()));
  }

  void keep(std::size_t length) { replace(length, rest_.substr(0, length)); }

  void escape() {
    const char name = peek(1);
    if (name == 'v') return replace(2, "\\x0b");
    if (name == 's' || name == 'S') {
      const std::string members{name == 's' ? white_space : not_white_space};
      return replace(2, in_class_ ? members : '[' + members + ']');
    }
    if ((is_upper(name) || is_lower(name)) && !is_one_of(name, "bBcdDfknpPrtuwWx")) refuse(2);
    if (const auto end = rest_.find('}');
        is_one_of(name, "pPu") && peek(2) == '{' && end != std::string_view::npos)
      return keep(end + 1);
    if (!surrogate_pair()) keep(2);
  }

  bool surrogate_pair() {
    constexpr std::size_t escape_length = 6;
    const auto high = escaped_unit(rest_);
    if (high < 0xD800 || high > 0xDBFF) return false;
    const auto low = escaped_unit(rest_.substr(escape_length));
    if (low < 0xDC00 || low > 0xDFFF) return false;
    append_utf8(out_, 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00));
    rest_.remove_prefix(2 * escape_length);
    return true;
  }

  void class_member() {
    in_class_ = rest_.front() != ']';
    // ECMA-262 has no POSIX classes such as `[:alpha:]`.
    if (is_one_of(rest_.front(), "[:.=")) out_ += '\\';
    keep(1);
  }

  void syntax() {
    const char next = rest_.front();
    if (next == '.') return replace(1, R"([^\n\r\u2028\u2029])");
    if (rest_.starts_with("(*") || rest_.starts_with("{,")) refuse(2);
    if (rest_.starts_with("(?") && !is_one_of(peek(2), ":=!<")) refuse(3);
    if (is_one_of(next, "*+?}") && peek(1) == '+') refuse(2);
    in_class_ = next == '[';
    keep(1);
  }

  std::string_view rest_;
  std::string out_;
  bool in_class_ = false;
};

PCRE2_SPTR code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

/// Owns an object that PCRE2 has allocated.
template <class Object>
std::unique_ptr<Object, void (*)(Object*)> owned(Object* made, void (*release)(Object*)) {
  if (made == nullptr) throw std::bad_alloc{};
  return {made, release};
}

std::shared_ptr<const void> compile(std::string_view pattern) {
  // A repeat that PCRE2 makes possessive would scan ahead in steps that the limit does not count.
  constexpr std::uint32_t options = PCRE2_UTF | PCRE2_ALT_BSUX | PCRE2_DOLLAR_ENDONLY |
                                    PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF |
                                    PCRE2_ANCHORED | PCRE2_NO_AUTO_POSSESS;
  const auto context = owned(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  pcre2_set_compile_extra_options(context.get(),
                                  PCRE2_EXTRA_ALT_BSUX | PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  int failure = 0;
  PCRE2_SIZE offset = 0;
  if (auto* code = pcre2_compile(code_units(pattern), pattern.size(), options, &failure, &offset,
                                 context.get()))
    return owned(code, pcre2_code_free);
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(failure, message.data(), message.size());
  throw std::invalid_argument(reinterpret_cast<const char*>(message.data()));
}

}  // namespace

schema_pattern::schema_pattern(std::string source) : source_(std::move(source)) {
  try {
    const auto translated = pattern_translator{source_}.translate();
    // The pattern is compiled alone first, because a group around it would make `a)(b` valid.
    compile(translated);
    // PCRE2's own search would give each starting position a fresh match limit.
    compiled_ = compile("[\\s\\S]*?(?:" + translated + ')');
  } catch (const std::invalid_argument& wrong) {
    throw std::invalid_argument("pattern " + source_ + ": " + wrong.what());
  }
}

std::optional<bool> schema_pattern::is_found_in(std::string_view text) const {
  constexpr std::size_t base_steps = 1'000'000;
  constexpr std::size_t steps_per_byte = 10;
  constexpr std::uint32_t heap_kib = 16 << 10;
  const auto context = owned(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  const auto steps = std::min<std::size_t>(base_steps + steps_per_byte * text.size(), UINT32_MAX);
  pcre2_set_match_limit(context.get(), static_cast<std::uint32_t>(steps));
  pcre2_set_heap_limit(context.get(), heap_kib);
  const auto match = owned(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const auto* code = static_cast<const pcre2_code*>(compiled_.get());

  auto status = pcre2_match(code, code_units(text), text.size(), 0, 0, match.get(), context.get());
  if (status < 0 && status != PCRE2_ERROR_NOMATCH) {
    // The DFA matcher does not backtrack, so it decides most of what was too costly above, such as
    // a group that repeats over megabytes. It is slower, and cannot follow back-references.
    std::array<int, 1024> states{};
    status = pcre2_dfa_match(code, code_units(text), text.size(), 0, PCRE2_DFA_SHORTEST,
                             match.get(), context.get(), states.data(), states.size());
  }
  if (status < 0 && status != PCRE2_ERROR_NOMATCH) return std::nullopt;
  return status >= 0;
}

}  // namespace troupe::protocol
