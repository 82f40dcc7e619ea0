#include "config/formats/entries.hpp"

#include <filesystem>
#include <set>
#include <utility>

#include "config/fault.hpp"
#include "config/formats/near_misses.hpp"
#include "config/values/headers_helper.hpp"
#include "config/values/oauth_fields.hpp"
#include "config/values/placeholders.hpp"
#include "config/values/variables.hpp"
#include "config/values/word_list.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

std::string_view usual_spelling(value_syntax syntax) {
  if (syntax == value_syntax::literal) return "nothing is filled in here";
  if (syntax == value_syntax::opencode) return "write {env:NAME} here";
  const bool like_a_shell = !is_other_hosts(syntax) || syntax == value_syntax::gemini;
  return like_a_shell ? "write ${NAME} here" : "write ${env:NAME} here";
}

/// Whether `text` has a placeholder that the entry's host leaves as it is. With `is_for_program`, a
/// shell's forms do not count, since a shell or a bridge may be meant to fill them in.
bool has_unfilled_placeholder(value_syntax syntax, const std::string& text, bool is_for_program) {
  const auto rest = replace_placeholders(syntax, text, [](const placeholder&) { return "*"; });
  if (has_foreign_reference(rest)) return true;
  if (is_for_program) return false;
  // Only whole words count, so that a password with a dollar sign in it does not.
  if (std::ranges::any_of(split(rest, " \t=:/,;@\"'"), is_shell_variable)) return true;
  // In these two, what is left of the form `${NAME}` was escaped on purpose.
  if (syntax == value_syntax::troupe || syntax == value_syntax::claude_code) return false;
  for (auto at = rest.find("${"); at != std::string::npos; at = rest.find("${", at + 1))
    if (leading_reference(std::string_view{rest}.substr(at))) return true;
  return false;
}

void warn_of_foreign_syntax(const field& source, const entry_draft& entry, value_syntax syntax) {
  const auto in_word = [&](const std::string& text) {
    return has_unfilled_placeholder(entry.syntax, text, true);
  };
  const auto in_value = [&](const std::string& text) {
    return !text.starts_with('!') && &text != headers_helper_of(entry) &&
           has_unfilled_placeholder(entry.syntax, text, false);
  };
  const auto in_variable = [&](const string_map::value_type& variable) {
    return !is_literal_env(entry, variable.first) && in_value(variable.second);
  };
  const auto in_oauth = [&](const oauth_field& each) { return in_value(entry.oauth.*each.member); };
  // Each host has one of the listed spellings.
  const auto examine = [&](std::string_view spellings, bool found) {
    if (!found) return;
    auto place = source;
    for (const auto key : split(spellings, ",")) place = source.find(key).value_or(place);
    place.warn("uses another host's variable syntax; " + std::string{usual_spelling(syntax)});
  };
  examine("command", in_word(entry.command));
  examine("args", std::ranges::any_of(entry.args, in_word));
  examine("url,serverUrl,httpUrl", in_value(entry.url));
  examine("env,environment", std::ranges::any_of(entry.env, in_variable));
  examine("headers,http_headers",
          !entry.literal_headers &&
              std::ranges::any_of(entry.headers, in_value, &string_map::value_type::second));
  examine("auth,oauth", std::ranges::any_of(oauth_values, in_oauth));
}

void warn_of_command_line(const field& source, const entry_draft& entry) {
  if (!entry.args.empty() || entry.command.find_first_of(" \t") == std::string::npos) return;
  std::error_code ignored;
  if (entry.command.starts_with('/') && std::filesystem::exists(entry.command, ignored)) return;
  source.member_or_self("command").warn(
      "has spaces, and is split into words unless it names a file; put arguments in \"args\"");
}

/// Of two members with one key only the last counts, which would drop the first list of tools.
void refuse_repeated_filters(const field& source) {
  std::set<std::string> seen;
  for (const auto& member : source.value().members()) {
    const auto key = member.key.string().value_or("");
    if (seen.contains(key)) source.member_or_self(key).fail("is repeated; merge the two into one");
    if (member.value.is_array() && key != "args" && seems_to_restrict(key, member.value))
      seen.insert(key);
  }
}

}  // namespace

