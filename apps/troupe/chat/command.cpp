#include <algorithm>

#include "apps/troupe/chat/actions.hpp"
#include "apps/troupe/chat/source.hpp"
#include "apps/troupe/commands/commands.hpp"
#include "protocol/chat/records.hpp"
#include "services/chat/engines/engine_table.hpp"

namespace troupe::cli {
namespace chat_actions {
namespace {

/// One form of `troupe chat`.
struct action {
  /// Empty for the form that takes a prompt.
  std::string name;
  /// Only the options that this text names may be given.
  std::string usage;
  std::string help;
  std::size_t fewest_operands;
  std::size_t most_operands;
  result<int> (*run)(const action_context&);

  std::string line() const {
    return "troupe chat " + name + (name.empty() || usage.empty() ? "" : " ") + usage;
  }
};

const std::vector<action>& actions() {
  static const std::vector<action> all{
      {"list", "[WORD...]",
       "the chats of all projects, the latest first, or those with these words", 0, SIZE_MAX, list},
      {"attach", "[ID]", "show a chat and go on with it; default: this project's latest", 0, 1,
       attach},
      {"cancel", "ID", "cancel its turn and the prompts that wait", 1, 1, cancel},
      {"fork", "ID", "make a new chat with its history, and print the id", 1, 1, fork},
      {"rename", "ID TITLE", "give it a title", 2, SIZE_MAX, rename},
      {"checkpoints", "ID", "its tree of turns, and its restores", 1, 1, checkpoints},
      {"diff", "ID [TURN]", "what that turn or the whole chat changed", 1, 2, diff},
      {"restore", "[--files|--conversation] [--yes] [--force] [--dry-run] ID TURN",
       "go to the state after TURN; 0 is the start, and rN the state before that restore", 2, 2,
       restore},
      {"rules", "", "what this project's chats may do without asking", 0, 0, rules},
      {"forget", "RULE", "delete one of those rules", 1, 1, forget},
      {"remove", "ID", "stop it, and delete its transcript and the engine's copy", 1, 1, remove},
      {"models", "[--engine E] [--account A] [--node N]", "what --model takes", 0, 0, models},
      {"login", "[--engine E] [--account A]", "log an account in", 0, 0, login},
      {"replay", "--engine E [--session ID] [--server NAME] FILE",
       "show recorded engine output as a chat", 1, 1, replay},
      {"",
       "[--engine E] [--model M] [--effort E] [--mode M] [--account A] [--node N] [--resume ID] "
       "[--continue] [--detach] [--file PATH] [PROMPT]",
       "", 0, SIZE_MAX, run_prompt}};
  return all;
}

/// The last operand that is required.
std::string missing_operand(const action& chosen) {
  const auto required = chosen.usage.substr(0, chosen.usage.rfind(" [TURN]"));
  return required.substr(required.rfind(' ') + 1);
}

result<void> check(const action& chosen, const action_context& context) {
  const auto refuse = [&](const std::string& problem) {
    return usage_error(problem + "\nusage: " + chosen.line());
  };
  for (const auto& option : context.line.command->parameters) {
    if (!option.is_option() || !context.line.has(option.name)) continue;
    const auto names = [&](const char* end) {
      return chosen.usage.find(option.name + end) != std::string::npos;
    };
    if (!names(" ") && !names("]") && !names("|"))
      return refuse(option.name + " does not go with " +
                    (chosen.name.empty() ? "a prompt" : in_quotes(chosen.name)));
    if (context.line.value(option.name).empty()) return refuse(option.name + " is empty");
  }
  if (context.operands.size() < chosen.fewest_operands)
    return refuse(context.operands.empty() && chosen.fewest_operands > 1
                      ? "ID is missing"
                      : missing_operand(chosen) + " is missing");
  if (context.operands.size() > chosen.most_operands)
    return refuse("unexpected " + in_quotes(context.operands[chosen.most_operands]) +
                  "; a prompt that begins with " + in_quotes(chosen.name) + " needs quotes");
  return {};
}

result<int> run_chat(command_context& current, const invocation& line) {
  action_context context{current, line, line.values("PROMPT")};
  auto chosen = std::ranges::find(
      actions(), context.operands.empty() ? "" : context.operands.front(), &action::name);
  if (chosen == actions().end()) --chosen;
  if (!chosen->name.empty()) context.operands.erase(context.operands.begin());
  if (const auto valid = check(*chosen, context); !valid) return valid.error();
  return chosen->run(context);
}

std::string chat_details() {
  std::string text =
      "With a PROMPT, or one on stdin, it runs one turn. Otherwise it converses.\n"
      "Ctrl-C cancels the turn, and /help lists the commands.\n"
      "Any beginning of an ID will do that fits only one chat.\n";
  for (const auto& each : actions())
    if (!each.name.empty())
      text.append("\n  ").append(each.line()).append("\n      ").append(each.help);
  return text;
}

std::vector<std::string> action_names(const completion_context& context) {
  std::vector<std::string> names;
  for (const auto& each : actions())
    if (context.operands.empty() && !each.name.empty()) names.push_back(each.name);
  return names;
}

std::vector<std::string> engine_names(const completion_context&) {
  std::vector<std::string> names;
  for (const auto& engine : services::built_in_engines()) names.push_back(engine.name);
  return names;
}

std::string engine_help() {
  std::string text;
  for (const auto& engine : services::built_in_engines())
    text += text.empty() ? engine.name + " (default)" : ", " + engine.name;
  return text + " or one that you have configured";
}

}  // namespace

chat_options action_context::options() const {
  return {.engine = line.value("--engine"),
          .model = line.value("--model"),
          .account = line.value("--account"),
          .node = line.value("--node"),
          .effort = line.value("--effort"),
          .mode = protocol::read_chat_mode(line.value("--mode")).value_or(chat_mode::ask)};
}

result<chats> action_context::connect(bool need_daemon) const {
  auto loaded = current.read_configuration();
  if (!loaded) return loaded.error();
  if (const auto opened = current.open(std::move(*loaded), line); !opened) return opened.error();
  return open_chats(current, need_daemon);
}

result<chat> action_context::open(const chats& all, const std::string& id) const {
  if (id.empty()) return usage_error("the chat's ID is empty");
  return await(all.open(id));
}

}  // namespace chat_actions

command commands::chat() {
  return {
      .name = "chat",
      .summary = "Chat with a coding agent that has your servers' tools, and undo its work",
      .details = chat_actions::chat_details(),
      .parameters = {{"--engine", "E", chat_actions::engine_help(), arity::optional,
                      chat_actions::engine_names},
                     {"--model", "M", "Default: the engine's own choice"},
                     {"--effort", "E", "How hard the model thinks, such as low or high"},
                     {"--mode",
                      "M",
                      "What the agent may do unasked; default: ask",
                      arity::optional,
                      nullptr,
                      {"ask", "accept-edits", "plan"}},
                     {"--account", "A", "system is your own login; default: the one named default"},
                     {"--node", "N", "The cluster node to run on"},
                     {"--resume", "ID", "Go on with this chat"},
                     {.name = "--continue",
                      .help = "Go on with this project's latest chat; also -c",
                      .letter = 'c'},
                     {"--detach", "", "Leave the turn to the daemon, and print the chat's id"},
                     {"--file", "PATH", "Attach an image, a PDF or text; - is stdin; repeatable",
                      arity::repeated},
                     {"--files", "", "For restore: leave the conversation as it is"},
                     {"--conversation", "", "For restore: leave the files as they are"},
                     {"--yes", "", "For restore: do not ask, and fail on a conflict"},
                     {"--force", "",
                      "For restore: do not ask, and save what a conflict overwrites"},
                     {"--dry-run", "", "For restore: only show what would change"},
                     {"--session", "ID", "For replay: only this top-level session"},
                     {"--server", "NAME", "For replay: an MCP server of OpenCode; repeatable",
                      arity::repeated},
                     {"PROMPT", "", "What to say, or one of the actions above", arity::repeated,
                      chat_actions::action_names}},
      .only_in = command_source::command_line,
      .needs = needs::nothing,
      .run = chat_actions::run_chat};
}

}  // namespace troupe::cli
