#include "apps/troupe/migration/doctor/sharing_notes.hpp"

#include <algorithm>

#include "config/policy/folders.hpp"
#include "config/policy/inheritance.hpp"
#include "config/policy/sharing.hpp"
#include "protocol/wire/revisions.hpp"

namespace troupe::cli::diagnosis {
namespace {

bool keeps_state(const observation& seen) {
  const auto& entry = seen.details.config;
  const auto writes = [](const tool& each) { return !each.annotations().read_only; };
  return configuration::state_kind_of(entry) == protocol::server_state_kind::stateful &&
         (entry.stateless || seen.details.info.protocol_version != protocol::modern_revision) &&
         std::ranges::any_of(seen.tools, writes);
}

}  // namespace

std::vector<sharing_note> note_sharing(const std::map<std::string, observation>& seen,
                                       const config& loaded) {
  sharing_note copies{"copy_on_write",
                      {},
                      "each client that writes gets a copy of its own",
                      R"(to share one, give the entry "share": "project")"};
  sharing_note only_copy{"single_owner",
                         {},
                         "the first client that writes has it to itself",
                         R"(to let others use it too, give the entry "share": "global")"};
  sharing_note restarts{"state_lost",
                        {},
                        "after a restart, a client's next write fails once",
                        R"(if it keeps nothing between calls, give the entry "stateless": true)"};
  sharing_note roots{"no_roots",
                     {},
                     "an argument names a folder, so the project is not its root",
                     R"(if it should be, give the entry "roots": ["."])"};
  const auto environment = loaded.environment.value_or(string_map{});
  for (const auto& [name, server] : seen) {
    const auto& entry = server.details.config;
    if (!server.start_time) continue;
    if (keeps_state(server) && configuration::share_of(entry) == share_mode::automatic)
      (loaded.settings.nodes.empty() ? copies : only_copy).servers.push_back(name);
    if (keeps_state(server) && entry.transport == transport_kind::stdio)
      restarts.servers.push_back(name);
    if (entry.roots || loaded.settings.roots) continue;
    if (const auto given = configuration::roots_for(entry, {loaded.project_dir, environment});
        given && given->empty())
      roots.servers.push_back(name);
  }
  std::vector notes{copies, only_copy, restarts, roots};
  std::erase_if(notes, [](const sharing_note& note) { return note.servers.empty(); });
  return notes;
}

std::vector<sharing_note> note_withheld(const std::map<std::string, observation>& seen,
                                        const std::vector<configuration::selected_server>& selected,
                                        const config& loaded) {
  const auto environment = loaded.environment.value_or(string_map{});
  std::vector<sharing_note> notes;
  for (const auto& server : selected) {
    const auto& entry = server.entry;
    if (!seen.contains(entry.name) || !entry.enabled || !entry.problem.empty()) continue;
    const auto names =
        configuration::withheld_variables(entry, environment, server.policy.private_names);
    if (names.empty()) continue;
    const auto what = "not given " + configuration::describe_variables(names);
    const auto fix = "if it needs one, " + configuration::way_to_pass_on(entry, names.front());
    auto note = std::ranges::find_if(
        notes, [&](const sharing_note& each) { return each.what == what && each.fix == fix; });
    if (note == notes.end()) note = notes.insert(note, {"withheld_variables", {}, what, fix});
    note->servers.push_back(entry.name);
  }
  return notes;
}

}  // namespace troupe::cli::diagnosis
