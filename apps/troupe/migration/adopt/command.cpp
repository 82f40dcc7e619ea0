#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/migration/adopt/git.hpp"
#include "apps/troupe/migration/adopt/report.hpp"
#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "config/paths.hpp"
#include "config/policy/sharing.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/processes.hpp"
#include "transports/process/find_program.hpp"

namespace troupe::cli::adoption {
namespace {

namespace fs = std::filesystem;
using host_list = std::vector<const configuration::host_format*>;

/// Hosts that start from a desktop have a short `PATH`, so they get a whole path. One on the `PATH`
/// is preferred, since that may be a link that outlasts an upgrade.
std::string own_program(const std::string& on_path) {
  std::error_code unknown;
  const auto running = transports::own_program_file();
  return fs::equivalent(on_path, running, unknown) ? on_path : running.string();
}

file_task task_for(const configuration::host_format& host,
                   const configuration::host_location& location, const string_map& environment,
                   bool with_tracked) {
  const auto on_path = transports::find_program("troupe", environment, "/");
  file_task task{.host = &host, .path = location.path, .program = own_program(on_path)};
  if (location.owner == configuration::file_owner::administrator) {
    task.obstacle = "an administrator manages the file";
  } else if (access(task.path.c_str(), W_OK) != 0) {
    task.obstacle = "the file is read-only";
  } else if (const auto state = git_status_of(task.path, environment);
             state != git_status::untracked) {
    task.program = "troupe";
    if (on_path.empty()) task.obstacle = "Git tracks the file, and `troupe` is not on the PATH";
    if (!with_tracked)
      task.obstacle = std::string{state == git_status::tracked ? "Git tracks" : "Git may track"} +
                      " the file; --tracked includes it";
  }
  return task;
}

/// Calls `visit` for each of the hosts' files that exists and is not among `seen`.
template <class Visit>
void for_each_file(const host_list& hosts, const configuration::discovery_context& context,
                   std::set<fs::path> seen, Visit visit) {
  for (const auto* host : hosts) {
    for (const auto& location : host->locate(context)) {
      std::error_code missing;
      const auto real = fs::canonical(location.path, missing);
      if (!missing && location.reader == nullptr && seen.insert(real).second)
        visit(*host, location);
    }
  }
}

std::vector<file_plan> plans_to_adopt(const host_list& hosts,
                                      const configuration::discovery_context& context,
                                      bool with_tracked, std::optional<share_mode> share,
                                      const adoption_record_store& records) {
  std::vector<file_plan> plans;
  for_each_file(hosts, context, {}, [&](const auto& host, const auto& location) {
    auto task = task_for(host, location, context.environment, with_tracked);
    task.project_dir = context.project_dir;
    task.environment = context.environment;
    task.share = share;
    plans.push_back(make_plan(task, records));
  });
  return plans;
}

/// Also looks in the hosts' other files, since entries and projects get moved and renamed.
std::vector<file_plan> plans_to_undo(command_context& current, const host_list& hosts,
                                     const configuration::discovery_context& context,
                                     const adoption_record_store& records) {
  std::vector<file_plan> plans;
  std::set<fs::path> recorded;
  std::map<const configuration::host_format*, std::set<std::string>> moved_entries;
  for (const auto& record : records.all()) {
    if (!record) current.screen.warn(record.error().message);
    const auto* host = record ? configuration::find_host(record->host) : nullptr;
    if (std::ranges::count(hosts, host) == 0) continue;
    std::error_code missing;
    recorded.insert(fs::canonical(record->path, missing));
    auto lost = record->entries;
    for (const auto& step :
         plans.emplace_back(make_plan({host, record->path, true}, records)).entries)
      lost.erase(step.id);
    for (const auto& [id, added_args] : lost) moved_entries[host].insert(id.name);
  }
  for (auto& plan : plans) {
    plan.task.moved_entries = moved_entries[plan.task.host];
    if (!plan.task.moved_entries.empty()) plan = make_plan(plan.task, records);
  }
  for_each_file(hosts, context, recorded, [&](const auto& host, const auto& location) {
    auto plan = make_plan({.host = &host,
                           .path = location.path,
                           .undoes = true,
                           .moved_entries = moved_entries[&host]},
                          records);
    if (!plan.entries.empty()) plans.push_back(std::move(plan));
  });
  return plans;
}

result<host_list> hosts_to_adopt(const invocation& line) {
  if (line.has("--config") || line.has("--import"))
    return usage_error(
        "adopt finds each host's files itself; name the hosts: troupe adopt HOST...");
  const auto names = split_at_commas(line.values("HOST"));
  if (std::ranges::count(names, "troupe") > 0)
    return usage_error("Troupe's own servers need no adopting");
  return configuration::hosts_named(names.empty() ? std::vector<std::string>{"all"} : names);
}

/// Such as `3 servers in 2 files`; empty if nothing changes.
std::string extent_of(const std::vector<file_plan>& plans) {
  std::size_t servers = 0;
  std::size_t files = 0;
  for (const auto& plan : plans) {
    if (!plan.has_changes() || !plan.problem.empty()) continue;
    ++files;
    for (const auto& step : plan.entries) servers += step.action == action::keep ? 0 : 1;
  }
  return files == 0 ? "" : counted(servers, "server") + " in " + counted(files, "file");
}

void show_plans(command_context& current, const std::vector<file_plan>& plans, bool asking) {
  auto& screen = current.screen;
  // A person who is asked must see the plans, even if stdout is redirected.
  for (const auto& plan : plans) {
    if (plan.entries.empty() && plan.problem.empty()) continue;
    if (asking) screen.note(plan_text(plan, screen.err_style()));
    if (!asking && !current.json) screen.print(plan_text(plan, screen.out_style()));
  }
}

/// Goes on after a failure, and gives whether there was none.
bool apply_plans(command_context& current, std::vector<file_plan>& plans,
                 const adoption_record_store& records) {
  bool all_done = true;
  for (auto& plan : plans) {
    if (!plan.problem.empty() || !(plan.has_changes() || plan.task.undoes)) continue;
    const auto done = apply_plan(plan, records);
    if (done) continue;
    all_done = false;
    plan.problem = done.error().message;
    current.screen.note(failure_text(done.error(), current.screen.err_style()));
  }
  return all_done;
}

std::string conclusion(const std::string& extent, const invocation& line,
                       const adoption_record_store& records) {
  const bool undoes = line.has("--undo");
  if (extent.empty()) return undoes ? "Nothing was undone.\n" : "Nothing was adopted.\n";
  if (line.has("--dry-run")) return "This would change " + extent + ".\n";
  if (undoes) return "Restored " + extent + ". Restart the hosts that are running.\n";
  return "Adopted " + extent + ". Restart the hosts that are running.\n" +
         "`troupe adopt --undo` takes it back. Backups are in " +
         protocol::escape_line(records.folder()) + '\n';
}

result<int> run_adopt(command_context& current, const invocation& line) {
  const auto hosts = hosts_to_adopt(line);
  if (!hosts) return hosts.error();
  const auto share = configuration::share_mode_named(line.value("--share"));
  if (share && line.has("--undo")) return usage_error("--share does not go with --undo");

  if (std::error_code ignored; !fs::is_directory(current.project_dir, ignored))
    return usage_error("the project " + in_quotes(current.project_dir) + " is not a folder");

  const auto state = configuration::state_dir(current.environment);
  if (!state) return state.error();
  const adoption_record_store records{*state};

  const bool undoes = line.has("--undo");
  const configuration::discovery_context context{current.project_dir, current.environment};
  auto plans = undoes ? plans_to_undo(current, *hosts, context, records)
                      : plans_to_adopt(*hosts, context, line.has("--tracked"), share, records);

  const auto extent = extent_of(plans);
  const bool applies = !line.has("--dry-run");
  const bool needs_consent = applies && !extent.empty() && !line.has("--yes");
  show_plans(current, plans, needs_consent && current.is_interactive());
  if (needs_consent)
    if (const auto given = current.require_consent("Change " + extent + '?', "nothing was changed");
        !given)
      return given.error();
  bool all_done = !applies || apply_plans(current, plans, records);
  // A file that cannot be read may still depend on Troupe.
  for (const auto& plan : plans)
    if (plan.is_incomplete ||
        (undoes && !plan.problem.empty() && access(plan.task.path.c_str(), F_OK) == 0))
      all_done = false;
  current.succeed(plans_json(plans, applies && !extent_of(plans).empty()),
                  conclusion(extent_of(plans), line, records));
  return all_done ? 0 : exit_status(errc::config);
}

}  // namespace
}  // namespace troupe::cli::adoption

namespace troupe::cli::commands {

command adopt() {
  return {.name = "adopt",
          .summary = "Make your other MCP hosts share supervised copies of their servers",
          .details =
              "Shows the changes, asks, and then puts `troupe attach NAME --` before the command\n"
              "of each local server in the hosts' own files, yours and the project's. Names,\n"
              "variables, comments and everything else stay as they are.",
          .parameters = {{"HOST", "", "Only these hosts", arity::repeated, host_names},
                         {.name = "--dry-run", .help = "Only show the changes"},
                         {.name = "--yes", .help = "Do not ask"},
                         {.name = "--tracked", .help = "Also change files that Git tracks"},
                         share_option(),
                         {.name = "--undo", .help = "Take back what adopt did, in every project"}},
          .needs = needs::nothing,
          .run = adoption::run_adopt};
}

}  // namespace troupe::cli::commands
