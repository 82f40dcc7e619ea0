#include "transports/chat/preview_runs.hpp"

#include <optional>

#include "protocol/json/view.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::transports {
namespace {

/// A row then fits one page of the store, so extending it costs no more than adding a row.
constexpr std::size_t max_run_bytes = 4000;
constexpr std::string_view earlier_member = R"(,"earlier":)";
/// A uuid ends in the event's sequence number.
constexpr int sequence_digits = 8;

/// A preview's row, cut around what differs within a run. It refers to the row's text.
struct preview_row {
  std::string_view before_text;
  /// A JSON string.
  std::string_view text;
  std::string_view before_sequence;
  /// Without `earlier` and the closing brace.
  std::string_view after_sequence;
  protocol::json_view earlier;

  /// The message of another preview of the run, still without its closing brace.
  std::string open_message(std::string_view other_text, std::uint64_t sequence) const {
    auto message = std::string{before_text}.append(other_text).append(before_sequence);
    protocol::append_hex(message, static_cast<char32_t>(sequence), sequence_digits);
    return message.append(after_sequence);
  }
};

std::optional<preview_row> as_preview(const stored_event& row) {
  if (!is_preview(row)) return std::nullopt;
  const auto all = row.message.text();
  const protocol::json_view message{all};
  const auto delta = message["event"]["delta"];
  std::string_view text;
  for (const auto* field : {"text", "thinking", "partial_json"})
    if (text.empty()) text = delta[field].text();
  const auto uuid = message["uuid"].text();
  if (text.empty() || uuid.size() < sequence_digits + 2 || uuid.data() < text.data())
    return std::nullopt;
  const auto earlier = message["earlier"];
  const auto* const sequence_end = &uuid.back();
  const auto* const end =
      earlier.empty() ? &all.back() : earlier.text().data() - earlier_member.size();
  return preview_row{{all.data(), text.data()},
                     text,
                     {text.data() + text.size(), sequence_end - sequence_digits},
                     {sequence_end, end},
                     earlier};
}

}  // namespace

bool is_preview(const stored_event& event) {
  return event.message.text().starts_with(R"({"type":"stream_event")");
}

bool extend_preview_run(stored_event& row, const stored_event& next) {
  if (next.turn != row.turn || next.sequence != row.sequence + 1) return false;
  const auto run = as_preview(row);
  const auto added = run ? as_preview(next) : std::nullopt;
  if (!added || row.message.text().size() + added->text.size() > max_run_bytes) return false;
  // Only what can be rebuilt exactly is left out.
  auto message = run->open_message(added->text, next.sequence);
  if (next.message.text() != message + '}' ||
      !row.message.text().starts_with(run->open_message(run->text, row.sequence)))
    return false;
  const auto earlier = run->earlier.text();
  message.append(earlier_member).append(earlier.substr(0, earlier.size() - 1));
  message.append(earlier.empty() ? "[" : ",").append(run->text).append("]}");
  row = {next.sequence, next.turn, protocol::unchecked_json(std::move(message))};
  return true;
}

std::vector<stored_event> events_of_row(stored_event row) {
  const auto run = as_preview(row);
  if (!run || run->earlier.empty()) return {std::move(row)};
  std::vector<std::string_view> texts;
  for (const auto& each : run->earlier.elements()) texts.push_back(each.value.text());
  texts.push_back(run->text);
  std::vector<stored_event> events;
  events.reserve(texts.size());
  for (auto sequence = row.sequence - texts.size(); const auto text : texts) {
    ++sequence;
    events.push_back(
        {sequence, row.turn, protocol::unchecked_json(run->open_message(text, sequence) + '}')});
  }
  return events;
}

}  // namespace troupe::transports
