#include <map>
#include <set>

#include "config/hosts/import.hpp"
#include "config/policy/overlays.hpp"
#include "config/policy/sharing.hpp"
#include "config/policy/trust.hpp"
#include "config/values/placeholders.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

/// Gives a key that is equal for entries that describe the same server, however their hosts spell
/// it. Opens no file.
std::string meaning_of(const server_config& entry, const config& around) {
  const auto& environment = around.environment.value();
  const auto stand_in = [&](const placeholder& found) -> std::string {
    using enum placeholder::kind;
    if (found.what == project) return around.project_dir;
    if (found.what == separator) return "/";
    if (found.what == file) return "\x01" + file_named(found, entry, environment);
    const auto value = environment.find(found.name);
    if (found.what == variable && value != environment.end()) return value->second;
    return found.fallback ? std::string{*found.fallback} : "\x02" + found.name;
  };
  server_config plain{.command = entry.command,
                      .args = entry.args,
                      .cwd = entry.cwd,
                      .env = entry.env,
                      .env_file = entry.env_file,
                      .inherit_env = entry.inherit_env,
                      .url = entry.url,
                      .headers = entry.headers,
                      .oauth = entry.oauth,
                      .enabled_tools = entry.enabled_tools,
                      .disabled_tools = entry.disabled_tools,
                      .sandbox = entry.sandbox,
                      .memory_limit = entry.memory_limit};
  const auto fill = [&](std::string& text) {
    text = replace_placeholders(entry.syntax, text, stand_in);
  };
  for (auto* text : {&plain.command, &plain.cwd, &plain.env_file, &plain.url}) fill(*text);
  for (auto& word : plain.args) fill(word);
  for (auto* values : {&plain.env, &plain.headers})
    for (auto& [name, text] : *values) fill(text);
  if (const auto& name = entry.bearer_token_variable; !name.empty())
    plain.headers["Authorization"] = "Bearer " + stand_in({.name = name});
  if (plain.cwd == "." || plain.cwd == around.project_dir) plain.cwd.clear();
  if (runs_commands(entry)) plain.problem = entry.source;
  return content_hash(plain);
}

bool can_start(const server_config& entry) {
  return entry.enabled && entry.problem.empty();
}

std::string whereabouts(const server_config& entry) {
  return protocol::escape_line('"' + entry.name + "\" in " + entry.source);
}

/// Fails an entry whose name another host gives to a different server.
void mark_conflict(server_config& entry, const server_config& rival) {
  entry.problem = whereabouts(rival) + " differs from " + whereabouts(entry) +
                  "; choose one in your own mcp.json, with " +
                  protocol::escape_line(protocol::json_string(entry.name)) + R"(: {"from": ")" +
                  rival.imported_from + R"("} or {"from": ")" + entry.imported_from + R"("})";
}

/// Leaves one entry of the user's and one of the project's for each name. The later host wins,
/// unless only the earlier one's can start.
std::vector<server_config> settle_names(std::vector<server_config> imported,
                                        const std::set<std::string_view>& unordered,
                                        config& target) {
  std::ranges::stable_sort(imported, {}, &server_config::from_project);
  std::vector<server_config> kept;
  std::vector<server_config> losers;
  std::map<std::string, std::size_t> last_of_name;
  // By position in `kept`, an entry that the winner conflicts with.
  std::map<std::size_t, server_config> conflicts;
  for (auto& entry : imported) {
    if (const auto found = last_of_name.find(entry.name); found != last_of_name.end()) {
      auto& rival = kept[found->second];
      const bool is_equal = meaning_of(entry, target) == meaning_of(rival, target);
      const bool is_peer = entry.from_project == rival.from_project;
      const bool loses = (is_equal && entry.enabled == rival.enabled && rival.problem.empty()) ||
                         (is_peer && can_start(rival) && !can_start(entry));
      if (is_peer && !is_equal && can_start(entry) && can_start(rival)) {
        conflicts.erase(found->second);
        if (unordered.contains(entry.imported_from) && unordered.contains(rival.imported_from))
          conflicts.emplace(found->second, rival);
      }
      losers.push_back(loses ? entry : rival);
      if (loses) continue;
      if (is_peer) {
        rival = std::move(entry);
        continue;
      }
    }
    last_of_name[entry.name] = kept.size();
    kept.push_back(std::move(entry));
  }
  for (const auto& loser : losers) {
    const auto& winner = kept[last_of_name[loser.name]];
    if (!conflicts.contains(last_of_name[loser.name]) &&
        loser.imported_from != winner.imported_from && has_target(loser) && has_target(winner) &&
        meaning_of(loser, target) != meaning_of(winner, target))
      target.warnings.push_back(conflict_warning(loser, winner));
  }
  for (const auto& [position, rival] : conflicts) mark_conflict(kept[position], rival);
  return kept;
}

}  // namespace

std::string conflict_warning(const server_config& loser, const server_config& winner) {
  return whereabouts(loser) + " differs from " + whereabouts(winner) + ", which is used" +
         (winner.from_project ? " once it is trusted" : "");
}

void merge_imports(std::vector<server_config> imported, const std::set<std::string_view>& unordered,
                   config& target) {
  if (imported.empty()) return;
  const auto candidates = settle_names(std::move(imported), unordered, target);
  std::map<std::string_view, std::size_t> name_counts;
  std::map<std::string_view, std::size_t> users_name_counts;
  for (const auto* list : {&candidates, &std::as_const(target.servers)}) {
    for (const auto& entry : *list) {
      // An overlay or a switch is about the server, so its twin under another name stays away.
      if (has_target(entry)) ++name_counts[entry.name];
      if (has_target(entry) && !entry.from_project) ++users_name_counts[entry.name];
    }
  }

  // The same server under another name. One that is not trusted yet stands in for no trusted one.
  std::map<std::string, const server_config*> by_meaning;
  for (const auto& entry : target.servers)
    if (can_start(entry) && has_target(entry) && !entry.from_project)
      by_meaning.emplace(meaning_of(entry, target), &entry);
  std::vector<server_config> merged;
  for (const auto& entry : candidates) {
    // A project, which may be untrusted, has no say in which of the user's servers run.
    auto& counts = entry.from_project ? name_counts : users_name_counts;
    if (can_start(entry) && counts[entry.name] == 1) {
      const auto* twin = by_meaning.emplace(meaning_of(entry, target), &entry).first->second;
      if (twin->imported_from != entry.imported_from) {
        target.warnings.push_back(whereabouts(entry) + " is the same server as " +
                                  whereabouts(*twin) + ", and goes by that name");
        continue;
      }
    }
    merged.push_back(entry);
  }
  target.servers.insert(target.servers.begin(), merged.begin(), merged.end());
}

}  // namespace troupe::configuration
