#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace troupe::protocol {

/// The MCP revisions that begin with `initialize`, newest first.
constexpr std::array<std::string_view, 4> legacy_revisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                           "2024-11-05"};

/// The revision without a handshake, in which every request carries its version.
constexpr std::string_view modern_revision = "2026-07-28";

constexpr bool is_legacy_revision(std::string_view revision) {
  return std::find(legacy_revisions.begin(), legacy_revisions.end(), revision) !=
         legacy_revisions.end();
}

/// The legacy revision that a server means by its answer to `initialize`; empty for none. The first
/// SDKs call 2024-11-05 by the date of its draft.
constexpr std::string_view legacy_revision_meant(std::string_view answered) {
  if (answered == "2024-10-07") return legacy_revisions.back();
  return is_legacy_revision(answered) ? answered : std::string_view{};
}

/// Keys of the modern era's `_meta`.
namespace meta_key {
constexpr std::string_view protocol_version = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view client_capabilities = "io.modelcontextprotocol/clientCapabilities";
constexpr std::string_view client_info = "io.modelcontextprotocol/clientInfo";
constexpr std::string_view server_info = "io.modelcontextprotocol/serverInfo";
constexpr std::string_view log_level = "io.modelcontextprotocol/logLevel";
constexpr std::string_view subscription_id = "io.modelcontextprotocol/subscriptionId";
}  // namespace meta_key

/// Keys of `extensions` among capabilities.
namespace extension {
constexpr std::string_view tasks = "io.modelcontextprotocol/tasks";
constexpr std::string_view apps = "io.modelcontextprotocol/ui";
}  // namespace extension

}  // namespace troupe::protocol
