#include <algorithm>

#include "apps/troupe/chat/actions.hpp"
#include "apps/troupe/chat/source.hpp"
#include "apps/troupe/commands/commands.hpp"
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
      {"list", "", "the chats of all projects, the latest first", 0, 0, list},
      {"attach", "[ID]", "show a chat and go on with it; default: this project's latest", 0, 1,
       attach},
      {"cancel", "ID", "cancel its turn and the prompts that wait", 1, 1, cancel},
      {"fork", "ID", "make a new chat with its history, and print the id", 1, 1, fork},
      {"remove", "ID", "stop it, and delete its transcript and the engine's copy", 1, 1, remove},
      {"models", "[--engine E] [--account A] [--node N]", "what --model takes", 0, 0, models},
      {"login", "[--engine E] [--account A]", "log an account in", 0, 0, login},
      {"replay", "--engine E [--session ID] [--server NAME] FILE",
       "show recorded engine output as a chat", 1, 1, replay},
      {"",
       "[--engine E] [--model M] [--account A] [--node N] [--resume ID] [--detach] [--file PATH] "
       "[PROMPT]",
       "", 0, SIZE_MAX, run_prompt}};
  return all;
}

result<void> check(const action& chosen, const action_context& context) {
  const auto refuse = [&](const std::string& problem) {
    return usage_error(problem + "\nusage: " + chosen.line());
  };
  for (const auto& option : context.line.command->parameters) {
    if (!option.is_option() || !context.line.has(option.name)) continue;
    if (chosen.usage.find(option.name) == std::string::npos)
      return refuse(option.name + " does not go with " +
                    (chosen.name.empty() ? "a prompt" : in_quotes(chosen.name)));
    if (context.line.value(option.name).empty()) return refuse(option.name + " is empty");
  }
  if (context.operands.size() < chosen.fewest_operands)
    return refuse(chosen.usage.substr(chosen.usage.rfind(' ') + 1) + " is missing");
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
      "Ctrl-C cancels the turn. Any beginning of an ID will do that fits only one chat.\n";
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
    text += text.empty() ? engine.name + " (default)" : " or " + engine.name;
  return text;
}

}  // namespace

chat_options action_context::options() const {
  return {.engine = line.value("--engine"),
          .model = line.value("--model"),
          .account = line.value("--account"),
          .node = line.value("--node")};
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
      .summary = "Chat with Claude Code or OpenCode, which get your servers' tools",
      .details = chat_actions::chat_details(),
      .parameters = {{"--engine", "E", chat_actions::engine_help(), arity::optional,
                      chat_actions::engine_names},
                     {"--model", "M", "Default: the engine's own choice"},
                     {"--account", "A", "Default: the one named default"},
                     {"--node", "N", "The cluster node to run on"},
                     {"--resume", "ID", "Go on with this chat"},
                     {"--detach", "", "Leave the turn to the daemon, and print the chat's id"},
                     {"--file", "PATH", "Attach an image, a PDF or text; - is stdin; repeatable",
                      arity::repeated},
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
