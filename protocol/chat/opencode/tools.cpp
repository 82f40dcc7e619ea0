#include <algorithm>
#include <array>
#include <set>

#include "protocol/chat/opencode/translate.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::protocol::opencode {
namespace {

struct known_tool {
  /// In lower case and without underscores.
  std::string_view spellings;
  std::string_view name;
  /// `key<own` has another name in OpenCode, `key|other` falls back on `other`, and `key!` is an
  /// empty string if it is missing.
  std::string_view inputs;
};

constexpr std::array<known_tool, 16> known_tools{{
    {"bash", "Bash", "command! timeout description run_in_background workdir"},
    {"read view", "Read", "file_path<filePath! offset limit"},
    {"write", "Write", "file_path<filePath! content!"},
    {"edit", "Edit",
     "file_path<filePath! old_string<oldString! new_string<newString! replace_all<replaceAll"},
    {"glob", "Glob", "pattern! path"},
    {"grep", "Grep",
     "pattern! path glob<include type output_mode head_limit offset multiline context -i -n -A -B "
     "-C"},
    {"fetch webfetch", "WebFetch", "url! prompt|format!"},
    {"websearch", "WebSearch", "query! allowed_domains blocked_domains"},
    {"task", "Agent",
     "description! prompt! subagent_type|agent model resume<task_id run_in_background<background "
     "max_turns"},
    {"todowrite todoread", "TodoWrite", "todos"},
    {"question", "AskUserQuestion", "questions"},
    {"notebookedit", "NotebookEdit", "notebook_path! new_source! cell_id cell_type edit_mode"},
    {"exitplanmode", "ExitPlanMode", "plan allowed_prompts"},
    {"killshell", "KillShell", "shell_id!"},
    {"listmcpresources", "ListMcpResources", "server"},
    {"readmcpresource", "ReadMcpResource", "server! uri!"},
}};

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(text.size(), words.back().size() + 1));
  }
  return words;
}

/// `filePath` and `sessionID` become `file_path` and `session_id`; `-A` stays.
std::string snake_case(std::string_view key) {
  if (key.starts_with('-')) return std::string{key};
  std::string out;
  for (std::size_t at = 0; at < key.size(); ++at) {
    const bool ends_word = at > 0 && (is_lower(key[at - 1]) || is_digit(key[at - 1]));
    const bool ends_acronym =
        at > 0 && is_upper(key[at - 1]) && at + 1 < key.size() && is_lower(key[at + 1]);
    if (is_upper(key[at]) && (ends_word || ends_acronym)) out += '_';
    out += lower_case(key[at]);
  }
  return out;
}

json_view in_either_case(json_view input, std::string_view key) {
  if (const auto exact = input[key]; !exact.empty() && !exact.is_null()) return exact;
  for (const auto& member : input.members())
    if (!member.value.is_null() && snake_case(string_of(member.key)) == key) return member.value;
  return {};
}

std::string translate_questions(json_view questions) {
  std::string out = "[";
  for (const auto& [_, question] : questions.elements()) {
    object_writer copy;
    for (const auto& [key, value] : question.members())
      if (!key.is("multiple") && !key.is("multiSelect")) copy.raw(string_of(key), value.text());
    const bool multiple = question["multiple"].is_true() || question["multiSelect"].is_true();
    out.append(out.size() > 1 ? "," : "")
        .append(copy.raw("multiSelect", multiple ? "true" : "false").str());
  }
  return out + ']';
}

json_text known_input(const known_tool& tool, json_view input) {
  object_writer out;
  for (auto rule : words_of(tool.inputs)) {
    const bool required = rule.ends_with('!');
    if (required) rule.remove_suffix(1);
    const auto key = rule.substr(0, rule.find_first_of("<|"));
    const auto other = key == rule ? key : rule.substr(key.size() + 1);
    // What OpenCode acts on must not hide behind a key that it ignores.
    auto value = rule.find('<') != std::string_view::npos ? input[other] : json_view{};
    if (value.empty()) value = in_either_case(input, key);
    if (value.empty()) value = in_either_case(input, other);
    if (key == "questions")
      out.raw(key, translate_questions(value));
    else if (key == "subagent_type" && string_of(value).empty())
      out.string(key, default_subagent_type);
    else if (value.empty())
      out.raw(key, key == "todos" ? "[]" : required ? "\"\"" : "");
    else
      out.raw(key, value.text());
  }
  return out.finish();
}

json_text unknown_input(json_view input) {
  object_writer out;
  std::set<std::string> taken;
  for (const auto& [key, value] : input.members()) {
    const auto own = string_of(key);
    const auto snake = snake_case(own);
    const bool is_free = (snake == own || input[snake].empty()) && taken.insert(snake).second;
    out.raw(is_free ? snake : own, value.text());
  }
  return out.finish();
}

/// Empty if no server fits.
std::string mcp_name(const std::string& tool, const std::vector<std::string>& servers) {
  if (tool.starts_with("mcp__")) return tool;
  std::size_t longest = 0;
  for (auto prefix : servers) {
    std::ranges::replace_if(
        prefix, [](char c) { return !is_alphanumeric(c) && c != '-'; }, '_');
    if (tool.size() > prefix.size() + 1 && tool.starts_with(prefix) && tool[prefix.size()] == '_')
      longest = std::max(longest, prefix.size());
  }
  return longest == 0 ? "" : "mcp__" + tool.substr(0, longest) + '_' + tool.substr(longest);
}

}  // namespace

tool_use_block translate_call(const std::string& tool, json_view input,
                              const std::vector<std::string>& mcp_servers) {
  if (auto name = mcp_name(tool, mcp_servers); !name.empty())
    return {"", std::move(name),
            unchecked_json(std::string{input.is_object() ? input.text() : "{}"})};
  auto spelling = lower_case(tool);
  std::erase(spelling, '_');
  for (const auto& known : known_tools)
    if (std::ranges::count(words_of(known.spellings), spelling) > 0)
      return {"", std::string{known.name}, known_input(known, input)};
  return {"", tool, unknown_input(input)};
}

}  // namespace troupe::protocol::opencode
