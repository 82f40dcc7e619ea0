#include "protocol/chat/recording.hpp"

#include <algorithm>
#include <array>

#include "protocol/chat/field_types.hpp"
#include "protocol/chat/opencode/turn.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

bool is_stream_framing(std::string_view line) {
  constexpr std::array<std::string_view, 4> starts{":", "event:", "id:", "retry:"};
  return std::ranges::any_of(starts, [&](auto start) { return line.starts_with(start); });
}

void take_entry(const json_text& entry, recording& into) {
  const json_view line{entry};
  const auto direction = line["dir"];
  if (!direction.is_string() || !line["type"].empty()) return into.events.push_back(entry);
  const auto data = line["data"];
  if (direction.is("recv") && data.is_object()) {
    into.events.push_back(slice(entry, data));
  } else if (direction.is("exit")) {
    into.events.emplace_back();
  } else if (const auto path = string_of(data["path"]);
             direction.is("send") && (path == "/mcp" || path.starts_with("/mcp?"))) {
    if (const auto name = data["body"]["name"].string()) into.mcp_servers.push_back(*name);
  }
}

}  // namespace

result<recording> read_recording(std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    return error{errc::usage, "it is in UTF-16; save it as UTF-8"};
  recording read;
  bool has_entries = false;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const auto end = text.find_first_of("\r\n");
    auto line = trim(text.substr(0, end));
    text.remove_prefix(std::min(end, text.size()));
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    // This is checked on every line, since recordings are joined with `cat`.
    if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    if (line.starts_with("data:")) line = trim(line.substr(5));
    if (line.empty() || is_stream_framing(line)) continue;

    const auto entry = json_text::parse(std::string{line});
    if (entry && json_view{*entry}.is_object()) {
      const auto before = read.events.size();
      take_entry(*entry, read);
      if (read.events.size() > before)
        if (const auto typed = check_field_types(opencode::unwrap(read.events.back())); !typed)
          return error{errc::usage,
                       "line " + std::to_string(number) + ": " + typed.error().message};
      has_entries = true;
      continue;
    }
    auto problem = "line " + std::to_string(number);
    if (end == std::string_view::npos && has_entries && line.starts_with('{')) {
      read.warnings.push_back(problem.append(" is cut short and was left out"));
      break;
    }
    return error{errc::usage, problem.append(": ")
                                  .append(entry ? "not a JSON object" : entry.error().message)
                                  .append("; a recording has one event a line")};
  }
  return read;
}

}  // namespace troupe::protocol
