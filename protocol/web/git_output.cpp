#include "protocol/web/git_output.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace troupe::web {
namespace {

/// What follows that many spaces.
std::string_view after_fields(std::string_view record, int count) {
  for (; count > 0; --count) record.remove_prefix(record.find(' ') + 1);
  return record;
}

std::uint64_t number_after(std::string_view text, char sign) {
  text.remove_prefix(text.find(sign) + 1);
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

std::vector<std::string_view> split_records(std::string_view text, char separator) {
  std::vector<std::string_view> records;
  while (!text.empty()) {
    records.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), records.back().size() + 1));
  }
  return records;
}

std::string_view change_named(char letter) {
  if (letter == '.') return {};
  if (letter == 'A') return "added";
  return letter == 'D' ? "deleted" : "modified";
}

git_status read_git_status(std::string_view output) {
  git_status status;
  for (const auto record : split_records(output)) {
    const auto from_field = [&](int count) { return std::string{after_fields(record, count)}; };
    if (record.starts_with("# branch.oid "))
      status.head = record.ends_with(" (initial)") ? "" : from_field(2);
    if (record.starts_with("# branch.head "))
      status.branch = record.ends_with(" (detached)") ? "" : from_field(2);
    if (record.starts_with("# branch.upstream ")) status.upstream = from_field(2);
    if (record.starts_with("# branch.ab ")) {
      status.ahead = number_after(record, '+');
      status.behind = number_after(record, '-');
    }
    if (record.starts_with("1 ") && record.size() > 3)
      status.files.push_back({from_field(8), change_named(record[2]), change_named(record[3])});
    if (record.starts_with("u ")) status.files.push_back({from_field(10), {}, "conflicted"});
    if (record.starts_with("? ")) status.files.push_back({from_field(1), {}, "untracked"});
  }
  return status;
}

git_patch::git_patch(std::string_view text) {
  const auto take_until_hunk = [&] {
    const auto next = text.find("\n@@ ");
    const auto part = text.substr(0, next == std::string_view::npos ? next : next + 1);
    text.remove_prefix(part.size());
    return part;
  };
  header = take_until_hunk();
  while (!text.empty()) hunks.push_back(take_until_hunk());
  can_be_split = !hunks.empty() &&
                 std::ranges::none_of(
                     std::array{"\nnew file", "\ndeleted file", " 120000\n", " 160000\n"},
                     [&](const char* sign) { return header.find(sign) != std::string_view::npos; });
}

std::string git_patch::with_only(std::string_view hunk, bool is_reversed) const {
  std::string patch;
  for (const auto line : split_records(header, '\n'))
    if (!line.starts_with("old mode ") && !line.starts_with("new mode "))
      patch.append(line) += '\n';
  const auto body = hunk.substr(hunk.find('\n'));
  const auto lines = split_records(body.substr(1), '\n');
  const auto start = number_after(hunk, is_reversed ? '+' : '-');
  const auto range = [&](char other_side) {
    const auto count = std::ranges::count_if(lines, [&](std::string_view line) {
      return !line.starts_with(other_side) && !line.starts_with('\\');
    });
    return std::to_string(count == 0 ? 0 : std::max<std::uint64_t>(start, 1)) + ',' +
           std::to_string(count);
  };
  return (patch + "@@ -" + range('+') + " +" + range('-') + " @@").append(body);
}

bool is_harmless_git_setting(std::string_view key) {
  // `core.hookspath` is here because hooks are checked apart, and remotes' addresses because the
  // protocols are limited.
  constexpr std::string_view harmless =
      " core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase"
      " core.precomposeunicode core.symlinks core.autocrlf core.eol core.hookspath"
      " extensions.objectformat extensions.refstorage user.name user.email init.defaultbranch"
      " pull.rebase pull.ff push.default push.autosetupremote gc.auto lfs.repositoryformatversion"
      " branch.*.remote branch.*.merge branch.*.rebase branch.*.description branch.*.pushremote"
      " branch.*.vscode-merge-base remote.*.url remote.*.pushurl remote.*.fetch remote.*.tagopt"
      " remote.*.prune remote.*.gh-resolved submodule.*.url submodule.*.active submodule.active ";
  std::string pattern{key};
  if (const auto first = key.find('.'), last = key.rfind('.'); first != last)
    pattern.replace(first + 1, last - first - 1, "*");
  return harmless.find(' ' + pattern + ' ') != std::string_view::npos;
}

bool has_conflict_markers(std::string_view text) {
  return std::ranges::any_of(split_records(text, '\n'), [](std::string_view line) {
    return line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ");
  });
}

}  // namespace troupe::web
