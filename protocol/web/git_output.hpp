#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::web {

// Reads what the `git` command prints.

/// The parts of `text` between separators, without an empty last one.
std::vector<std::string_view> split_records(std::string_view text, char separator = '\0');

struct git_status {
  /// Each side is empty, or a word such as `modified`, `untracked` or `conflicted`.
  struct file {
    std::string path;
    std::string_view staged;
    std::string_view unstaged;
  };

  /// Empty before the first commit.
  std::string head;
  /// Empty if `HEAD` is detached.
  std::string branch;
  std::string upstream;
  std::uint64_t ahead = 0;
  std::uint64_t behind = 0;
  std::vector<file> files;
};

/// Reads `git status --porcelain=v2 --branch -z --no-renames`.
git_status read_git_status(std::string_view output);

/// The word for one of Git's status letters.
std::string_view change_named(char letter);

/// One file's patch.
struct git_patch {
  explicit git_patch(std::string_view text);

  /// A patch of that hunk alone, for the text from before the whole patch or, in reverse, from
  /// after. Git looks for a hunk at its line in the result, which is wrong without the hunks above
  /// it.
  std::string with_only(std::string_view hunk, bool is_reversed) const;

  std::string_view header;
  std::vector<std::string_view> hunks;
  /// False if the file is added, deleted, a link or a submodule.
  bool can_be_split = false;
};

/// Whether a repository's own setting of that name can neither run a program nor lead Git to other
/// files. `key` is as `git config --list` gives it.
bool is_harmless_git_setting(std::string_view key);

bool has_conflict_markers(std::string_view text);

}  // namespace troupe::web
