#include "protocol/gateway/search_tools.hpp"

#include <algorithm>

#include "protocol/gateway/client_view.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

/// A tool's name and the start of its description, in under 400 bytes.
std::string tool_summary(json_view definition) {
  constexpr std::size_t longest = 120;
  const auto description = definition["description"].string().value_or("");
  const auto whole = trim(description);
  auto end = std::min({whole.size(), whole.find('\n'), longest});
  while (end > 0 && end < whole.size() && (static_cast<unsigned char>(whole[end]) & 0xC0U) == 0x80)
    --end;
  std::string start{whole.substr(0, end)};
  // JSON would spend six bytes on each control character.
  std::ranges::replace_if(
      start, [](unsigned char c) { return c < ' '; }, ' ');
  if (end < whole.size()) start += "...";
  return object_writer{}.raw("name", definition["name"].text()).string("description", start).str();
}

}  // namespace

std::string search_tool_definition(const std::set<std::string_view>& servers) {
  std::string names;
  for (const auto server : servers) names.append(names.empty() ? "" : ", ").append(server);
  return object_writer{}
      .string("name", search_tool_name)
      .string("description", "Finds tools that are not in this list, such as those of " + names +
                                 ". Gives their names and schemas, for " +
                                 std::string{call_tool_name} + '.')
      .raw(
          "inputSchema",
          R"({"type":"object","properties":{"query":{"type":"string","description":)"
          R"("What the tool should do, in a few plain words, or a tool name."}},"required":["query"]})")
      .raw("annotations", R"({"readOnlyHint":true,"openWorldHint":false})")
      .str();
}

std::string call_tool_definition() {
  return object_writer{}
      .string("name", call_tool_name)
      .string("description", "Calls a tool that " + std::string{search_tool_name} + " found.")
      .raw("inputSchema", R"({"type":"object","properties":{"name":{"type":"string"},)"
                          R"("arguments":{"type":"object"}},"required":["name"]})")
      .str();
}

std::string search_tool_result(
    const tool_matches& found,
    const std::function<std::string(const catalog::entry&)>& definition_of) {
  constexpr std::size_t most_shown = 20;
  constexpr std::size_t most_whole = 5;
  // The rest of the 16 KiB is for the summaries.
  constexpr std::size_t most_whole_bytes = std::size_t{8} * 1024;
  const auto shown =
      std::min(found.entries.size(), std::clamp(found.complete, usual_search_count, most_shown));
  std::string whole = "[]";
  std::string more = "[]";
  bool has_more = false;
  for (std::size_t rank = 0; rank < shown; ++rank) {
    const auto definition = definition_of(*found.entries[rank]);
    const bool fits = rank < most_whole && whole.size() + definition.size() <= most_whole_bytes;
    // No smaller tool takes the place of one that is too large, so that the best stay first.
    has_more = has_more || !(fits || (rank == 0 && found.is_named));
    if (has_more)
      append_element(more, tool_summary(json_view{std::string_view{definition}}));
    else
      append_element(whole, definition);
  }
  object_writer fields;
  fields.raw("tools", whole).count("total", found.entries.size());
  if (has_more) {
    std::string note = "Search for a name in \"more\" to get that tool's schema.";
    if (shown < found.entries.size())
      note += " These are the best " + std::to_string(shown) + " of " +
              std::to_string(found.entries.size()) + " matches.";
    fields.raw("more", more).string("note", note);
  }
  const auto answer = fields.str();
  return object_writer{}
      .raw("content", '[' + text_block(answer) + ']')
      .raw("structuredContent", answer)
      .str();
}

}  // namespace troupe::protocol
