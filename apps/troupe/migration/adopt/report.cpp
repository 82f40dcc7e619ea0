#include "apps/troupe/migration/adopt/report.hpp"

#include <filesystem>

#include "config/policy/sharing.hpp"
#include "protocol/json/array.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::adoption {
namespace {

std::string command_line_of(std::vector<std::string> words) {
  for (auto& word : words) {
    const bool is_plain = !word.empty() && word.find_first_of(" \t\"'") == std::string::npos;
    word = protocol::escape_line(is_plain ? word : protocol::json_string(word));
  }
  return join(words, " ");
}

std::string verdict_on(const entry_plan& step, const style& theme) {
  if (step.action == action::keep)
    return theme.dim("left alone: " + protocol::escape_line(step.reason));
  if (step.action == action::unwrap) return "started by its host again";
  if (step.share == share_mode::automatic) return "shared until a session writes to it";
  return step.share == share_mode::session ? "stays per session" : "shared";
}

std::string step_json(const entry_plan& step) {
  protocol::object_writer item;
  item.string("name", step.id.name);
  if (!step.id.project.empty()) item.string("project", step.id.project);
  if (step.action == action::keep)
    return item.string("action", "keep").string("reason", step.reason).str();
  item.string("action", step.action == action::wrap ? "wrap" : "unwrap");
  if (step.action == action::wrap) item.string("share", configuration::name_of(step.share));
  return item.raw("before", protocol::array_of(step.before))
      .raw("after", protocol::array_of(step.after))
      .str();
}

}  // namespace

std::string plan_text(const file_plan& plan, const style& theme) {
  auto title = std::string{plan.task.host->title};
  std::error_code unknown;
  if (const auto real = std::filesystem::canonical(plan.task.path, unknown);
      !unknown && real != plan.task.path)
    title += ", leads to " + real.string();
  auto out = theme.bold(protocol::escape_line(plan.task.path)) +
             theme.dim(" (" + protocol::escape_line(title) + ')') + '\n';
  if (!plan.problem.empty()) out += "  " + theme.yellow("left alone: " + plan.problem) + '\n';
  for (const auto& step : plan.entries) {
    out.append("  ").append(protocol::escape_line(step.id.name));
    if (!step.id.project.empty()) out.append(" in ").append(protocol::escape_line(step.id.project));
    out.append(": ").append(verdict_on(step, theme)) += '\n';
    if (step.action == action::keep) continue;
    out += theme.red("  - " + command_line_of(step.before)) + '\n';
    out += theme.green("  + " + command_line_of(step.after)) + '\n';
  }
  return out + '\n';
}

std::string plans_json(const std::vector<file_plan>& plans, bool applied) {
  const auto file_json = [](const file_plan& plan) {
    protocol::object_writer item;
    item.string("file", plan.task.path)
        .string("host", plan.task.host->name)
        .raw("servers", protocol::array_of(plan.entries, step_json));
    if (!plan.problem.empty()) item.string("error", plan.problem);
    return item.str();
  };
  return protocol::object_writer{}
      .raw("files", protocol::array_of(plans, file_json))
      .raw("applied", applied ? "true" : "false")
      .str();
}

}  // namespace troupe::cli::adoption
