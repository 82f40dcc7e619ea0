#include "protocol/chat/replay.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "protocol/chat/recording_format.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

/// An event belongs to the first format that recognises it.
constexpr std::array recording_formats{
    recording_format{"opencode", is_opencode_event, replay_opencode},
    recording_format{"claude", is_claude_event, replay_claude},
};

/// Returns an empty name if the event does not tell.
std::string detect_engine(const json_text& event) {
  for (const auto& format : recording_formats)
    if (format.recognises(event)) return format.engine;
  return {};
}

result<void> check_engine(const recording& recorded, const std::string& engine) {
  std::string other;
  bool has_events = false;
  for (const auto& event : recorded.events) {
    const auto found = detect_engine(event);
    if (found == engine) return {};
    if (!found.empty()) other = found;
    has_events = has_events || !event.empty();
  }
  if (!other.empty()) return error{errc::usage, "its events need --engine " + other};
  if (has_events) return error{errc::usage, "it has no events of Claude Code or OpenCode"};
  return {};
}

}  // namespace

std::vector<std::string> replayable_engines() {
  std::vector<std::string> names(recording_formats.size());
  std::ranges::transform(recording_formats, names.begin(), &recording_format::engine);
  std::ranges::sort(names);
  return names;
}

result<message_list> replay(const recording& recorded, const replay_options& options) {
  const auto* format =
      std::ranges::find(recording_formats, options.engine, &recording_format::engine);
  if (format == recording_formats.end())
    return error{errc::usage, "the output of this engine cannot be replayed"};
  if (const auto fits = check_engine(recorded, options.engine); !fits) return fits.error();
  std::set<std::string> sessions;
  auto messages = format->replay(recorded, options, sessions);
  if (options.session.empty()) return messages;
  if (!sessions.contains(options.session)) {
    auto problem = "it has no top-level session \"" + options.session + '"';
    std::string_view separator = ", only ";
    for (const auto& id : sessions) problem.append(std::exchange(separator, ", ")).append(id);
    return error{errc::usage, escape_line(problem)};
  }
  std::erase_if(messages, [&](const auto& each) { return each.session_id != options.session; });
  return messages;
}

}  // namespace troupe::protocol
