#include "apps/troupe/chat/watching/formatting.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "protocol/chat/values.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

using protocol::string_of;

std::string grouped(std::uint64_t number) {
  auto digits = std::to_string(number);
  for (auto at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string with_decimals(double value, int decimals) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.*f", decimals, value);
  return digits.data();
}

std::string elapsed(std::chrono::milliseconds duration) {
  const auto seconds = duration.count() / 1000;
  if (seconds < 60) return with_decimals(static_cast<double>(duration.count()) / 1000, 1) + " s";
  return std::to_string(seconds / 60) + " min " + std::to_string(seconds % 60) + " s";
}

/// OpenCode puts tags around a file that it has read.
std::string_view without_file_tags(std::string_view text) {
  constexpr std::string_view opening = "<content>\n";
  const auto begin = text.find(opening);
  if (!text.starts_with("<path>") || begin == std::string_view::npos) return text;
  text.remove_prefix(begin + opening.size());
  return text.substr(0, text.rfind("\n\n("));
}

}  // namespace

std::string subject_of(const tool_use_block& use) {
  const protocol::json_view input{use.input};
  if (use.name == "TodoWrite") return {};
  if (use.name == "AskUserQuestion")
    for (const auto& first : input["questions"].elements())
      return protocol::escape_line(string_of(first.value["question"]));
  if (!use.name.starts_with("mcp__"))
    for (const auto* key : {"command", "file_path", "pattern", "url", "query", "description"})
      if (const auto text = string_of(input[key]); !text.empty())
        return protocol::escape_line(text);
  return input.text() == "{}" ? "" : protocol::escape_line(input.text());
}

std::vector<std::string> todo_lines(const tool_use_block& use) {
  std::vector<std::string> lines;
  if (use.name != "TodoWrite") return lines;
  for (const auto& [_, todo] : protocol::json_view{use.input}["todos"].elements()) {
    const auto status = todo["status"];
    const auto* box = status.is("completed") ? "[x] " : status.is("in_progress") ? "[>] " : "[ ] ";
    lines.push_back(box + protocol::escape_line(string_of(todo["content"])));
  }
  return lines;
}

std::vector<std::string> outcome_lines(const tool_result_block& outcome, std::size_t columns) {
  auto rest = protocol::trim(without_file_tags(outcome.text));
  std::vector<std::string> lines;
  while (!rest.empty() && lines.size() < (outcome.is_error ? 5U : 1U)) {
    std::string line{protocol::trim(rest.substr(0, rest.find('\n')))};
    rest.remove_prefix(std::min(rest.size() - 1, rest.find('\n')) + 1);
    std::ranges::replace(line, '\t', ' ');
    if (!line.empty()) lines.push_back(fit(protocol::escape_line(line), columns));
  }
  std::string more;
  if (!rest.empty()) more = " (+" + counted(std::ranges::count(rest, '\n') + 1, "line") + ')';
  for (const auto& block : outcome.attachments) more.append(" ").append(label_of(block));
  if (lines.empty()) lines.emplace_back(outcome.is_error ? "failed" : "done");
  lines.back() = fit(lines.back(), columns - std::min(columns / 2, more.size())) + more;
  return lines;
}

std::string notice_of(const system_message& message) {
  const protocol::json_view fields{message.fields};
  std::string notice;
  if (message.subtype == "api_retry") {
    notice = "Trying the model again";
    if (const auto attempt = fields["attempt"].integer())
      notice += " (attempt " + std::to_string(*attempt) + ')';
    if (fields["error"].is_string()) notice += ": " + string_of(fields["error"]);
  } else if (message.subtype == "model_fallback") {
    notice = fields["content"].string().value_or("Switched to another model");
  } else if (message.subtype == "compact_boundary") {
    notice = "The history was compacted";
  } else if (message.subtype == "waiting_for_engine") {
    notice = "The turn waits until another chat's has ended, as limits.runningEngines is " +
             std::string{fields["limit"].text()} + "; see `troupe chat list`";
  } else if (message.subtype == "init") {
    for (const auto& [_, server] : fields["mcp_servers"].elements())
      if (server["status"].is("failed"))
        notice.append(notice.empty() ? "The engine could not connect to " : ", ")
            .append(string_of(server["name"]));
  }
  return protocol::escape_line(notice);
}

std::string label_of(const json_text& block) {
  return '[' + protocol::escape_line(string_of(protocol::json_view{block}["type"])) + ']';
}

std::string closing_line(const turn_result& result, const style& look) {
  const auto& used = result.usage;
  auto input = grouped(used.input + used.cache_write + used.cache_read) + " tokens in";
  if (used.cache_read > 0) input += " (" + grouped(used.cache_read) + " cached)";
  const auto tokens = input + ", " + grouped(used.output) + " out";
  const auto cost = '$' + with_decimals(result.cost_usd, result.cost_usd < 1 ? 4 : 2);
  std::vector<std::string> parts{tokens, cost};
  if (!result.cost_known)
    parts = {used == token_usage{} ? "tokens unknown" : "at least " + tokens,
             result.cost_usd > 0 ? "cost unknown, at least " + cost : "cost unknown"};
  // A recording that ends in a turn does not tell how long that took.
  if (result.cost_known || result.duration.count() > 0) parts.push_back(elapsed(result.duration));
  return join(parts, look.unicode ? " · " : " | ");
}

}  // namespace troupe::cli
