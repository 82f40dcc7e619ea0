#include "transports/chat/checkpoints/checkpoint_store.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "protocol/chat/checkpoints/text_diff.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "transports/chat/checkpoints/project_writer.hpp"
#include "transports/chat/checkpoints/store_session.hpp"

namespace troupe::transports {
namespace {

using protocol::checkpoint_step;
using step_span = std::span<const checkpoint_step>;

constexpr std::size_t most_listed_skips = 1'000;
constexpr std::size_t most_patch_bytes = std::size_t{8} << 20;
constexpr auto no_checkpoint = "has no checkpoint";
constexpr auto pruned_checkpoint = "has been pruned";

/// Turns the exceptions of `work` into an error.
template <class Work>
auto guarded(const checkpoint_location& where, Work work) -> result<decltype(work())> {
  try {
    if constexpr (std::is_void_v<decltype(work())>)
      return work(), result<void>{};
    else
      return work();
  } catch (const bad_result& refusal) {
    return refusal.error();
  } catch (const damaged_object& damage) {
    checkpoint_session::drop_indexes(where);
    return error{errc::config, protocol::escape_line(damage.what())};
  } catch (const std::exception& failure) {
    return error{errc::config, protocol::escape_line("the checkpoints in " + where.git_dir +
                                                     " cannot be used: " + failure.what())};
  }
}

/// The paths in the project, and the folders above them.
std::set<std::string> relative_to(const std::string& project, const std::set<std::string>& named) {
  std::set<std::string> paths;
  for (const auto& name : named) {
    std::error_code failure;
    const auto whole = weakly_canonical(std::filesystem::path{project} / name, failure).string();
    if (!whole.starts_with(project + '/')) continue;
    for (auto path = std::string_view{whole}.substr(project.size() + 1); !path.empty();
         path = protocol::parent_of(path))
      paths.emplace(path);
  }
  return paths;
}

bool is_captured(const protocol::file_state& state) {
  return state.exists() && !state.is(protocol::file_state::skipped);
}

/// The files that are new to the project but older than the turn, as `checkpoint_step::paths` has
/// them. A file that was renamed inside the project is not new.
std::set<std::string> files_moved_in(const checkpoint_step& turn, checkpoint_session& session) {
  // A file system's clock can be this far behind.
  constexpr std::int64_t lag_seconds = 2;
  const auto began = std::chrono::nanoseconds{turn.began} / std::chrono::seconds{1} - lag_seconds;
  const auto changes = session.snapshots.changes(turn.before, session.now());
  std::set<protocol::object_id> known;
  for (const auto& change : changes) known.insert(change.before.id);
  std::set<std::string> moved;
  for (const auto& [path, before, after] : changes) {
    struct stat found {};
    if (!after.is(protocol::file_state::file) || known.contains(after.id) ||
        lstat(protocol::joined_path(turn.project, path).c_str(), &found) != 0)
      continue;
    if (found.st_mtime < began) moved.insert('/' + path);
  }
  return moved;
}

/// A path that was captured for the chat can be restored even if it has been ignored since.
void capture_paths_of(const protocol::path_histories& histories, checkpoint_session& session) {
  std::set<std::string, std::less<>> wanted;
  bool lacks_some = false;
  for (const auto& [path, history] : histories) {
    if (history.first.is(protocol::file_state::skipped) ||
        history.last.is(protocol::file_state::skipped))
      continue;
    for (std::string_view at = path; !at.empty(); at = protocol::parent_of(at)) wanted.emplace(at);
    lacks_some = lacks_some ||
                 session.snapshots.state_at(session.now(), path).is(protocol::file_state::skipped);
  }
  session.capture_ignored([wanted](std::string_view path) { return wanted.contains(path); });
  if (lacks_some) session.snapshot();
}

chat_diff diff_of(step_span steps, checkpoint_session& session, bool with_patches) {
  chat_diff found;
  std::size_t bytes = 0;
  const auto load = [&](const protocol::object_id& blob) { return session.objects.read(blob); };
  for (const auto& [path, history] : protocol::trace_paths(steps, {}, session.source())) {
    const protocol::path_change change{path, history.first, history.last};
    if (change.before == change.after) continue;
    if (auto reason = protocol::why_uncaptured(change); !reason.empty()) {
      protocol::add_skipped(found.skipped, path, std::move(reason));
      continue;
    }
    auto& added = found.changes.emplace_back(protocol::describe_change(change));
    if (!with_patches) continue;
    if (bytes < most_patch_bytes)
      bytes += (added.patch = protocol::patch_for(change, load)).size();
    else
      found.skipped.push_back(
          {path, "the diff is cut at " + protocol::describe_bytes(most_patch_bytes)});
  }
  return found;
}

/// Names the steps that are pruned, and the turns from `first` to `last` that have no step.
std::vector<std::string> gaps_in(step_span steps, const protocol::turn_tree& tree,
                                 std::uint64_t first, std::uint64_t last) {
  std::vector<std::string> gaps;
  std::set<std::uint64_t> recorded;
  for (const auto& step : steps) {
    if (!step.is_restore()) recorded.insert(step.turn);
    if (step.is_pruned && step.before != step.after)
      gaps.push_back(step.name() + ' ' + pruned_checkpoint);
  }
  for (auto turn = first; turn <= last; ++turn)
    if (tree.turns.at(turn - 1).has_run && !recorded.contains(turn))
      gaps.push_back("turn " + std::to_string(turn) + ' ' + no_checkpoint);
  return gaps;
}

std::vector<restore_record> restores_in(step_span steps) {
  std::vector<restore_record> restores;
  for (const auto& step : steps) {
    if (!step.is_restore()) continue;
    auto& problem = restores.emplace_back(step.restore).problem;
    if (step.is_interrupted || step.ended == 0) problem = "was interrupted";
    if (step.is_pruned) problem = pruned_checkpoint;
  }
  return restores;
}

/// Where among a chat's steps a restore begins to revert.
struct revert_range {
  step_span steps;
  protocol::object_id origin{};
  /// The turns before this one are not reverted.
  std::uint64_t first_turn = 0;
  /// The turn whose state the files will be in, if that is known.
  std::optional<std::uint64_t> position;
};

revert_range range_for(const protocol::restore_goal& goal, step_span steps) {
  const auto undone = [&](const checkpoint_step& step) {
    return step.restore.number == goal.undoes;
  };
  const std::size_t first = goal.undoes != 0 ? std::ranges::find_if(steps, undone) - steps.begin()
                                             : protocol::first_step_after(steps, goal.turn);
  const auto earlier = steps.first(first);
  const auto last = std::find_if(earlier.rbegin(), earlier.rend(),
                                 [](const checkpoint_step& step) { return step.has_files(); });
  const bool has_last = last != earlier.rend();
  if (goal.undoes != 0)
    return {steps.subspan(first), {}, steps[first].turn + 1, has_last ? last->position : 0};
  const bool is_at_goal = has_last && last->position == goal.turn;
  return {steps.subspan(first),
          is_at_goal && !last->is_pruned ? last->after : protocol::object_id{},
          (is_at_goal ? last->turn : goal.turn) + 1, goal.turn};
}

/// An undo reverts nothing from before the turn that it undoes. The files may then have differed
/// from those of its parent, as after a restore of the conversation alone.
revert_range limited_to(std::uint64_t turn, const revert_range& range) {
  const auto first = std::ranges::find_if(
      range.steps, [turn](const checkpoint_step& step) { return step.turn >= turn; });
  if (first == range.steps.begin())
    return {range.steps, range.origin, std::max(range.first_turn, turn), range.position};
  return {{first, range.steps.end()}, {}, turn};
}

void show_files(const protocol::file_plan& files, restore_plan& plan) {
  plan.skipped = files.skipped;
  plan.changes.clear();
  for (const auto& change : files.changes)
    plan.changes.emplace_back(protocol::describe_change(change)).conflict = change.conflict;
}

std::string digest_of(const protocol::file_plan& files, const restore_plan& plan) {
  auto text = std::to_string(plan.head);
  for (const auto& change : files.changes)
    for (const auto& state : {change.before, change.after})
      text.append(1, '\0')
          .append(change.path)
          .append(1, '\0')
          .append(std::to_string(state.mode))
          .append(protocol::to_hex(state.id));
  return protocol::sha256_hex(text).substr(0, 32);
}

void require_allowed(const restore_plan& plan, const restore_options& options) {
  constexpr std::size_t most_named = 5;
  if (!options.digest.empty() && options.digest != plan.digest)
    throw bad_result{{errc::denied,
                      "nothing was restored, because the project or the chat has changed since "
                      "the preview"}};
  auto causes = plan.missing;
  for (const auto& change : plan.changes)
    if (!change.conflict.empty())
      causes.push_back(protocol::quoted_path(change.path) + " is a conflict: " + change.conflict);
  if (causes.empty() || options.force) return;
  std::string message = "nothing was restored:";
  for (std::size_t at = 0; at < std::min(causes.size(), most_named); ++at)
    message.append("\n  ").append(causes[at]);
  if (causes.size() > most_named)
    message += "\n  and " + std::to_string(causes.size() - most_named) + " more";
  throw bad_result{{errc::denied, message + "\n--force saves the present state and restores what "
                                            "it can, and --conversation leaves the files alone"}};
}

void write_files(protocol::file_plan& files, checkpoint_step& step,
                 std::optional<std::uint64_t> position, checkpoint_session& session) {
  std::set<std::string> paths;
  for (const auto& change : files.changes) paths.insert(change.path);
  step.before = session.now();
  step.paths = session.store_paths(paths);
  if (!paths.empty()) check_saved(files, session.objects, session.snapshots);
  const auto running = session.begin_step(step);
  apply_plan(files, session.project(), session.objects, session.snapshots);
  step.files = std::ranges::count_if(files.changes, [](const protocol::path_change& change) {
    return !protocol::describe_change(change).path.ends_with('/');
  });
  // Otherwise the same restore must still find the steps that it has not reverted.
  if (files.changes.size() == paths.size() && !files.leaves_content) step.position = position;
  session.snapshot();
  session.end_step(step);
  session.prune_if_full();
}

}  // namespace

bool checkpoint_store::exists() const {
  std::error_code failure;
  return !where_.git_dir.empty() && std::filesystem::exists(where_.git_dir, failure);
}

result<running_checkpoint> checkpoint_store::begin_turn(checkpointed_chat chat, std::uint64_t turn,
                                                        const std::stop_token& stop) const {
  return guarded(where_, [&] {
    checkpoint_session session{where_, chat, stop};
    checkpoint_step step{.turn = turn, .before = session.snapshot()};
    auto lock = session.begin_step(step);
    return running_checkpoint{std::move(chat), step, std::move(lock)};
  });
}

result<chat_diff> checkpoint_store::end_turn(running_checkpoint turn,
                                             const std::set<std::string>& named) const {
  return guarded(where_, [&] {
    checkpoint_session session{where_, turn.chat};
    // Otherwise a turn could hide its own edits by adding to `.gitignore`.
    session.capture_ignored([&](std::string_view path) {
      return is_captured(session.snapshots.state_at(turn.step.before, path));
    });
    auto paths = files_moved_in(turn.step, session);
    paths.merge(relative_to(session.project(), named));
    turn.step.paths = session.store_paths(paths);
    turn.step.position = turn.step.turn;
    session.end_step(turn.step);
    auto changes = diff_of({&turn.step, 1}, session, false);
    session.prune_if_full();
    return changes;
  });
}

result<chat_checkpoints> checkpoint_store::list(const checkpointed_chat& chat,
                                                const protocol::turn_tree& tree) const {
  return guarded(where_, [&] {
    chat_checkpoints all{tree.head};
    for (const auto& node : tree.turns)
      all.turns.push_back(
          {node.turn, node.parent, node.title, 0, node.has_run ? no_checkpoint : ""});
    if (!exists()) return all;
    checkpoint_session session{where_, chat};
    const auto steps = session.journal.steps_of(chat.id);
    all.restores = restores_in(steps);
    const checkpoint_step* latest = nullptr;
    for (const auto& step : steps) {
      if (step.has_files() && !step.is_pruned) latest = &step;
      if (step.is_restore() || step.turn > all.turns.size()) continue;
      all.turns[step.turn - 1].files = step.files;
      all.turns[step.turn - 1].problem = step.is_pruned ? pruned_checkpoint : "";
    }
    if (latest == nullptr) return all;
    session.snapshots.walk(
        latest->ended != 0 ? latest->after : latest->before,
        [&](const std::string& path, const protocol::file_state& state) {
          if (state.is(protocol::file_state::skipped) && all.skipped.size() < most_listed_skips)
            all.skipped.push_back({path, std::string{state.reason()}});
        });
    return all;
  });
}

result<chat_diff> checkpoint_store::diff(const checkpointed_chat& chat,
                                         const protocol::turn_tree& tree,
                                         std::uint64_t turn) const {
  return guarded(where_, [&] {
    protocol::find_goal(tree, {}, {.number = turn}).value();
    chat_diff found;
    std::vector<checkpoint_step> steps;
    if (exists()) {
      checkpoint_session session{where_, chat};
      steps = session.journal.steps_of(chat.id);
      std::erase_if(steps, [turn](const checkpoint_step& step) {
        return turn != 0 && (step.is_restore() || step.turn != turn);
      });
      found = diff_of(steps, session, true);
    }
    found.missing =
        turn != 0 ? gaps_in(steps, tree, turn, turn) : gaps_in(steps, tree, 1, tree.turns.size());
    return found;
  });
}

result<restore_plan> checkpoint_store::restore(const checkpointed_chat& chat,
                                               const protocol::turn_tree& tree,
                                               const restore_options& options) const {
  return guarded(where_, [&] {
    const bool has_files = options.part != restore_part::conversation;
    std::optional<checkpoint_session> session;
    std::vector<checkpoint_step> steps;
    if (is_enabled() || exists()) {
      session.emplace(where_, chat);
      // This comes first, because it ends the steps that were interrupted.
      if (has_files) session->snapshot();
      steps = session->journal.steps_of(chat.id);
    }
    const auto restores = restores_in(steps);
    const auto goal = protocol::find_goal(tree, restores, options).value();
    auto range = range_for(goal, steps);
    if (options.point == restore_point::undo) range = limited_to(tree.head, range);
    restore_plan plan{goal.turn, options.part == restore_part::files ? tree.head : goal.turn};
    protocol::file_plan files;
    if (has_files) plan.missing = gaps_in(range.steps, tree, range.first_turn, tree.turns.size());
    if (has_files && session) {
      const auto source = session->source();
      const auto histories = protocol::trace_paths(range.steps, range.origin, source);
      capture_paths_of(histories, *session);
      files = protocol::plan_restore(histories, source);
    }
    show_files(files, plan);
    plan.digest = digest_of(files, plan);
    plan.is_complete = !files.leaves_content;
    if (options.preview) return plan;
    require_allowed(plan, options);
    if (!session || (files.changes.empty() && plan.head == tree.head && goal.undoes == 0))
      return plan;
    plan.number = restores.size() + 1;
    checkpoint_step step{
        .turn = tree.turns.size(),
        .restore = {plan.number, tree.turns.size(), tree.head, goal.turn, goal.undoes}};
    if (has_files)
      write_files(files, step, range.position, *session);
    else
      session->begin_step(step);
    plan.is_complete = plan.is_complete && files.changes.size() == plan.changes.size();
    show_files(files, plan);
    return plan;
  });
}

result<void> checkpoint_store::copy(const checkpointed_chat& chat, const std::string& fork) const {
  return guarded(where_, [&] {
    if (exists()) checkpoint_session{where_, chat}.journal.copy_chat(chat.id, fork);
  });
}

result<void> checkpoint_store::remove(const checkpointed_chat& chat) const {
  return guarded(where_, [&] {
    if (!exists()) return;
    checkpoint_session session{where_, chat};
    if (session.journal.remove_chat(chat.id)) session.collect_garbage();
  });
}

}  // namespace troupe::transports
