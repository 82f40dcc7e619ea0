#include "protocol/http/sse.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace troupe::protocol {
namespace {

constexpr std::size_t longest_field_name = 16;
constexpr std::size_t longest_field_value = 4096;

/// Keeps one byte beyond `most`, which shows that there was more.
void append_up_to(std::string& text, std::string_view part, std::size_t most) {
  text.append(part.substr(0, most + 1 - text.size()));
}

}  // namespace

void sse_parser::feed(std::string_view bytes, sink& to) {
  std::size_t line_feed = 0;
  for (std::size_t at = 0; at < bytes.size();) {
    if (std::exchange(after_return_, false) && bytes[at] == '\n') {
      ++at;
      continue;
    }
    if (line_feed <= at) line_feed = std::min(bytes.find('\n', at), bytes.size());
    const auto end = std::min(bytes.substr(0, line_feed).find('\r', at), line_feed);
    take(bytes.substr(at, end - at), to);
    if (end == bytes.size()) return;
    after_return_ = bytes[end] == '\r';
    end_line(to);
    at = end + 1;
  }
}

void sse_parser::take(std::string_view part, sink& to) {
  if (at_ == place::name) {
    const auto colon = part.find(':');
    append_up_to(name_, part.substr(0, colon), longest_field_name);
    if (colon == std::string_view::npos) return;
    part.remove_prefix(colon + 1);
    begin_value(to);
  }
  if (part.empty()) return;
  if (std::exchange(at_, place::value) == place::after_colon && part.front() == ' ')
    part.remove_prefix(1);
  if (name_ == "data")
    to.on_data(part);
  else
    append_up_to(value_, part, longest_field_value);
}

void sse_parser::begin_value(sink& to) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (first_line_ && name_.starts_with(byte_order_mark)) name_.erase(0, byte_order_mark.size());
  at_ = place::after_colon;
  if (name_ == "data" && std::exchange(has_data_, true)) to.on_data("\n");
}

void sse_parser::end_line(sink& to) {
  if (at_ == place::name && name_.empty())
    end_event(to);
  else if (at_ == place::name)
    begin_value(to);

  if (name_ == "event") {
    type_ = value_;
  } else if (name_ == "id" && value_.find('\0') == std::string::npos) {
    // Half an id would resume from the wrong place.
    id_ = value_.size() > longest_field_value ? "" : value_;
  } else if (name_ == "retry") {
    std::uint32_t pause = 0;
    const auto* end = value_.data() + value_.size();
    const auto parsed = std::from_chars(value_.data(), end, pause);
    if (parsed.ec == std::errc{} && parsed.ptr == end) retry_ = std::chrono::milliseconds{pause};
  }
  at_ = place::name;
  first_line_ = false;
  name_.clear();
  value_.clear();
}

void sse_parser::end_event(sink& to) {
  last_id_ = id_;
  if (std::exchange(has_data_, false))
    to.on_event(type_.empty() ? std::string_view{"message"} : std::string_view{type_});
  type_.clear();
}

}  // namespace troupe::protocol
