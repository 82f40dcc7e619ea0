#include "protocol/gateway/trace_context.hpp"

#include <charconv>

#include "protocol/gateway/translate.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::protocol {
namespace {

std::optional<std::uint64_t> read_lower_hex(std::string_view digits) {
  if (digits.find_first_not_of("0123456789abcdef") != std::string_view::npos) return {};
  std::uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  return value;
}

void append_id(std::string& out, std::uint64_t id) {
  append_hex(out, static_cast<char32_t>(id >> 32U), 8);
  append_hex(out, static_cast<char32_t>(id), 8);
}

}  // namespace

std::optional<trace_context> read_trace_context(std::string_view traceparent,
                                                std::string_view tracestate) {
  constexpr std::size_t length = std::string_view{"00--"}.size() + 32 + 16 + 3;
  constexpr std::size_t longest_state = 512;
  const auto text = traceparent;
  if (text.size() < length || text[2] != '-' || text[35] != '-' || text[52] != '-') return {};
  const auto version = read_lower_hex(text.substr(0, 2));
  const auto high = read_lower_hex(text.substr(3, 16));
  const auto low = read_lower_hex(text.substr(19, 16));
  const auto span = read_lower_hex(text.substr(36, 16));
  const auto flags = read_lower_hex(text.substr(53, 2));
  if (!version || !high || !low || !span || !flags) return {};
  // A later version may add fields.
  if (*version == 0xff || (text.size() > length && (*version == 0 || text[length] != '-')))
    return {};
  if ((*high | *low) == 0 || *span == 0) return {};
  return trace_context{*high, *low, *span, (*flags & 1U) != 0,
                       std::string{tracestate.size() <= longest_state ? tracestate : ""}};
}

json_text with_trace_context(json_view meta, const trace_context& context) {
  std::string parent = "00-";
  append_id(parent, context.trace_high);
  append_id(parent, context.trace_low);
  append_id(parent += '-', context.span);
  parent += context.sampled ? "-01" : "-00";
  auto text = with_member(meta.is_object() ? meta : json_view{std::string_view{"{}"}},
                          "traceparent", parent, {"tracestate"});
  if (!context.state.empty()) text = with_member(json_view{text}, "tracestate", context.state);
  return unchecked_json(std::move(text));
}

}  // namespace troupe::protocol
