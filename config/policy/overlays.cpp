#include "config/policy/overlays.hpp"

#include <algorithm>

#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::configuration {
namespace {

/// Whether `wide` is known to match every name that `narrow` does.
bool covers_pattern(const std::string& wide, const std::string& narrow) {
  // A `?` would match the `*` as one character.
  const bool is_comparable =
      wide.find('?') == std::string::npos || narrow.find('*') == std::string::npos;
  return wide == narrow || (is_comparable && protocol::matches_pattern(wide, narrow));
}

/// Allows no tool that either list does not. Two patterns that only overlap both go.
std::vector<std::string> allowed_by_both(const std::vector<std::string>& one,
                                         const std::vector<std::string>& other) {
  std::vector<std::string> both;
  for (const auto& [items, limits] : {std::pair{&one, &other}, std::pair{&other, &one}}) {
    for (const auto& item : *items) {
      const auto covers = [&](const std::string& limit) { return covers_pattern(limit, item); };
      if (std::ranges::any_of(*limits, covers) && std::ranges::count(both, item) == 0)
        both.push_back(item);
    }
  }
  return both;
}

void apply_overlay(const server_config& overlay, server_config& entry) {
  const server_config usual;
  const auto take = [&](auto... field) {
    ((entry.*field = overlay.*field == usual.*field ? entry.*field : overlay.*field), ...);
  };
  take(&server_config::startup_timeout, &server_config::tool_timeout,
       &server_config::retry_idempotent, &server_config::instructions, &server_config::deferred,
       &server_config::lazy, &server_config::protocol, &server_config::share,
       &server_config::stateless, &server_config::roots, &server_config::required);
  std::ranges::copy(overlay.disabled_tools, std::back_inserter(entry.disabled_tools));
  if (const auto& wanted = overlay.enabled_tools)
    entry.enabled_tools =
        entry.enabled_tools ? allowed_by_both(*entry.enabled_tools, *wanted) : *wanted;
}

}  // namespace

void drop_allowed_patterns(server_config& entry) {
  if (!entry.enabled_tools || entry.imported_from.empty() || entry.imported_from == "opencode")
    return;
  std::erase_if(*entry.enabled_tools, [](const std::string& item) {
    return item.find_first_of("*?") != std::string::npos;
  });
}

bool has_target(const server_config& entry) {
  return !entry.command.empty() || !entry.url.empty();
}

bool is_overlay(const server_config& entry) {
  return !has_target(entry) && entry.enabled && entry.problem.empty() &&
         entry.transport == transport_kind::stdio && entry.syntax == value_syntax::troupe &&
         !entry.source.empty() && entry.imported_from.empty();
}

std::string nothing_to_overlay(const server_config& overlay) {
  return protocol::escape_line(overlay.source + ": " + overlay.name) +
         R"( needs a "command" or a "url", or an imported server of that name to change)";
}

entry_overlay_set::entry_overlay_set(const config& loaded, const fingerprint_set& trusted) {
  for (const auto& entry : loaded.servers) {
    if (!is_overlay(entry)) continue;
    if (!entry.from_project ||
        (loaded.settings.project_config && trusted.contains(fingerprint(entry))))
      overlays_.emplace(entry.name, &entry);
  }
}

server_config entry_overlay_set::applied_to(server_config entry) const {
  drop_allowed_patterns(entry);
  for (auto [each, end] = overlays_.equal_range(entry.name); each != end; ++each)
    apply_overlay(*each->second, entry);
  return entry;
}

}  // namespace troupe::configuration
