#include <algorithm>
#include <map>

#include "apps/troupe/migration/doctor/findings.hpp"
#include "apps/troupe/syntax/command.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::diagnosis {
namespace {

using protocol::json_view;

constexpr std::size_t longest_name = 64;
/// Each level is scanned once for every level above it.
constexpr std::size_t deepest_examined = 32;

bool is_acceptable_name(std::string_view name, std::string_view punctuation) {
  return !name.empty() && name.size() <= longest_name && std::ranges::all_of(name, [&](char c) {
    return protocol::is_alphanumeric(c) || protocol::is_one_of(c, punctuation);
  });
}

bool allows_type(json_view schema, std::string_view type) {
  for (const auto& choice : schema["type"].elements())
    if (choice.value.is(type)) return true;
  return schema["type"].is(type);
}

bool has_enum_of_other_values(json_view schema) {
  for (const auto& choice : schema["enum"].elements())
    if (!choice.value.is_string() && !choice.value.is_null()) return true;
  return false;
}

/// Each kind of flaw, with the first place that has it.
using flaw_map = std::map<std::string, std::string>;

void find_flaws(json_view schema, const std::string& where, std::size_t depth, flaw_map& flaws) {
  if (!schema.is_object() || depth > deepest_examined) return;
  if (allows_type(schema, "array") && schema["items"].empty())
    flaws.emplace("an array without \"items\", which OpenAI and Gemini refuse", where);
  if (schema["type"].is_array())
    flaws.emplace("a list of types as its \"type\", which Gemini refuses", where);
  if (has_enum_of_other_values(schema))
    flaws.emplace("an \"enum\" of other things than strings, which Gemini refuses", where);
  for (const auto& [key, value] : schema.members()) {
    const bool is_named = key.is("properties") || key.is("$defs") || key.is("definitions");
    if (key.is("items") || key.is("additionalProperties"))
      find_flaws(value, where, depth + 1, flaws);
    if (key.is("anyOf") || key.is("oneOf") || key.is("allOf") || key.is("prefixItems"))
      for (const auto& choice : value.elements()) find_flaws(choice.value, where, depth + 1, flaws);
    for (const auto& member : is_named ? value.members() : json_view{}.members()) {
      const auto name = member.key.string().value_or("").substr(0, 2 * longest_name);
      if (depth == 0 && key.is("properties") && !is_acceptable_name(name, "_.-"))
        flaws.emplace("an argument name that Anthropic refuses", name);
      find_flaws(member.value, where.empty() ? name : std::string{where}.append(".").append(name),
                 depth + 1, flaws);
    }
  }
}

}  // namespace

std::vector<finding> examine_tool(const tool& offered) {
  const auto schema = json_view{offered.definition}["inputSchema"];
  flaw_map flaws;
  for (const auto* key : {"anyOf", "oneOf", "allOf"})
    if (!schema[key].empty())
      flaws.emplace(in_quotes(key) + " at the top of its schema, which Anthropic and OpenAI refuse",
                    "");
  find_flaws(schema, "", 0, flaws);

  std::vector<finding> found;
  found.reserve(flaws.size());
  const auto name = in_quotes(offered.own_name.substr(0, 2 * longest_name));
  for (const auto& [what, where] : flaws)
    found.push_back({"refused_schema", false,
                     std::string{"the tool "}.append(name).append(" has ").append(what) +
                         (where.empty() ? "" : " (" + protocol::escape_line(where) + ')'),
                     "one such tool fails the whole request; add " + name +
                         " to \"disabledTools\" until the server corrects it"});
  return found;
}

}  // namespace troupe::cli::diagnosis
