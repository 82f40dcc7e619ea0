#include "apps/troupe/session/trust_review.hpp"

#include <algorithm>

#include "apps/troupe/output/entries.hpp"
#include "apps/troupe/syntax/command.hpp"
#include "config/policy/engine_code.hpp"
#include "config/secrets/redact.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

/// The untrusted entries of these names, or all if there are none.
result<std::vector<server_config>> entries_to_review(std::vector<std::string>& warnings,
                                                     const configured_servers& known,
                                                     const std::vector<std::string>& names) {
  for (const auto& name : names)
    if (const auto entry = known.in_effect(name); !entry) return entry.error();
  std::vector<server_config> chosen;
  for (auto& each : known.untrusted()) {
    if (!names.empty() && std::ranges::count(names, each.name) == 0) continue;
    if (each.problem.empty()) {
      chosen.push_back(std::move(each));
      continue;
    }
    // It would never start, but it would still take the place of an entry that does.
    const auto complaint = "server " + in_quotes(each.name) + " cannot be trusted: " + each.problem;
    if (!names.empty()) return error{.code = errc::config, .message = complaint};
    warnings.push_back(complaint);
  }
  return chosen;
}

/// Adds those of the user's own entries that need the folder's trust, or whose name the project
/// holds.
void review_own_entries(const configured_servers& known, const std::vector<std::string>& names,
                        const style& theme, trust_review& review) {
  for (const auto& each : known.selected()) {
    const auto& entry = each.entry;
    if (entry.from_project || each.distrust.empty() ||
        (!names.empty() && std::ranges::count(names, entry.name) == 0))
      continue;
    review.show(configuration::masked(entry), known.trust_status_of(entry), theme);
    if (known.is_name_reserved(entry)) review.grants.push_back({.name = entry.name});
    review.has_folder = review.has_folder || !known.code_needed_by(entry).empty();
  }
}

}  // namespace

void trust_review::show(const server_config& entry, const trust_status& known, const style& theme) {
  text += entry_text(entry, known, theme) + '\n';
  servers.push_back(entry_json(entry, {.shadows = known.shadows}));
}

std::string trust_review::subject() const {
  if (servers.empty()) return "the folder";
  return counted(servers.size(), "server") + (has_folder ? " and the folder" : "");
}

result<trust_review> review_trust(const configured_servers& known, const review_options& asked,
                                  const style& theme) {
  const auto& loaded = known.configuration();
  const auto& names = asked.names;
  trust_review review{.has_folder = asked.asks_for_folder};
  trust_review of_the_project;
  if (!review.has_folder || !names.empty()) {
    auto chosen = entries_to_review(review.warnings, known, names);
    if (!chosen) return chosen.error();
    for (const auto& each : *chosen) review.show(each, known.trust_status_of(each), theme);
    review.grants = std::move(*chosen);
    of_the_project = review;
    review_own_entries(known, names, theme, review);
  }
  std::vector<std::string> engine_code;
  if (names.empty() && !known.trusts_folder())
    engine_code = configuration::engine_code_in(loaded.project_dir,
                                                loaded.environment.value_or(string_map{}));
  review.has_folder = review.has_folder || !engine_code.empty();
  if (asked.only_project_entries) {
    of_the_project.leaves_folder_out = review.has_folder;
    return of_the_project;
  }
  if (review.has_folder) {
    review.grants.emplace_back();
    review.text += theme.bold("the folder " + in_quotes(loaded.project_dir)) +
                   "\n  Your own servers and chats may then run any code in it or below it, also "
                   "after a pull.\n";
    for (const auto& file : engine_code)
      review.text += "  OpenCode loads code through " + protocol::escape_line(file) + '\n';
    review.text += '\n';
  }
  return review;
}

}  // namespace troupe::cli
