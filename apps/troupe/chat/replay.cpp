#include "protocol/chat/replay.hpp"

#include <algorithm>

#include "apps/troupe/chat/actions.hpp"
#include "apps/troupe/chat/input.hpp"
#include "apps/troupe/chat/watching/transcript_printer.hpp"
#include "apps/troupe/output/failure.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::chat_actions {
namespace {

/// Prints one session after the other, since their text would otherwise run together.
void show_sessions(console& screen, const std::vector<chat_message>& messages) {
  std::vector<std::string> sessions;
  for (const auto& message : messages)
    if (std::ranges::count(sessions, message.session_id) == 0)
      sessions.push_back(message.session_id);
  transcript_printer shown{
      {.text = [&](std::string_view text) { screen.print(text); },
       .failure = [&](const error& why) { screen.print(failure_text(why, screen.out_style())); },
       .look = [&] { return screen.out_style(); }}};
  for (const auto& id : sessions) {
    if (sessions.size() > 1)
      screen.print((id == sessions.front() ? "" : "\n") +
                   screen.out_style().bold("Session " + protocol::escape_line(id)) + '\n');
    for (const auto& message : messages)
      if (message.session_id == id) shown.show(message);
  }
}

}  // namespace

result<int> replay(const action_context& context) {
  const auto engine = context.line.value("--engine");
  const auto engines = protocol::replayable_engines();
  if (!context.line.has("--engine")) {
    std::string choices;
    for (const auto& name : engines)
      choices.append(choices.empty() ? "" : " or ").append("--engine " + name);
    return usage_error("say which engine was recorded: " + choices);
  }
  if (const auto known = require_choice("--engine", engine, engines); !known) return known.error();
  const auto& path = context.operands.front();
  const auto text = read_input(context.current, path);
  if (!text) return text.error();
  const auto recorded = protocol::read_recording(*text);
  auto messages = recorded ? protocol::replay(*recorded, {engine, context.line.value("--session"),
                                                          context.line.values("--server")})
                           : recorded.error();
  if (!messages)
    return usage_error("cannot replay " + in_quotes(path) + ": " + messages.error().message);

  auto& screen = context.current.screen;
  for (const auto& warning : recorded->warnings) screen.warn(warning);
  if (messages->empty()) screen.note("The recording has no turns.\n");
  if (!context.current.json) {
    show_sessions(screen, *messages);
    return 0;
  }
  std::size_t number = 0;
  for (auto& message : *messages) {
    if (message.uuid.empty()) message.uuid = "replay-" + std::to_string(++number);
    screen.print_json(to_json(message).text());
  }
  return 0;
}

}  // namespace troupe::cli::chat_actions
