#include "apps/troupe/migration/adopt/plan.hpp"

#include <unistd.h>

#include <map>

#include "apps/troupe/migration/adopt/obstacles.hpp"
#include "apps/troupe/migration/adopt/splices.hpp"
#include "config/file/descriptor.hpp"
#include "config/file/read.hpp"
#include "config/file/rewrite.hpp"
#include "config/hosts/wrapped.hpp"
#include "config/policy/sharing.hpp"
#include "config/secrets/redact.hpp"

namespace troupe::cli::adoption {
namespace {

using configuration::document;
using configuration::entry_draft;

/// The file's entries, including those of every project that it has a section for.
result<std::vector<entry_draft>> drafts_in(const document& file, const file_task& task) {
  std::string problem;
  std::vector<std::string> ignored;
  auto found = task.host->read(configuration::field{file, problem, ignored, file.root()}, "");
  if (!problem.empty()) return configuration::config_error(problem);
  return std::move(found.entries);
}

server_config without_wrapper(server_config entry) {
  configuration::unwrap(entry);
  entry.command = std::string{protocol::trim(entry.command)};
  // The problem has a line number, which an edit can change.
  entry.problem.clear();
  return entry;
}

std::vector<std::string> shown_words(const server_config& entry) {
  auto safe = configuration::masked(without_wrapper(entry));
  safe.args.insert(safe.args.begin(), safe.command);
  if (configuration::is_wrapped(entry)) {
    const auto command =
        entry.args.begin() + static_cast<std::ptrdiff_t>(configuration::wrapper_words(entry));
    safe.args.insert(safe.args.begin(), entry.args.begin(), command);
    safe.args.insert(safe.args.begin(), entry.command);
  }
  return std::move(safe.args);
}

/// The daemon knows a wrapped server only by its name and its command line.
share_mode share_when_wrapped(const server_config& entry) {
  const auto inner = without_wrapper(entry);
  return configuration::share_of({.name = inner.name,
                                  .command = inner.command,
                                  .args = inner.args,
                                  .share = configuration::is_wrapped(entry)
                                               ? configuration::wrapper_share(entry)
                                               : std::nullopt});
}

/// Decides what happens to each entry of one file, and checks the edited text.
class adoption_file_planner {
 public:
  adoption_file_planner(const file_task& task, const file_record& record)
      : task_(task), record_(record) {}

  result<file_plan> run(const std::string& bytes) {
    file_plan plan{.task = task_, .before = bytes, .after = bytes};
    const auto file = task_.host->parse(bytes, task_.path);
    const auto drafts = file ? drafts_in(*file, task_) : file.error();
    if (!drafts) return drafts.error();
    for (const auto& entry : *drafts) {
      auto& step = plan.entries.emplace_back(entry_plan{{entry.project, entry.name}});
      task_.undoes ? undo(*file, entry, step) : adopt(*file, entry, step);
    }
    if (!changes_.empty()) {
      plan.after = encode(spliced(file->text(), std::move(changes_)), file->saved_as());
      if (!confirm(*drafts, plan))
        return configuration::file_error(task_.path,
                                         "has a layout that `adopt` cannot edit safely");
    }
    std::erase_if(plan.entries, [](const entry_plan& step) {
      return step.action == action::keep && step.reason.empty();
    });
    plan.is_incomplete = is_incomplete_;
    return plan;
  }

 private:
  void add(const std::vector<splice>& more) {
    changes_.insert(changes_.end(), more.begin(), more.end());
  }

  /// Whether Troupe has moved, or the file must no longer have this machine's path to it.
  bool is_stale(const std::string& program) const {
    return program != task_.program && program.starts_with('/') &&
           (!task_.program.starts_with('/') || access(program.c_str(), X_OK) != 0);
  }

  std::string conflict_with_rules(const entry_draft& entry, const std::string& program) {
    const auto& project = entry.project.empty() ? task_.project_dir : entry.project;
    if (!rules_.contains(project))
      rules_[project] = import_host(*task_.host, {project, task_.environment});
    return obstacle_in_rules(entry, program, rules_[project], task_.host->title);
  }

  void adopt(const document& file, const entry_draft& entry, entry_plan& step) {
    if (configuration::is_wrapped(entry)) {
      const bool is_outdated = is_stale(entry.command);
      const bool changes_share = task_.share && task_.share != configuration::wrapper_share(entry);
      if (!record_.entries.contains(step.id) || !(is_outdated || changes_share)) {
        step.reason = "it is adopted already";
        if (const auto conflict = conflict_with_rules(entry, entry.command); !conflict.empty())
          step.reason += ", but " + conflict + "; run `troupe adopt --undo`, and adopt again";
      } else if (!task_.obstacle.empty()) {
        step.reason = is_outdated
                          ? "it should no longer name " + entry.command + ", but " + task_.obstacle
                          : task_.obstacle;
      }
      if (!step.reason.empty()) return;
      if (is_outdated) add({entry_wrap_editor{file, entry}.replace_program(task_.program)});
      if (task_.share && changes_share)
        add({entry_wrap_editor{file, entry}.set_share(*task_.share)});
      step.adds_args = record_.entries.at(step.id);
    } else {
      step.reason = obstacle_to(entry, task_.program);
      if (step.reason.empty()) step.reason = conflict_with_rules(entry, task_.program);
      if (step.reason.empty()) step.reason = task_.obstacle;
      if (!step.reason.empty()) return;
      const entry_wrap_editor text{file, entry};
      add(text.wrap(task_.program, task_.share));
      step.adds_args = text.lacks_args();
    }
    step.action = action::wrap;
    step.share = task_.share.value_or(share_when_wrapped(entry));
  }

