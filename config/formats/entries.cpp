#include "config/formats/entries.hpp"

#include <filesystem>

#include "config/fault.hpp"
#include "config/values/variables.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

void warn_of_foreign_syntax(const field& source, const entry_draft& entry) {
  const auto examine = [&](std::string_view key, bool foreign) {
    if (foreign)
      source.member_or_self(key).warn("uses another host's variable syntax; write ${NAME} here");
  };
  const auto foreign_value = [](const auto& pair) {
    return !pair.second.starts_with('!') &&
           (has_foreign_reference(pair.second) || is_shell_variable(pair.second));
  };
  examine("command", has_foreign_reference(entry.command));
  examine("args", std::ranges::any_of(entry.args, has_foreign_reference));
  examine("url", has_foreign_reference(entry.url));
  examine("env", !entry.literal_env && std::ranges::any_of(entry.env, foreign_value));
  examine("headers", !entry.literal_headers && std::ranges::any_of(entry.headers, foreign_value));
}

void warn_of_command_line(const field& source, const entry_draft& entry) {
  if (!entry.args.empty() || entry.command.find_first_of(" \t") == std::string::npos) return;
  std::error_code ignored;
  if (entry.command.starts_with('/') && std::filesystem::exists(entry.command, ignored)) return;
  source.member_or_self("command").warn(
      "has spaces, and is split into words unless it names a file; put arguments in \"args\"");
}

server_config read_entry(const field& member, const entry_format& format) {
  entry_draft entry;
  entry.name = member.key();
  entry.syntax = format.syntax;
  entry.source = member.file().path();
  const field source = member.reporting_to(entry.problem);
  read_members(source, format.fields, entry);

  if (!entry.has_type && entry.has_url && entry.command.empty())
    entry.transport = transport_kind::http;
  if (!entry.has_type && !entry.url.empty() && !entry.command.empty())
    source.fail(R"(has both "command" and "url"; remove one, or choose with "type")");
  if (format.finish != nullptr) format.finish(source, entry);
  if (const auto found = find_fault(entry)) source.member_or_self(found->key).fail(found->what);
  warn_of_foreign_syntax(source, entry);
  warn_of_command_line(source, entry);
  return std::move(static_cast<server_config&>(entry));
}

}  // namespace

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

// Where the two fields disagree, the server stays off.
void read_enabled(const field& source, entry_draft& entry) {
  bool enabled = true;
  source.read(enabled);
  entry.enabled = entry.enabled && enabled;
}

void read_disabled(const field& source, entry_draft& entry) {
  bool disabled = false;
  source.read(disabled);
  entry.enabled = entry.enabled && !disabled;
}

bool looks_like_entry(protocol::json_view value) {
  return value["command"].is_string() || value["url"].is_string();
}

file_entries read_entries(const field& root, const entry_format& format) {
  if (root.value().empty()) root.warn("the file is empty, or has only comments");
  int wrappers = 0;
  for (const auto& member : root.value().members()) wrappers += member.key.is(servers_key) ? 1 : 0;
  if (wrappers > 1) root.member_or_self(servers_key).fail("is repeated; merge the two into one");

  file_entries found;
  for (auto& member : root.members()) {
    if (member.key() == servers_key) {
      if (member.value().is_null()) continue;
      for (const auto& entry : member.members()) found.servers.push_back(read_entry(entry, format));
    } else if (!looks_like_entry(member.value())) {
      found.others.push_back(std::move(member));
    } else if (wrappers == 0) {
      found.servers.push_back(read_entry(member, format));
    } else {
      member.warn("looks like a server but stands outside \"mcpServers\", and has no effect");
    }
  }
  return found;
}

}  // namespace troupe::configuration
