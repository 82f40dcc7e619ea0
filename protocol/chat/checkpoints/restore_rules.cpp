#include "protocol/chat/checkpoints/restore_rules.hpp"

#include <algorithm>

#include "protocol/chat/checkpoints/text_diff.hpp"

namespace troupe::protocol {
namespace {

constexpr std::uint32_t new_folder_permissions = 0755;
constexpr auto changed_outside = "it was changed outside this chat";

std::vector<path_change> changes_in(const checkpoint_step& step, const checkpoint_source& source) {
  return source.snapshots.changes(step.before, step.ended == 0 ? source.now() : step.after);
}

/// What other chats did while a turn ran. The paths are absolute.
struct concurrent_work {
  std::set<std::string> changed;
  std::set<std::string> named;
  /// Other projects in which a turn still runs, so that its changes are unknown.
  std::vector<std::string> busy_folders;

  bool may_have_changed(const std::string& path) const {
    return changed.contains(path) || std::ranges::any_of(busy_folders, [&](const auto& each) {
             return path.starts_with(each);
           });
  }
};

concurrent_work work_beside(const checkpoint_step& turn, const checkpoint_source& source) {
  concurrent_work found;
  for (const auto& other : source.overlapping(turn)) {
    for (const auto& path : source.paths_of(other))
      found.named.insert(joined_path(other.project, path));
    if (other.is_restore()) continue;
    if (other.ended == 0 && other.project != turn.project)
      found.busy_folders.push_back(other.project + '/');
    else
      for (const auto& change : changes_in(other, source))
        found.changed.insert(joined_path(other.project, change.path));
  }
  return found;
}

/// Why a file that a turn has made may be the only copy of somebody's work. Empty if it is not.
std::string moved_in_conflict(const path_change& change, const std::set<std::string>& named,
                              const path_change* vanished) {
  if (named.contains('/' + change.path))
    return "it is older than its turn, so it may have been moved here and have no other copy";
  if (vanished == nullptr || change.before.exists() || named.contains(change.path)) return {};
  return "it may be the only copy of " + quoted_path(vanished->path) +
         ", which its turn deleted and no checkpoint has";
}

bool is_whole(const file_state& repository, snapshot_reader& snapshots) {
  bool has_gap = false;
  snapshots.walk(repository.id, [&](const std::string& /*path*/, const file_state& state) {
    has_gap = has_gap || state.is(file_state::skipped);
  });
  return !has_gap;
}

/// Why a path cannot be changed, whatever happens to the others. Empty if it can.
std::string obstacle_to(const path_change& change, snapshot_reader& snapshots) {
  if (auto reason = why_uncaptured(change); !reason.empty())
    return change.before.exists() ? reason : "it is gone, and was " + reason;
  for (const auto& state : {change.before, change.after}) {
    if (!is_repository(change.path, state)) continue;
    if (change.before.exists() && change.after.exists())
      return "a restore does not rewrite a repository's history";
    if (!is_whole(state, snapshots)) return "a part of this repository was not captured";
  }
  return {};
}

}  // namespace

std::string checkpoint_step::name() const {
  return is_restore() ? "restore r" + std::to_string(restore.number)
                      : "turn " + std::to_string(turn);
}

std::size_t first_step_after(std::span<const checkpoint_step> steps, std::uint64_t turn) {
  // The latest time at which the files were in that state keeps the most of a person's edits.
  for (auto index = steps.size(); index > 0; --index)
    if (steps[index - 1].has_files() && steps[index - 1].position == turn) return index;
  const auto is_later = [turn](const checkpoint_step& step) {
    return step.is_restore() ? step.turn >= turn : step.turn > turn;
  };
  return std::ranges::find_if(steps, is_later) - steps.begin();
}

path_histories trace_paths(std::span<const checkpoint_step> steps, const object_id& origin,
                           const checkpoint_source& source) {
  path_histories all;
  for (const auto& step : steps) {
    if (!step.has_files() || step.is_pruned) continue;
    const auto named = source.paths_of(step);
    const auto others = step.is_restore() ? concurrent_work{} : work_beside(step, source);
    const auto changes = changes_in(step, source);
    const auto vanished = std::ranges::find_if(changes, [](const path_change& change) {
      return change.before.is(file_state::skipped) && !change.after.exists();
    });
    for (const auto& change : changes) {
      const auto& [path, before, after] = change;
      const auto whole_path = joined_path(step.project, path);
      const bool is_named = named.contains(path);
      if (!is_named && (step.is_restore() || others.named.contains(whole_path))) continue;
      const auto [at, is_first] = all.try_emplace(path, path_history{before, before});
      auto& history = at->second;
      // What a forced restore saved is a person's edit, and not the state that is asked for.
      if (is_first && step.is_restore() && origin != object_id{})
        history.first = history.last = source.snapshots.state_at(origin, path);
      history.conflicts.emplace(history.last, history.conflict);
      if (before != history.last) history.conflicts[before] = history.conflict = changed_outside;
      history.last = after;
      if (step.is_restore()) history.conflict = history.conflicts[after];
      if (auto moved =
              moved_in_conflict(change, named, vanished != changes.end() ? &*vanished : nullptr);
          !moved.empty() && after.is(file_state::file))
        history.conflict = std::move(moved);
      if (others.named.contains(whole_path) || (!is_named && others.may_have_changed(whole_path)))
        history.conflict = "it changed while another chat was running too";
      if (step.is_interrupted)
        history.conflict = step.name() + " was interrupted, so this may be a later edit";
    }
  }
  return all;
}

file_plan plan_restore(const path_histories& histories, const checkpoint_source& source) {
  auto& snapshots = source.snapshots;
  std::map<std::string, planned_change, std::less<>> changes;
  std::map<std::string, std::string> obstacles;
  file_plan plan;
  const auto outcome_at = [&](std::string_view path) {
    const auto found = changes.find(path);
    return found != changes.end() ? found->second.after : snapshots.state_at(source.now(), path);
  };
  for (const auto& [path, history] : histories) {
    // The chat has already put it back, so whatever is there now is not the chat's work.
    if (history.first == history.last) continue;
    const planned_change change{{path, snapshots.state_at(source.now(), path), history.first},
                                history.conflict};
    if (change.before == change.after) continue;
    auto obstacle = obstacle_to(change, snapshots);
    for (auto above = parent_of(path); !above.empty() && change.after.exists();
         above = parent_of(above))
      if (const auto state = outcome_at(above);
          obstacle.empty() && state.exists() && !state.is(file_state::folder))
        obstacle = "what was a folder above it no longer is one";
    if (!obstacle.empty()) {
      obstacles[path] = std::move(obstacle);
      if (change.after.is(file_state::file) || change.after.is(file_state::link))
        plan.leaves_content = true;
      continue;
    }
    auto& added = changes[path] = change;
    if (change.before != history.last) added.conflict = changed_outside;
    // A folder that somebody has removed since is planned too, so that it can be undone.
    for (auto above = parent_of(path); change.after.exists() && !outcome_at(above).exists();
         above = parent_of(above)) {
      const std::string folder{above};
      const auto present = snapshots.state_at(source.now(), folder);
      auto& made = changes.try_emplace(folder, planned_change{{folder, present}}).first->second;
      made.after = {file_state::folder | new_folder_permissions};
      if (present.is(file_state::folder)) changes.erase(folder);
    }
  }
  // A folder goes only if all that is in it goes, so its children are decided first.
  for (auto at = changes.end(); at != changes.begin();) {
    const auto& change = (--at)->second;
    if (change.after.is(file_state::folder) || is_repository(change.path, change.before)) continue;
    const auto stays = [&](const std::string& name) {
      return outcome_at(joined_path(change.path, name)).exists();
    };
    if (std::ranges::none_of(snapshots.names_in(source.now(), change.path), stays)) continue;
    obstacles[change.path] = "this folder holds files that stay";
    at = changes.erase(at);
  }
  for (auto& [path, change] : changes) plan.changes.push_back(std::move(change));
  for (auto& [path, reason] : obstacles) add_skipped(plan.skipped, path, std::move(reason));
  return plan;
}

file_change describe_change(const path_change& change) {
  const auto& shown = change.after.exists() ? change.after : change.before;
  return {change.path + (shown.is(file_state::folder) ? "/" : ""),
          !change.before.exists() ? change_kind::added
          : change.after.exists() ? change_kind::modified
                                  : change_kind::deleted};
}

void add_skipped(std::vector<skipped_path>& skipped, const std::string& path, std::string reason) {
  if (skipped.empty() || skipped.back().reason != reason ||
      !path.starts_with(skipped.back().path + '/'))
    skipped.push_back({path, std::move(reason)});
}

std::string why_uncaptured(const path_change& change) {
  for (const auto& state : {change.before, change.after})
    if (state.is(file_state::skipped)) return "not captured, as " + std::string{state.reason()};
  return {};
}

}  // namespace troupe::protocol
