#include "apps/troupe/chat/watching/formatting.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <sstream>

#include "protocol/chat/checkpoints/text_diff.hpp"
#include "protocol/chat/edits.hpp"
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

std::string checkpoint_notice(protocol::json_view fields) {
  if (fields["error"].is_string())
    return "This turn cannot be undone: " + string_of(fields["error"]);
  std::vector<std::string> skipped;
  for (const auto& [_, each] : fields["skipped"].elements())
    if (skipped.size() < 3) skipped.push_back(string_of(each["path"]));
  const auto more = protocol::count_of(fields["skipped_count"]) - skipped.size();
  const auto changed = protocol::count_of(fields["changed_count"]);
  std::vector<std::string> parts;
  if (changed > 0) parts.push_back(counted(changed, "file") + " changed.");
  if (!skipped.empty())
    parts.push_back("Not in the checkpoint: " + join(skipped, ", ") +
                    (more > 0 ? " and " + std::to_string(more) + " more" : ""));
  return join(parts, " ");
}

std::string rate_limit_notice(protocol::json_view limit) {
  if (limit["status"].is("allowed")) return {};
  auto notice = std::string{"The account "} +
                (limit["status"].is("rejected") ? "has reached" : "is close to") +
                " its usage limit";
  if (limit["rateLimitType"].is_string()) notice += " (" + string_of(limit["rateLimitType"]) + ')';
  const std::time_t reset = limit["resetsAt"].integer().value_or(0);
  std::array<char, 32> when{};
  if (std::tm local{}; reset > 0 && localtime_r(&reset, &local) != nullptr &&
                       std::strftime(when.data(), when.size(), "%F %R", &local) > 0)
    notice.append(", which is reset at ").append(when.data());
  return notice;
}

std::string login_notice(protocol::json_view fields) {
  std::vector<std::string> parts;
  for (const auto& [_, line] : fields["output"].elements()) parts.push_back(string_of(line));
  if (fields["error"].is_string()) parts.push_back(string_of(fields["error"]));
  return parts.empty() ? "" : "Logging in: " + join(parts, " ");
}

}  // namespace

std::vector<std::string> edit_lines(std::string_view tool, const json_text& input) {
  const auto edits = protocol::edits_in(tool, input);
  std::vector<std::string> lines;
  for (const auto& edit : edits) {
    if (edits.size() > 1) lines.push_back("@ " + protocol::escape_line(edit.path));
    std::istringstream diff{protocol::unified_diff(edit.before, edit.after)};
    std::string line;
    // The line numbers would be those of the excerpt, and so would a missing line feed.
    for (std::getline(diff, line); std::getline(diff, line);)
      if (!line.starts_with('\\'))
        lines.push_back(line.starts_with('@') ? "@@" : protocol::escape_text(line));
  }
  return lines;
}

std::string painted_diff_line(const std::string& line, const style& look) {
  if (line.starts_with("diff ")) return look.bold(line);
  if (line.starts_with('@')) return look.cyan(line);
  return line.starts_with('+') ? look.green(line) : line.starts_with('-') ? look.red(line) : line;
}

std::string dollars(double cost) {
  return '$' + with_decimals(cost, cost < 1 ? 4 : 2);
}

std::string subject_of(const tool_use_block& use) {
  const protocol::json_view input{use.input};
  if (use.name == "TodoWrite") return {};
  if (use.name == "AskUserQuestion")
    for (const auto& first : input["questions"].elements())
      return protocol::escape_line(string_of(first.value["question"]));
  if (!use.name.starts_with("mcp__"))
    for (const auto* key : {"command", "file_path", "pattern", "url", "query", "description",
                            protocol::title_only_key})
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
  } else if (message.subtype == "checkpoint") {
    notice = checkpoint_notice(fields);
  } else if (message.subtype == "restored") {
    notice = "The chat was restored to turn " + std::string{fields["turn"].text()};
  } else if (message.subtype == "history_replayed") {
    notice = "The engine cannot resume this conversation, so it gets the transcript as text";
  } else if (message.subtype == "allowed_by_rule") {
    notice = "Allowed " + string_of(fields["tool_name"]) + " by a rule; see `troupe chat rules`";
  } else if (message.subtype == "rate_limit_event") {
    notice = rate_limit_notice(fields["rate_limit_info"]);
  } else if (message.subtype == "auth_status") {
    notice = login_notice(fields);
  } else if (message.subtype == "tool_progress") {
    notice = string_of(fields["tool_name"]) + " has been running for " +
             elapsed(std::chrono::seconds(protocol::count_of(fields["elapsed_time_seconds"])));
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
  const auto cost = dollars(result.cost_usd);
  std::vector<std::string> parts{tokens, cost};
  if (!result.cost_known)
    parts = {used == token_usage{} ? "tokens unknown" : "at least " + tokens,
             result.cost_usd > 0 ? "cost unknown, at least " + cost : "cost unknown"};
  // A recording that ends in a turn does not tell how long that took.
  if (result.cost_known || result.duration.count() > 0) parts.push_back(elapsed(result.duration));
  return join(parts, look.unicode ? " · " : " | ");
}

}  // namespace troupe::cli
