// What the Git panel does. What would destroy work that is in no commit goes through the trash.

#include <algorithm>
#include <filesystem>
#include <future>

#include "config/file/read.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "protocol/web/path_text.hpp"
#include "services/web/files/file_moves.hpp"
#include "services/web/files/trash.hpp"
#include "services/web/git/git_repository.hpp"
#include "services/web/operations/operations.hpp"

namespace troupe::web {
namespace {

/// One request that changes a repository.
struct git_change {
  std::vector<confined_path> paths() const {
    std::vector<confined_path> all;
    for (const auto& text : asked->texts("paths")) all.push_back(git.path_named(text));
    return all;
  }

  std::string name() const { return git.name_asked("name"); }

  void keep_and_run(const std::string& title, const std::vector<confined_path>& kept,
                    project_trash::keeping how, const std::function<void()>& change) const {
    reply_with_undo(*asked, project_trash{web, *asked}.keep(title, kept, how, change));
  }

  void run(const git_repository::words& arguments, std::string input = {}) const {
    git.run(arguments, std::move(input));
  }

  web_context& web;
  const request_ptr& asked;
  git_repository git{web, asked, git_repository::use::change};
};

template <class Run>
void run_git_change(web_context& web, const request_ptr& asked) {
  Run{}(git_change{web, asked});
  asked->reply();
}

/// A row for the function `Run` of a `git_change`.
template <class Run>
operation git_row(Run /*run*/) {
  return changing<run_git_change<Run>>();
}

/// Git would delete whatever stands in the way of a file that it restores, ignored files included.
void require_clear_way(const confined_path& path) {
  std::error_code blocked;
  const auto kind = std::filesystem::symlink_status(path.absolute(), blocked).type();
  if (kind == std::filesystem::file_type::directory || blocked == std::errc::not_a_directory)
    refuse(errc::usage, '"' + protocol::escape_line(path.relative) +
                            "\" cannot be written: a folder or another file is in its way");
}

/// A merge overwrites ignored files without a word.
void require_no_overwrite(const git_repository& git, const std::string& target) {
  const auto changed_in = [&](const std::string& range) {
    return git
        .try_to_run({"diff", "--name-only", "-z", "--no-renames", "--diff-filter=AM", range, "--"})
        .output;
  };
  const auto [theirs, ours] =
      std::pair{changed_in("HEAD..." + target), git.run({"ls-files", "-z"})};
  auto tracked = split_records(ours);
  std::ranges::sort(tracked);
  for (const auto name : split_records(theirs)) {
    if (std::ranges::binary_search(tracked, name)) continue;
    const confined_path path{git.top(), std::string{name}};
    if (path_exists(path.absolute()))
      refuse(errc::usage, "that would overwrite \"" + protocol::escape_line(name) +
                              "\", which is in no commit of yours; move it first");
  }
}

/// Git makes each file anew, by the umask. The function that this gives takes back what others
/// gained.
std::function<void()> permission_keeper(const std::vector<confined_path>& paths) {
  namespace fs = std::filesystem;
  std::vector<std::pair<std::string, fs::perms>> withheld;
  std::error_code missing;
  for (const auto& path : paths)
    if (const auto status = fs::symlink_status(path.absolute(), missing); is_regular_file(status))
      withheld.emplace_back(path.absolute(),
                            ~status.permissions() & (fs::perms::group_all | fs::perms::others_all));
  return [withheld] {
    std::error_code ignored;
    for (const auto& [path, bits] : withheld)
      fs::permissions(path, bits, fs::perm_options::remove | fs::perm_options::nofollow, ignored);
  };
}

void stash_changes(const git_change& change) {
  for (const auto& file : change.git.status().files)
    if (file.unstaged == "deleted" || file.staged == "deleted")
      require_clear_way({change.git.top(), file.path});
  change.run({"stash", "push", "--include-untracked"});
}

void stage_files(const git_change& change) {
  const auto paths = change.paths();
  for (const auto& file : change.git.status().files)
    if (file.unstaged == "conflicted" &&
        std::ranges::count(paths, file.path, &confined_path::relative) > 0)
      if (const auto content = configuration::read_file(change.git.top() + '/' + file.path);
          content && has_conflict_markers(content->bytes))
        refuse(errc::usage,
               '"' + protocol::escape_line(file.path) + "\" still has conflict markers");
  change.git.run_on({"add", "--all"}, paths);
}

void discard_files(const git_change& change) {
  const auto paths = change.paths();
  const auto status = change.git.status();
  std::vector<confined_path> tracked;
  for (const auto& path : paths) {
    const auto shown = '"' + protocol::escape_line(path.relative) + '"';
    const auto file = std::ranges::find_if(status.files, [&](const git_status::file& each) {
      return !each.unstaged.empty() &&
             (each.path == path.relative || each.path == path.relative + '/');
    });
    if (file == status.files.end()) refuse(errc::usage, shown + " has no unstaged change any more");
    if (file->unstaged == "untracked" || file->unstaged == "added") continue;
    require_clear_way(path);
    tracked.push_back(path);
  }
  const auto keep_permissions = permission_keeper(tracked);
  change.keep_and_run("Discarded", paths, project_trash::keeping::move, [&] {
    change.git.run_on({"restore", "--worktree"}, tracked);
    keep_permissions();
  });
}

/// The hunk is known by its digest, so only what the page has shown is applied.
void apply_hunk(const git_change& change) {
  const auto& asked = change.asked;
  const auto& git = change.git;
  const auto text = git.patch_asked();
  const git_patch patch{text};
  const auto hunk = std::ranges::find(patch.hunks, asked->text("hunk"), protocol::sha256_hex);
  if (hunk == patch.hunks.end() || !patch.can_be_split)
    refuse(errc::state_lost, "the file has changed since that hunk was shown");
  const bool discards = asked->flag("discards") && !asked->flag("isStaged");
  const bool is_reversed = discards || asked->flag("isStaged");
  git_repository::words arguments{"apply", "--whitespace=nowarn", "--no-ignore-whitespace"};
  if (!discards) arguments.emplace_back("--cached");
  if (is_reversed) arguments.emplace_back("--reverse");
  const auto apply = [&] { change.git.run(arguments, patch.with_only(*hunk, is_reversed)); };
  if (!discards) return apply();
  const std::vector paths{git.path_named(asked->text("path"))};
  const auto keep_permissions = permission_keeper(paths);
  change.keep_and_run("Discarded a hunk", paths, project_trash::keeping::copy, [&] {
    apply();
    keep_permissions();
  });
}

void commit_staged(const git_change& change) {
  git_repository::words arguments{"commit", "--file=-", "--cleanup=whitespace"};
  if (change.asked->flag("amends")) arguments.emplace_back("--amend");
  change.run(arguments, change.asked->text("message"));
}

void finish_operation(const git_change& change) {
  const auto operation = change.git.unfinished_operation();
  if (operation.empty()) refuse(errc::usage, "no merge or rebase is under way");
  if (!change.asked->flag("aborts"))
    return operation == "merge" ? change.run({"commit", "--no-edit", "--cleanup=strip"})
                                : change.run({operation, "--continue"});
  std::vector<confined_path> edited;
  for (const auto& file : change.git.status().files)
    if (file.unstaged != "untracked" &&
        !std::filesystem::is_directory(change.git.top() + '/' + file.path))
      edited.push_back(change.git.path_named(path_as_text(file.path)));
  change.keep_and_run("Aborted a " + operation, edited, project_trash::keeping::copy, [&] {
    change.git.run({operation, "--abort"});
  });
}

/// The branch's own remote, or else `origin`, or else the first.
std::string usual_remote(const git_repository& git, const git_status& status) {
  const auto listed = git.run({"remote"});
  const auto remotes = split_records(listed, '\n');
  if (remotes.empty())
    refuse(errc::usage, "this repository has no remote; add one with `git remote add`");
  for (const auto remote : remotes)
    if (status.upstream.starts_with(std::string{remote} + '/')) return std::string{remote};
  return std::string{std::ranges::count(remotes, "origin") > 0 ? "origin" : remotes.front()};
}

void push_to_remote(const git_change& change) {
  const auto status = change.git.status();
  if (!change.asked->text("name").empty())
    return change.run(
        {"push", "--", usual_remote(change.git, status), "refs/tags/" + change.name()});
  if (!status.upstream.empty()) return change.run({"push"});
  change.run({"push", "--set-upstream", "--", usual_remote(change.git, status), "HEAD"});
}

/// The page names a stash by its commit, since the numbers shift.
std::string stash_asked(const git_change& change) {
  const auto listed = change.git.run({"stash", "list", "--no-show-signature", "--format=%H"});
  const auto stashes = split_records(listed, '\n');
  const auto found = std::ranges::find(stashes, change.name());
  if (found == stashes.end()) refuse(errc::usage, "that stash is gone");
  return "stash@{" + std::to_string(found - stashes.begin()) + '}';
}

void add_worktree(const git_change& change) {
  require_all_projects(*change.asked);
  auto& web = change.web;
  const std::filesystem::path top = change.git.top();
  auto label = top.filename().string() + '-' + change.name();
  std::ranges::replace_if(
      label, [](char each) { return !protocol::is_alphanumeric(each); }, '-');
  const auto folder = web.private_folder("worktrees") + '/' +
                      protocol::sha256_hex(top.string()).substr(0, 8) + '/' + label;
  if (path_exists(folder)) refuse(errc::usage, "there is a worktree of that name already");
  change.git.run({"worktree", "add", "--quiet", "-b", change.name(), folder});
  const auto path =
      folder / std::filesystem::canonical(change.asked->project.path).lexically_relative(top);
  const auto added = std::make_shared<std::promise<void>>();
  const auto awaited = added->get_future();
  const auto add = [&, added, asked = change.asked] {
    run_guarded(*asked, [&] {
      auto next = web.state.current();
      const auto real = web.projects.add(next, path, asked->project.environment, {}).value();
      web.state.save(std::move(next)).value();
      web.changes.announce("chats");
      asked->reply(protocol::object_writer{}.string("path", real).str());
    });
    added->set_value();
  };
  if (web.gate->post(add)) awaited.wait();
}

/// Git refuses while there are changes, but would delete ignored files without a word.
void remove_worktree(const git_change& change) {
  require_all_projects(*change.asked);
  change.git.require_trust("a worktree's own configuration could run programs");
  const auto folder = change.asked->text("path");
  if (std::ranges::count(change.git.linked_worktrees(), folder) == 0 || folder == change.git.top())
    refuse(errc::usage, "a worktree is removed from another one of its repository");
  const auto listed = path_exists(folder)
                          ? change.git.run({"-C", folder, "ls-files", "-z", "--others", "--ignored",
                                            "--exclude-standard", "--directory"})
                          : "";
  std::vector<confined_path> ignored;
  for (auto name : split_records(listed)) {
    if (name.ends_with('/')) name.remove_suffix(1);
    ignored.push_back(confine(folder, std::string{name}, last_link::keep));
    // The worktree itself will be gone when these are brought back.
    const std::filesystem::path root = ignored.back().root;
    ignored.back() = {root.parent_path(), root.filename() / ignored.back().relative};
  }
  const auto remove = [&] {
    change.git.run({"-c", "status.showUntrackedFiles=all", "worktree", "remove", folder});
  };
  if (ignored.empty()) return remove();
  change.keep_and_run("Ignored files of a worktree", ignored, project_trash::keeping::move, remove);
}

}  // namespace

void add_git_change_operations(operation_table& table) {
  using request = const git_change&;
  table["git.init"] = git_row([](request change) { change.run({"init"}); });
  table["git.stage"] = git_row([](request change) { stage_files(change); });
  table["git.unstage"] = git_row([](request change) {
    change.git.run_on({"reset", "--quiet"}, change.paths());
  });
  table["git.discard"] = git_row([](request change) { discard_files(change); });
  table["git.applyHunk"] = git_row([](request change) { apply_hunk(change); });
  table["git.commit"] = git_row([](request change) { commit_staged(change); });
  table["git.finish"] = git_row([](request change) { finish_operation(change); });

  table["git.switch"] = git_row([](request change) {
    change.run({"switch", "--quiet", "--no-overwrite-ignore", change.name()});
  });
  table["git.createBranch"] = git_row([](request change) {
    change.run({"switch", "--quiet", "--create", change.name()});
  });
  table["git.deleteBranch"] = git_row([](request change) {
    change.run({"branch", "--delete", change.name()});
  });
  table["git.merge"] = git_row([](request change) {
    require_no_overwrite(change.git, change.name());
    change.run({"merge", "--no-edit", change.name()});
  });
  table["git.createTag"] = git_row([](request change) {
    change.run({"tag", change.name(), change.git.name_asked("target")});
  });
  table["git.deleteTag"] = git_row([](request change) {
    change.run({"tag", "--delete", change.name()});
  });

  table["git.stash"] = git_row([](request change) { stash_changes(change); });
  table["git.popStash"] = git_row([](request change) {
    change.run({"stash", "pop", "--quiet", stash_asked(change)});
  });
  table["git.dropStash"] = git_row([](request change) {
    change.run({"stash", "drop", stash_asked(change)});
  });
  table["git.storeStash"] = git_row([](request change) {
    change.run({"stash", "store", "--message", change.asked->text("message"), change.name()});
  });

  table["git.fetch"] = git_row([](request change) { change.run({"fetch", "--all"}); });
  table["git.pull"] = git_row([](request change) {
    change.run({"fetch"});
    require_no_overwrite(change.git, "@{upstream}");
    change.run({"pull", "--no-edit"});
  });
  table["git.push"] = git_row([](request change) { push_to_remote(change); });
  table["git.addWorktree"] = git_row([](request change) { add_worktree(change); });
  table["git.removeWorktree"] = git_row([](request change) { remove_worktree(change); });
}

}  // namespace troupe::web
