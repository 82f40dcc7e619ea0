#include "config/formats/formats.hpp"

namespace troupe::configuration {
namespace {

void read_timeout(const field& source, entry_draft& entry) {
  milliseconds timeout{0};
  source.read(timeout);
  if (timeout >= std::chrono::seconds{1}) {
    entry.tool_timeout = timeout;
  } else {
    source.warn("is in milliseconds, and has no effect below 1000");
  }
}

void finish(const field& source, entry_draft& entry) {
  detect_transport(source, entry);
  if (entry.transport == transport_kind::stdio || !entry.has_url) return;
  // An empty URL is a placeholder that somebody is meant to fill in.
  if (entry.url.empty()) entry.enabled = false;
  if (!entry.has_type) source.warn(R"(has a "url" but no "type", so Claude Code itself skips it)");
}

constexpr field_rule<entry_draft> claude_code_rules[] = {
    {"type", read_type},
    {"command", read_command},
    {"args", read_args},
    {"env", into<&server_config::env>},
    {"url", read_url},
    {"headers", into<&server_config::headers>},
    {"timeout", read_timeout},
    // Other hosts that share this file switch an entry off with these.
    {"enabled", read_enabled},
    {"disabled", read_disabled},
    {"alwaysLoad", annotation},
    {"description", annotation},
    {"headersHelper", read_headers_helper},
    {"oauth", read_claude_code_oauth},
};

}  // namespace

entry_format claude_code_entries() {
  return {value_syntax::claude_code, claude_code_rules, finish};
}

std::vector<server_config> read_claude_code_file(const field& root, settings&) {
  auto found = read_entries(root, claude_code_entries());
  for (const auto& member : found.others)
    if (member.key() != "$schema") member.warn_unknown({std::string{servers_key}});
  return found.servers();
}

}  // namespace troupe::configuration