entry_draft read_entry(const field& member, const entry_format& format) {
  entry_draft entry;
  entry.name = member.key();
  entry.syntax = format.syntax;
  entry.source = member.file().path();
  entry.holder = member.value();
  const field source = member.reporting_to(entry.problem);
  read_members(source, format.fields, entry);
  refuse_repeated_filters(source);

  if (!entry.has_type && entry.has_url && entry.command.empty())
    entry.transport = transport_kind::http;
  if (!entry.has_type && !entry.url.empty() && !entry.command.empty())
    source.fail(R"(has both "command" and "url"; remove one, or choose with "type")");
  if (format.finish != nullptr) format.finish(source, entry);
  const bool is_partial = entry.is_overlay && entry.command.empty() && entry.url.empty();
  // Only an entry that is switched on needs a command or a URL.
  const bool is_enabled = std::exchange(entry.enabled, entry.enabled && !is_partial);
  if (const auto found = find_fault(entry)) source.member_or_self(found->key).fail(found->what);
  entry.enabled = is_enabled;
  warn_of_foreign_syntax(source, entry, format.syntax);
  warn_of_command_line(source, entry);
  return entry;
}

void read_entries_under(const field& parent, std::string_view key, const entry_format& format,
                        std::vector<entry_draft>& entries) {
  if (const auto found = parent.find(key))
    for (const auto& member : found->members()) entries.push_back(read_entry(member, format));
}

void detect_transport(const field& /*source*/, entry_draft& entry) {
  entry.detects_transport = !entry.has_type && entry.transport == transport_kind::http;
}

void read_type(const field& source, entry_draft& entry) {
  std::string type;
  source.read(type);
  type = protocol::lower_case(protocol::trim(type));
  std::erase_if(type, [](char c) { return c == '-' || c == '_'; });
  entry.has_type = true;
  if (type == "stdio" || type == "local") {
    entry.transport = transport_kind::stdio;
  } else if (type == "http" || type == "streamablehttp" || type == "remote") {
    entry.transport = transport_kind::http;
  } else if (type == "sse") {
    entry.transport = transport_kind::sse;
  } else {
    source.fail(R"(must be "stdio", "http" or "sse")");
  }
}

void read_command(const field& source, entry_draft& entry) {
  if (source.value().is_array()) source.fail("must be a string; put arguments in \"args\"");
  source.read(entry.command);
  entry.command = std::string{protocol::trim(entry.command)};
}

void read_args(const field& source, entry_draft& entry) {
  for (const auto& element : source.elements()) element.read_scalar(entry.args.emplace_back());
}

void read_url(const field& source, entry_draft& entry) {
  source.read(entry.url);
  entry.url = std::string{protocol::trim(entry.url)};
  entry.has_url = true;
}

void read_headers_helper(const field& source, entry_draft& entry) {
  std::string command;
  source.read(command);
  if (!protocol::trim(command).empty()) entry.headers[headers_helper_key] = command;
}

// Where the two fields disagree, the server stays off.
void read_enabled(const field& source, entry_draft& entry) {
  bool enabled = true;
  source.read(enabled);
  entry.has_switch = true;
  entry.enabled = entry.enabled && enabled;
}

void read_disabled(const field& source, entry_draft& entry) {
  bool disabled = false;
  source.read(disabled);
  entry.has_switch = true;
  entry.enabled = entry.enabled && !disabled;
}

bool looks_like_entry(protocol::json_view value) {
  return value["command"].is_string() || value["url"].is_string() || value["from"].is_string();
}

file_entries read_entries(const field& root, const entry_format& format) {
  if (root.value().empty()) root.warn(empty_file_warning);
  int wrappers = 0;
  for (const auto& member : root.value().members()) wrappers += member.key.is(servers_key) ? 1 : 0;
  if (wrappers > 1) root.member_or_self(servers_key).fail("is repeated; merge the two into one");

  file_entries found;
  for (auto& member : root.members()) {
    if (member.key() == servers_key) {
      if (member.value().is_null()) continue;
      for (const auto& entry : member.members()) found.drafts.push_back(read_entry(entry, format));
    } else if (!looks_like_entry(member.value()) &&
               !(wrappers == 0 && format.is_partial_entry != nullptr &&
                 format.is_partial_entry(member))) {
      found.others.push_back(std::move(member));
    } else if (wrappers == 0) {
      found.drafts.push_back(read_entry(member, format));
    } else {
      member.warn("looks like a server but stands outside \"mcpServers\", and has no effect");
    }
  }
  return found;
}

}  // namespace troupe::configuration
