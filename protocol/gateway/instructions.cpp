#include "protocol/gateway/instructions.hpp"

#include <algorithm>

namespace troupe::protocol {
namespace {

void append_section(std::string& text, std::string_view heading, std::string_view body) {
  text.append(text.empty() ? "## " : "\n\n## ").append(heading).append("\n\n").append(body);
}

/// The most that one server may take. What a short text leaves goes to the others.
std::size_t fair_share(const std::vector<server_instructions>& servers) {
  constexpr std::size_t heading_bytes = std::string_view{"\n\n## \n\n"}.size();
  auto room = kept_instruction_bytes;
  std::vector<std::size_t> sizes;
  for (const auto& [server, text] : servers) {
    room -= std::min(room, server.size() + heading_bytes);
    sizes.push_back(text.size());
  }
  std::ranges::sort(sizes);
  for (auto left = sizes.size(); const auto size : sizes) {
    if (size > room / left) return room / left;
    room -= size;
    --left;
  }
  return std::string::npos;
}

/// Cuts after a line, a sentence or a word if one ends near the limit, and never in a character.
std::size_t cut_position(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text.size();
  for (const std::string_view mark : {"\n", ". ", " "})
    if (const auto at = text.substr(0, limit).rfind(mark);
        at != std::string_view::npos && at > limit * 3 / 4)
      return at + mark.size();
  while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xc0U) == 0x80) --limit;
  return limit;
}

}  // namespace

merged_instructions merge_instructions(const std::vector<server_instructions>& servers) {
  const auto share = fair_share(servers);
  merged_instructions merged;
  for (const auto& [server, text] : servers) {
    const auto kept = cut_position(text, share);
    if (kept > 0) append_section(merged.text, server, std::string_view{text}.substr(0, kept));
    if (kept < text.size()) merged.overflow[server] = text.size() - kept;
  }
  for (const auto& [server, text] : servers)
    if (const auto rest = merged.overflow.find(server); rest != merged.overflow.end())
      append_section(merged.text, server + ", continued",
                     std::string_view{text}.substr(text.size() - rest->second));
  return merged;
}

}  // namespace troupe::protocol
