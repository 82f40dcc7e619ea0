#include "protocol/wire/line_framer.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "protocol/json/validate.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/large_text.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

constexpr std::size_t head_size = 2 * lost_frame_context;

/// The value of a `Content-Length` header at the end of a line, where it may follow a message.
std::optional<std::size_t> content_length_in(std::string_view line) {
  constexpr std::string_view name = "content-length:";
  line = trim(line);
  if (line.empty() || !is_digit(line.back())) return std::nullopt;
  const auto digits = line.substr(line.find_last_not_of("0123456789") + 1);
  const auto before = trim(line.substr(0, line.size() - digits.size()));
  if (!equals_ignoring_case(before.substr(before.size() - std::min(before.size(), name.size())),
                            name))
    return std::nullopt;
  std::size_t length = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), length);
  return length;
}

}  // namespace

void line_framer::feed(std::string_view bytes, std::vector<frame>& out) {
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    take(bytes.substr(0, end), out);
    bytes.remove_prefix(end + 1);
    finish(out);
  }
  take(bytes, out);
}

/// Appends a part of a line, and ends the line where a `Content-Length` header has said.
void line_framer::take(std::string_view part, std::vector<frame>& out) {
  if (line_.size() < announced_length_ && announced_length_ - line_.size() <= part.size()) {
    const auto missing = announced_length_ - line_.size();
    append(part.substr(0, missing), out);
    part.remove_prefix(missing);
    // A server may merely have logged such a header, so the text must be a whole object as well.
    if (line_.starts_with('{') && line_.ends_with('}') && is_plain_json(line_, max_depth_)) {
      announced_length_ = 0;
      finish(out);
    }
  }
  append(part, out);
}

void line_framer::finish(std::vector<frame>& out) {
  announced_length_ = content_length_in(line_).value_or(announced_length_);
  if (!dropped_.active) return read_(std::exchange(line_, {}), max_depth_, out);
  report_dropped(dropped_.tail, out);
  dropped_ = {};
}

void line_framer::drop_line(std::string limit, std::vector<frame>& out) {
  if (line_.empty()) return;
  const auto line = std::exchange(line_, {});
  dropped_ = {std::move(limit), line.substr(0, head_size), {}, 0, true};
  if (lost_frame(frame::kind::over_limit, {}, dropped_.head, {}).id != 0) report_dropped({}, out);
  skip(line, out);
}

void line_framer::append(std::string_view part, std::vector<frame>& out) {
  if (dropped_.active) return skip(part, out);
  const auto room = max_bytes_ - line_.size();
  if (part.size() <= room) {
    // With this slack simdjson reads the line in place.
    constexpr std::size_t padding = 64;
    if (line_.empty() && !part.empty()) line_.reserve(part.size() + padding);
    make_room(line_, part.size(), max_bytes_);
    line_.append(part);
    return;
  }
  const auto kept = part.substr(0, head_size - std::min(line_.size(), head_size));
  line_.append(kept);
  drop_line(describe_bytes(max_bytes_) + " a message", out);
  skip(part.substr(kept.size()), out);
}

void line_framer::skip(std::string_view part, std::vector<frame>& out) {
  auto& tail = dropped_.tail;
  tail.append(part.substr(part.size() - std::min(part.size(), lost_frame_context)));
  tail.erase(0, tail.size() - std::min(tail.size(), lost_frame_context));
  dropped_.skipped += part.size();
  // The id may still come at the end, but a line that never ends must not keep its call waiting.
  constexpr std::size_t most_skipped = std::size_t{256} << 20;
  if (dropped_.skipped > max_bytes_ + most_skipped) report_dropped({}, out);
}

void line_framer::report_dropped(std::string_view tail, std::vector<frame>& out) {
  if (std::exchange(dropped_.reported, true)) return;
  out.push_back(lost_frame(frame::kind::over_limit, dropped_.limit, dropped_.head, tail));
}

}  // namespace troupe::protocol
