#include "config/fault.hpp"

#include <algorithm>

#include "config/formats/field.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "protocol/wire/revisions.hpp"

namespace troupe::configuration {
namespace {

constexpr auto nul_message = "has a NUL character";

bool has_nul(std::string_view text) {
  return text.find('\0') != std::string_view::npos;
}

bool is_header_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return protocol::is_alphanumeric(c) || protocol::is_one_of(c, "!#$%&'*+-.^_`|~");
  });
}

bool is_http_url(std::string_view url) {
  const auto text = protocol::lower_case(url);
  if (!text.starts_with("http://") && !text.starts_with("https://")) return false;
  const auto host = text.find("//") + 2;
  return text.find_first_not_of("/?#:", host) == host &&
         std::ranges::none_of(text, [](unsigned char c) { return c <= ' '; });
}

bool in_range(const std::optional<milliseconds>& duration) {
  return !duration || (*duration >= milliseconds{0} && *duration <= max_duration);
}

std::optional<fault> find_stdio_fault(const server_config& entry) {
  // Switching a name off takes nothing more than that.
  if (entry.command.empty() && entry.enabled)
    return fault{"", entry.url.empty() ? R"(needs a "command" or a "url")"
                                       : R"(needs a "command", or another "type")"};
  if (has_nul(entry.command)) return fault{"command", nul_message};
  if (std::ranges::any_of(entry.args, has_nul)) return fault{"args", nul_message};
  if (has_nul(entry.cwd)) return fault{"cwd", nul_message};
  if (has_nul(entry.env_file)) return fault{"envFile", nul_message};
  for (const auto& [name, value] : entry.env) {
    if (has_nul(name) || has_nul(value)) return fault{"env", nul_message};
    if (name.empty() || name.find('=') != std::string_view::npos)
      return fault{"env", "has a name that is empty or holds '='"};
  }
  return std::nullopt;
}

std::optional<fault> find_remote_fault(const server_config& entry) {
  if (entry.url.empty() && entry.enabled) return fault{"", R"(needs a "url")"};
  const bool unresolved =
      entry.syntax != value_syntax::literal && entry.url.find("${") != std::string_view::npos;
  if (!entry.url.empty() && !unresolved && !is_http_url(entry.url))
    return fault{"url", "must be an http:// or https:// address without spaces"};
  for (const auto& [name, value] : entry.headers) {
    if (!is_header_name(name)) return fault{"headers", "has a name that HTTP does not allow"};
    if (has_nul(value)) return fault{"headers", nul_message};
    if (protocol::trim(value).find_first_of("\r\n") != std::string_view::npos)
      return fault{"headers", "has a line break in " + name};
  }
  return std::nullopt;
}

}  // namespace

std::optional<fault> find_fault(const server_config& entry) {
  if (protocol::trim(entry.name).empty()) return fault{"", "needs a name"};
  if (protocol::escape_line(entry.name) != entry.name)
    return fault{"", "has a name with control characters, or one that is not valid UTF-8"};
  if (entry.protocol != "auto" && entry.protocol != "legacy" &&
      entry.protocol != protocol::modern_revision && !protocol::is_legacy_revision(entry.protocol))
    return fault{"protocol", R"(must be "auto", "legacy" or an MCP revision such as ")" +
                                 std::string{protocol::modern_revision} + '"'};
  constexpr auto range_message = "must be from 0 to a year";
  if (!in_range(entry.startup_timeout)) return fault{"startupTimeoutMs", range_message};
  if (!in_range(entry.tool_timeout)) return fault{"toolTimeoutMs", range_message};
  if (entry.transport == transport_kind::in_process) return std::nullopt;
  return entry.transport == transport_kind::stdio ? find_stdio_fault(entry)
                                                  : find_remote_fault(entry);
}

std::string describe(const fault& found) {
  return std::string{found.key.empty() ? "the entry" : found.key} + " " + found.what;
}

}  // namespace troupe::configuration
