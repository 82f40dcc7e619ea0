#include "apps/troupe/syntax/help.hpp"

#include <algorithm>
#include <utility>

namespace troupe::cli {
namespace {

using rows = std::vector<std::pair<std::string, std::string>>;

std::string label(const parameter& each) {
  return each.placeholder.empty() ? each.name : each.name + ' ' + each.placeholder;
}

rows rows_of(const std::vector<parameter>& parameters) {
  rows out;
  for (const auto& each : parameters) out.emplace_back(label(each), each.help);
  return out;
}

std::string section(std::string_view title, const rows& content, const style& theme) {
  if (content.empty()) return {};
  std::size_t width = 0;
  for (const auto& row : content) width = std::max(width, row.first.size());
  auto out = '\n' + theme.bold(title) + '\n';
  for (const auto& [name, help] : content)
    out.append("  ").append(theme.cyan(pad(name, width + 2))).append(help).append("\n");
  return out;
}

std::string overview(command_source where, const style& theme) {
  rows commands;
  for (const auto& each : all_commands())
    if (each.offered_in(where)) commands.emplace_back(each.name, each.summary);
  if (where == command_source::shell)
    return section("Commands", commands, theme).substr(1) +
           "\n`help COMMAND` says more. Tab completes, Ctrl-C cancels, Ctrl-D leaves.\n";
  return "Troupe runs MCP servers under a supervisor.\n\n" + theme.bold("Usage:") +
         " troupe COMMAND [OPTIONS]\n" + section("Commands", commands, theme) +
         section("Options, before or after the command", rows_of(global_options(where)), theme) +
         "\n`troupe help COMMAND` says more. New here? Try `troupe demo`.\n";
}

}  // namespace

std::string usage_line(const command& target, command_source where) {
  auto line = (where == command_source::shell ? "" : "troupe ") + target.name;
  for (const auto& each : target.parameters) {
    const auto text =
        (each.arity == arity::rest ? "-- " : "") + label(each) + (each.repeats() ? " ..." : "");
    line += each.is_required() ? ' ' + text : " [" + text + ']';
  }
  return line;
}

std::string help_text(const command* target, command_source where, const style& theme) {
  if (target == nullptr) return overview(where, theme);
  auto out = theme.bold("Usage:") + ' ' + usage_line(*target, target->only_in.value_or(where)) +
             "\n\n" + target->summary + ".\n";
  if (!target->details.empty()) out += '\n' + indent(target->details, "");
  return out + section("Arguments", rows_of(target->parameters), theme);
}

}  // namespace troupe::cli
