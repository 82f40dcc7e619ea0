#include "transports/chat/checkpoints/project_writer.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <tuple>

#include "transports/chat/checkpoints/scanner.hpp"
#include "transports/os/files.hpp"

namespace troupe::transports {
namespace {

using protocol::file_state;
using protocol::path_change;

void require_success(int status) {
  if (status != 0) throw_errno("it cannot be changed");
}

class project_writer {
 public:
  project_writer(std::string project, const object_store& objects,
                 protocol::snapshot_reader& snapshots)
      : project_(std::move(project)), objects_(objects), snapshots_(snapshots) {}

  /// The first pass, parents first. A read-only folder could not be emptied or filled.
  void make_writable(const path_change& change) const {
    if (is_folder(change, change.before) && (change.before.mode & S_IRWXU) != S_IRWXU)
      set_permissions(change.path, change.before.permissions() | S_IRWXU);
  }

  /// The second pass, children first. Removes what a rename cannot replace.
  void remove_old(const path_change& change) const {
    if (!change.before.exists() || is_replaced(change) || keeps_folder(change)) return;
    const auto [folder, name] = open_parent(change.path);
    if (is_folder(change, change.before))
      return require_success(unlinkat(folder.get(), name.c_str(), AT_REMOVEDIR));
    if (!protocol::is_repository(change.path, change.before)) {
      require_unchanged(folder.get(), name, change.before);
      return require_success(unlinkat(folder.get(), name.c_str(), 0));
    }
    discard_draft(change.path);
    require_success(renameat(folder.get(), name.c_str(), folder.get(), restore_draft_name));
    discard_draft(change.path);
  }

  /// The third pass, parents first.
  void write_new(const path_change& change) const {
    if (!change.after.exists() || keeps_folder(change)) return;
    const auto [folder, name] = open_parent(change.path);
    if (is_folder(change, change.after))
      return require_success(mkdirat(folder.get(), name.c_str(), S_IRWXU));
    discard_draft(change.path);
    try {
      create(folder.get(), restore_draft_name, change.after, name);
      require_unchanged(folder.get(), name, is_replaced(change) ? change.before : file_state{});
      require_success(renameat(folder.get(), restore_draft_name, folder.get(), name.c_str()));
    } catch (...) {
      discard_draft(change.path);
      throw;
    }
  }

  /// The last pass, children first.
  void finish_folder(const path_change& change) const {
    if (is_folder(change, change.after)) set_permissions(change.path, change.after.permissions());
  }

 private:
  static bool is_folder(const path_change& change, const file_state& state) {
    return state.is(file_state::folder) && !protocol::is_repository(change.path, state);
  }

  static bool keeps_folder(const path_change& change) {
    return is_folder(change, change.before) && is_folder(change, change.after);
  }

  static bool is_replaced(const path_change& change) {
    return change.before.exists() && change.after.exists() &&
           !change.before.is(file_state::folder) && !change.after.is(file_state::folder);
  }

  std::pair<unique_fd, std::string> open_parent(std::string_view path) const {
    auto folder = open_folder_at(AT_FDCWD, project_);
    for (auto slash = path.find('/'); folder && slash != std::string_view::npos;
         slash = path.find('/')) {
      const std::string name{path.substr(0, slash)};
      path.remove_prefix(slash + 1);
      folder = open_folder_at(folder.get(), name);
    }
    if (!folder) throw_errno("its folder cannot be opened");
    return {std::move(folder), std::string{path}};
  }

  void set_permissions(const std::string& path, std::uint32_t permissions) const {
    const auto [parent, name] = open_parent(path);
    const auto folder = open_folder_at(parent.get(), name);
    require_success(folder ? fchmod(folder.get(), permissions) : -1);
  }

  void discard_draft(const std::string& path) const {
    std::error_code ignored;
    std::filesystem::remove_all(
        std::filesystem::path{project_} / protocol::parent_of(path) / restore_draft_name, ignored);
  }

  /// `replaced` is the name of the file whose owner a new file gets.
  void create(int folder, const std::string& name, const file_state& state,
              const std::string& replaced) const {
    if (state.is(file_state::link))
      return require_success(symlinkat(objects_.read(state.id).c_str(), folder, name.c_str()));
    unique_fd made;
    if (state.is(file_state::file)) {
      made = create_file_at(folder, name, objects_.read(state.id));
    } else {
      require_success(mkdirat(folder, name.c_str(), S_IRWXU));
      made = open_folder_at(folder, name);
      const auto entries = snapshots_.entries_of(state.id);
      for (const auto& entry : *entries) create(made.get(), entry.name, entry.state, {});
    }
    // Only root can give a file away, so a failure is usual.
    if (struct stat old{}; fstatat(folder, replaced.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0)
      std::ignore = fchown(made.get(), old.st_uid, old.st_gid);
    require_success(fchmod(made.get(), state.permissions()));
  }

  /// The snapshot is some moments old, and its index trusts the files' stamps.
  static void require_unchanged(int folder, const std::string& name, const file_state& expected) {
    file_state now;
    if (struct stat found{}; fstatat(folder, name.c_str(), &found, AT_SYMLINK_NOFOLLOW) == 0) {
      const bool is_link = S_ISLNK(found.st_mode);
      const auto content =
          is_link ? link_target_at(folder, name) : read_file_at(folder, name, found.st_size);
      now.mode = is_link ? file_state::link : found.st_mode;
      if (content) now.id = object_store::blob_id(*content);
    }
    if (now != expected) throw std::runtime_error{"it changed during the restore"};
  }

  const std::string project_;
  const object_store& objects_;
  protocol::snapshot_reader& snapshots_;
};

}  // namespace

void check_saved(const protocol::file_plan& plan, const object_store& objects,
                 protocol::snapshot_reader& snapshots) {
  const auto check = [&](const std::string& /*path*/, const file_state& state) {
    if (state.is(file_state::file) || state.is(file_state::link)) objects.read(state.id);
  };
  for (const auto& change : plan.changes)
    for (const auto& state : {change.before, change.after})
      protocol::is_repository(change.path, state) ? snapshots.walk(state.id, check)
                                                  : check(change.path, state);
  objects.sync();
}

void apply_plan(protocol::file_plan& plan, const std::string& project, const object_store& objects,
                protocol::snapshot_reader& snapshots) {
  const project_writer writer{project, objects, snapshots};
  std::map<std::string, std::string> failures;
  const auto run_pass = [&](auto&& changes, auto pass) {
    for (const auto& change : changes) {
      try {
        if (!failures.contains(change.path)) (writer.*pass)(change);
      } catch (const std::exception& failure) {
        failures.emplace(change.path, failure.what());
      }
    }
  };
  const std::vector reversed(plan.changes.rbegin(), plan.changes.rend());
  run_pass(plan.changes, &project_writer::make_writable);
  run_pass(reversed, &project_writer::remove_old);
  run_pass(plan.changes, &project_writer::write_new);
  run_pass(reversed, &project_writer::finish_folder);
  std::erase_if(plan.changes, [&](const auto& change) { return failures.contains(change.path); });
  for (auto& [path, reason] : failures) plan.skipped.push_back({path, std::move(reason)});
}

}  // namespace troupe::transports
