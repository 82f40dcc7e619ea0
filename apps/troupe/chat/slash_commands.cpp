#include "apps/troupe/chat/slash_commands.hpp"

#include <algorithm>
#include <set>

#include "apps/troupe/chat/checkpoints.hpp"
#include "apps/troupe/chat/watching/formatting.hpp"
#include "apps/troupe/output/table.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/chat/slash_commands.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

using protocol::slash_command;

struct terminal_command {
  std::string name;
  std::string argument;
  std::string help;
  /// Null for one that is sent as a prompt.
  result<void> (*run)(const slash_context&, const slash_command&);
};

const std::vector<terminal_command>& terminal_commands();

result<void> without_status(const result<int>& done) {
  return done ? result<void>{} : done.error();
}

result<void> show_help(const slash_context& context, const slash_command& /*typed*/) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& each : terminal_commands())
    rows.push_back({'/' + each.name + ' ' + each.argument, each.help});
  auto& screen = context.action.current.screen;
  auto text = join(aligned_rows(rows), "\n") + "\nYou can type the next prompt during a turn.\n";
  if (!context.engine_commands.empty())
    text += indent("The engine has /" + protocol::escape_line(join(context.engine_commands, ", /")),
                   "", screen.err_style().columns);
  screen.note(text);
  return {};
}

result<void> change_options(const slash_context& context, const slash_command& typed) {
  auto changes = protocol::changes_asked_by(typed).value_or(chat_changes{});
  if (!changes) return changes.error();
  if (typed.name == "rename") changes->title = typed.argument;
  if (typed.name == "account" && !typed.argument.empty()) changes->account = typed.argument;
  const bool only_asks =
      typed.name != "rename" && (typed.argument.empty() || typed.name == "status");
  const auto info = context.action.await(only_asks ? context.which.info()
                                                   : context.which.configure(std::move(*changes)));
  if (!info) return info.error();
  auto text = typed.name == "rename" ? "Renamed." : protocol::describe_options(info->options);
  if (typed.name == "status")
    text += std::string{" Cost: "} + (info->cost_known ? "" : "at least ") +
            dollars(info->cost_usd) + '.';
  context.action.current.screen.note(protocol::escape_line(text) + '\n');
  return {};
}

result<void> restore_to(const slash_context& context, const slash_command& typed) {
  const auto words = typed.name == "restore" ? typed.argument : typed.name + ' ' + typed.argument;
  const auto point = words.substr(0, words.find(' '));
  const auto part = protocol::trim(std::string_view{words}.substr(point.size()));
  if (!part.empty() && part != "files" && part != "conversation")
    return usage_error("only `files` or `conversation` can follow");
  return without_status(
      chat_actions::restore_chat(context.action, context.which, point,
                                 {.part = part.empty()      ? restore_part::both
                                          : part == "files" ? restore_part::files
                                                            : restore_part::conversation}));
}

const std::vector<terminal_command>& terminal_commands() {
  static const std::vector<terminal_command> all{
      {"undo", "[files|conversation]", "Go back to before the last turn", restore_to},
      {"redo", "", "Undo the last /undo or /restore", restore_to},
      {"restore", "TURN [files|conversation]", "Go to the state after a turn", restore_to},
      {"checkpoints", "", "Show the tree of turns",
       [](const slash_context& context, const slash_command& /*typed*/) {
         return without_status(chat_actions::show_checkpoints(context.action, context.which));
       }},
      {"diff", "[TURN]", "Show what a turn or the whole chat changed",
       [](const slash_context& context, const slash_command& typed) {
         return without_status(
             chat_actions::show_diff(context.action, context.which, typed.argument));
       }},
      {"mode", "[ask|accept-edits|plan]", "Choose what the agent may do unasked", change_options},
      {"model", "[NAME]", "Choose the model", change_options},
      {"effort", "[LEVEL]", "Choose how hard the model thinks", change_options},
      {"account", "[NAME]", "Choose the account; system is your own login", change_options},
      {"rename", "TITLE", "Give the chat a title", change_options},
      {"status", "", "Show the chat's options and cost", change_options},
      {"clear", "", "Start a new conversation in this chat", nullptr},
      {"help", "", "Show this list", show_help},
      {"exit", "", "Leave", [](const slash_context& context, const slash_command& /*typed*/) {
         context.action.current.leaving = true;
         return result<void>{};
       }}};
  return all;
}

const terminal_command* command_in(std::string_view line) {
  const auto typed = protocol::read_slash_command(line);
  if (!typed) return nullptr;
  const auto found = std::ranges::find(terminal_commands(), typed->name, &terminal_command::name);
  return found != terminal_commands().end() && found->run != nullptr ? &*found : nullptr;
}

}  // namespace

bool is_terminal_command(std::string_view line) {
  return command_in(line) != nullptr;
}

result<void> run_slash_command(const slash_context& context, std::string_view line) {
  return command_in(line)->run(context, protocol::read_slash_command(line).value());
}

completion complete_slash_command(std::string_view typed,
                                  const std::vector<std::string>& engine_commands) {
  std::set<std::string> lines{"/mode ask", "/mode accept-edits", "/mode plan"};
  if (!typed.starts_with("/mode ")) {
    lines.clear();
    for (const auto& each : terminal_commands()) lines.insert('/' + each.name);
    for (const auto& name : engine_commands) lines.insert('/' + protocol::escape_line(name));
  }
  std::erase_if(lines, [&](const auto& line) { return typed.empty() || !line.starts_with(typed); });
  if (lines.empty()) return {};
  const auto& first = *lines.begin();
  const std::string shared{first.begin(), std::ranges::mismatch(first, *lines.rbegin()).in1};
  return {shared.substr(typed.size()) + (lines.size() == 1 ? " " : ""),
          {lines.begin(), lines.end()}};
}

}  // namespace troupe::cli