  void undo(const document& file, const entry_draft& entry, entry_plan& step) {
    if (!configuration::wraps_a_command(entry)) return;
    const auto recorded = record_.entries.find(step.id);
    const bool is_recorded = recorded != record_.entries.end();
    if (!configuration::is_wrapped(entry)) {
      step.reason = "it has options of Troupe's; delete the words up to -- by hand";
      is_incomplete_ = is_incomplete_ || is_recorded;
    } else if (is_recorded || task_.moved_entries.contains(entry.args[1])) {
      step.action = action::unwrap;
      add(entry_wrap_editor{file, entry}.unwrap(is_recorded && recorded->second));
    } else {
      step.reason = "`adopt` has no record of it; delete the words up to -- by hand";
    }
  }

  /// Reads the result, which must have the same servers, and notes their command lines.
  bool confirm(const std::vector<entry_draft>& before, file_plan& plan) const {
    const auto file = task_.host->parse(plan.after, task_.path);
    const auto after = file ? drafts_in(*file, task_) : file.error();
    if (!after || after->size() != before.size()) return false;
    for (std::size_t index = 0; index < before.size(); ++index) {
      const auto& now = (*after)[index];
      auto& step = plan.entries[index];
      if (without_wrapper(now) != without_wrapper(before[index])) return false;
      if (step.action == action::keep) continue;
      if (step.action == action::wrap && !configuration::is_wrapped(now)) return false;
      step.before = shown_words(before[index]);
      step.after = shown_words(now);
    }
    return true;
  }

  const file_task& task_;
  const file_record& record_;
  std::vector<splice> changes_;
  /// By project.
  std::map<std::string, configuration::host_servers> rules_;
  bool is_incomplete_ = false;
};

/// For an undo, the backup takes the place of the edit where it can.
result<file_plan> plan_for(const file_task& task, const std::string& bytes,
                           const adoption_record_store& records) {
  const auto record = records.find(task.path);
  auto plan = record ? adoption_file_planner{task, *record}.run(bytes) : record.error();
  if (plan && task.undoes)
    if (auto backup = records.backup_for(*record, bytes)) plan->after = std::move(*backup);
  return plan;
}

result<void> save_undo_record(const file_plan& plan, const adoption_record_store& records) {
  auto record = records.find(plan.task.path);
  if (!record) return record.error();
  auto backup = plan.before;
  if (!record->entries.empty()) {
    auto undone = plan_for({plan.task.host, plan.task.path, true}, plan.before, records);
    if (!undone) return undone.error();
    backup = std::move(undone->after);
  }
  record->path = plan.task.path;
  record->host = plan.task.host->name;
  for (const auto& step : plan.entries)
    if (step.action == action::wrap) record->entries[step.id] = step.adds_args;
  return records.save(std::move(*record), plan.after, backup);
}

bool does_the_same(file_plan one, file_plan other) {
  for (auto* plan : {&one, &other})
    std::erase_if(plan->entries,
                  [](const entry_plan& step) { return step.action == action::keep; });
  return one.entries == other.entries;
}

}  // namespace

file_plan make_plan(const file_task& task, const adoption_record_store& records) {
  const auto content = configuration::read_file(task.path);
  if (content && content->kind == configuration::file_kind::missing) {
    if (!task.undoes) return {task};
    return {.task = task,
            .problem = protocol::escape_line(task.path + ": is gone; its backup is " +
                                             records.backup_path(task.path))};
  }
  auto plan = content ? plan_for(task, content->bytes, records) : content.error();
  return plan ? std::move(*plan) : file_plan{.task = task, .problem = plan.error().message};
}

result<void> apply_plan(const file_plan& plan, const adoption_record_store& records) {
  const auto& task = plan.task;
  const auto change = [&](const std::string& bytes) -> result<std::string> {
    const auto now = bytes == plan.before ? plan : plan_for(task, bytes, records);
    if (!now) return now.error();
    if (!now->has_changes()) return bytes;
    if (!does_the_same({.entries = now->entries}, {.entries = plan.entries}))
      return configuration::file_error(task.path, "its servers changed meanwhile; run this again");
    if (!task.undoes)
      if (const auto saved = save_undo_record(*now, records); !saved) return saved.error();
    return now->after;
  };
  auto done = configuration::rewrite_file(task.path, change);
  if (done && task.undoes && !plan.is_incomplete) records.forget(task.path);
  return done;
}

}  // namespace troupe::cli::adoption
