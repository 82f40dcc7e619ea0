#include "protocol/wire/read_frames.hpp"

#include <algorithm>
#include <array>

#include "protocol/json/validate.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

using std::string_view;
constexpr auto npos = string_view::npos;

frame unparsed_frame(string_view text) {
  return {frame::kind::unparsed, {}, std::string{text.substr(0, lost_frame_context)}};
}

/// Servers also log JSON, so a message must say that it is one, or be nothing but an answer.
bool is_message(json_view value) {
  bool has_id = false;
  bool has_answer = false;
  bool has_other = false;
  for (const auto& member : value.members()) {
    if (member.key.is("jsonrpc")) return true;
    const bool answers = member.key.is("result") || member.key.is("error");
    (answers ? has_answer : member.key.is("id") ? has_id : has_other) = true;
  }
  return has_id && has_answer && !has_other;
}

/// Appends the messages in a valid value, and says whether there were any.
bool take_messages(const json_text& line, json_view value, std::vector<frame>& out) {
  const auto before = out.size();
  const auto take = [&](json_view candidate) {
    if (is_message(candidate)) out.push_back({frame::kind::message, slice(line, candidate)});
  };
  take(value);
  for (const auto& element : value.elements()) take(element.value);
  return out.size() > before;
}

std::string without_space(string_view text) {
  std::string out{text};
  std::erase_if(out, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  return out;
}

/// The id in front of the payload, where no nested object can have begun yet.
request_id leading_id(string_view head) {
  constexpr string_view key = R"("id":)";
  const auto at = head.find(key);
  if (at == npos || head.find_first_of("{[", 1) < at) return 0;
  const auto value = head.substr(at + key.size());
  const auto end = value.find_first_of(",}");
  return end == npos ? 0 : own_id(json_view{value.substr(0, end)});
}

/// The id behind the payload. A line that was cut off can end in a nested id, so this one must
/// stand beside the version.
request_id trailing_id(string_view tail) {
  constexpr string_view key = R"("id":)";
  const auto envelope = tail.substr(tail.find_last_of("{}]", tail.size() - 2) + 1);
  const auto at = envelope.find(key);
  if (!tail.ends_with('}') || at == npos || envelope.find(R"("jsonrpc":)") == npos) return 0;
  return leading_id(envelope.substr(at));
}

bool begins_like_message(string_view text) {
  const auto start = without_space(text.substr(0, lost_frame_context));
  const auto key = string_view{start}.substr(std::min(start.find_first_not_of("[{"), start.size()));
  constexpr std::array envelope{R"("jsonrpc":)", R"("id":)",     R"("result":)",
                                R"("error":)",   R"("method":)", R"("params":)"};
  return std::ranges::any_of(envelope, [&](const char* known) { return key.starts_with(known); });
}

/// Searches a line that is not simply one value. Never looks at a byte twice, and never inside
/// a broken message, where a nested object could pass for another call's reply.
void search_line(const json_text& line, std::size_t max_depth, std::vector<frame>& out) {
  const auto text = line.text();
  const auto before = out.size();
  for (std::size_t at = 0; (at = text.find_first_of("{[", at)) != npos;) {
    const auto rest = text.substr(at);
    const auto [verdict, end] = measure_json(rest, max_depth);
    if (verdict == json_verdict::valid) {
      const bool is_first = out.size() == before;
      take_messages(line, json_view{rest.substr(0, end)}, out);
      if (is_first && out.size() > before)
        out[before].detail = unparsed_frame(trim(text.substr(0, at))).detail;
    } else if (begins_like_message(rest.substr(0, end))) {
      auto lost = verdict == json_verdict::too_deep
                      ? lost_frame(frame::kind::over_limit,
                                   std::to_string(max_depth) + " levels of nesting", rest, rest)
                      : lost_frame(frame::kind::unreadable,
                                   "invalid JSON at byte " + std::to_string(end + 1), rest, rest);
      out.push_back(std::move(lost));
      return;
    }
    at += std::max<std::size_t>(end, 1);
  }
  if (out.size() == before) out.push_back(unparsed_frame(trim(text)));
}

}  // namespace

void read_frames(std::string line, std::size_t max_depth, std::vector<frame>& out) {
  if (trim(line).empty()) return;
  const bool plain = is_plain_json(line, max_depth);
  if (!plain) repair_utf8(line);
  for (std::size_t at = 0; (at = line.find('\r', at)) != npos;) line[at] = ' ';
  const auto text = unchecked_json(std::move(line));
  if (!plain) return search_line(text, max_depth, out);
  if (!take_messages(text, json_view{trim(text.text())}, out))
    out.push_back(unparsed_frame(text.text()));
}

frame lost_frame(frame::kind what, std::string detail, string_view head, string_view tail) {
  auto start = without_space(head.substr(0, 2 * lost_frame_context));
  start.erase(0, string_view{start}.substr(0, lost_frame_context).find("{\""));
  const auto end =
      without_space(tail.substr(tail.size() - std::min(tail.size(), lost_frame_context)));
  const auto envelope = string_view{start}.substr(0, start.find_first_of("{[", 1));
  const auto has = [&](string_view key) { return envelope.find(key) != npos; };
  const bool answers = has(R"("result":)") || has(R"("error":)");
  const bool versioned = has(R"("jsonrpc":)") || end.find(R"("jsonrpc":)") != npos;
  const bool asks = has(R"("method":)") || has(R"("params":)");
  if (asks || !(versioned || (answers && envelope.size() < start.size())))
    return unparsed_frame(head);
  const auto id = leading_id(start);
  return {what, {}, std::move(detail), id != 0 ? id : trailing_id(end)};
}

}  // namespace troupe::protocol
