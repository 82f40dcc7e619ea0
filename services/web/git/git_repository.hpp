#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/web/git_output.hpp"
#include "services/web/files/confined_path.hpp"
#include "services/web/git/run_program.hpp"

namespace troupe::web {

/// Runs the `git` command in the repository of a request's project. It blocks, and throws
/// `bad_result`.
///
/// A folder that is not trusted may have come with its `.git`, which must run nothing. So there Git
/// runs only if the repository's own settings are all harmless, and without hooks, submodules and
/// local remotes. A change that would need one of those fails with `untrusted`.
class git_repository {
 public:
  using words = std::vector<std::string>;

  enum class use : std::uint8_t { read, change };

  git_repository(web_context& web, request_ptr asked, use purpose);

  /// If not, only `git init` makes sense.
  bool exists() const { return !git_dir_.empty(); }
  const std::string& top() const { return top_; }
  const std::string& git_dir() const { return git_dir_; }

  /// Gives the output. A failure has Git's own words.
  std::string run(const words& arguments, std::string input = {}) const;
  program_outcome try_to_run(const words& arguments, std::string input = {}) const;
  /// Runs a command that takes `--pathspec-from-file`, on exactly those paths.
  void run_on(words arguments, const std::vector<confined_path>& paths) const;

  /// Fails with `untrusted` unless the folder is trusted.
  void require_trust(const std::string& because) const;

  git_status status() const;
  /// `merge`, `rebase`, `cherry-pick` or `revert`, if one waits for the user; otherwise empty.
  std::string unfinished_operation() const;
  /// The paths of the worktrees besides the main one.
  std::vector<std::string> linked_worktrees() const;
  /// Checks a path that Git has given the page, which is relative to `top`.
  confined_path path_named(const std::string& text) const;
  /// The patch of the request's `path`: in its `commit`, or else the staged or the unstaged one.
  std::string patch_asked() const;
  /// The request's name of a branch, tag, remote or commit, which cannot be taken for an option.
  std::string name_asked(std::string_view key) const;

 private:
  void check_untrusted_settings() const;
  void check_untrusted_change() const;

  web_context& web_;
  const request_ptr asked_;
  const use purpose_;
  const bool is_trusted_;
  protocol::launch git_;
  std::string top_;
  std::string git_dir_;
};

}  // namespace troupe::web
