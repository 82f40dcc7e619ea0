#include "transports/chat/checkpoints/scanner.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <filesystem>
#include <span>

#include <troupe/result.hpp>

#include "transports/chat/checkpoints/file_index.hpp"
#include "transports/chat/checkpoints/ignore_files.hpp"
#include "transports/os/files.hpp"

namespace troupe::transports {
namespace {

using protocol::file_state;
using protocol::skip_reason;

constexpr std::size_t most_paths = 500'000;
constexpr int most_folder_depth = 128;
constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

file_stamp stamp_of(const struct stat& found) {
  const auto in_nanoseconds = [](const timespec& time) {
    // Unsigned, because a file can be dated beyond what fits.
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) *
                                         std::uint64_t{nanoseconds_per_second} +
                                     static_cast<std::uint64_t>(time.tv_nsec));
  };
  return {found.st_ino, static_cast<std::uint64_t>(found.st_size), in_nanoseconds(found.st_mtim),
          in_nanoseconds(found.st_ctim)};
}

void mark_skipped(index_node& node, skip_reason reason) {
  // Git touches its folder whenever it runs.
  const auto stamp = reason == skip_reason::repository ? file_stamp{} : node.stamp;
  node.state = {
      file_state::skipped | static_cast<std::uint32_t>(reason),
      object_store::blob_id(std::to_string(stamp.size) + ' ' + std::to_string(stamp.modified))};
  node.children.clear();
}

/// Finds a folder's entries in the index. They must be asked for in order.
class indexed_children_cursor {
 public:
  explicit indexed_children_cursor(const index_node& folder) : rest_(folder.children) {}

  /// An empty node if there is none.
  const index_node& find(const std::string& name) {
    static const index_node unknown;
    while (!rest_.empty() && rest_.front().name < name) rest_ = rest_.subspan(1);
    return !rest_.empty() && rest_.front().name == name ? rest_.front() : unknown;
  }

 private:
  std::span<const index_node> rest_;
};

/// Takes a snapshot in two passes. The first only lists, so that the limits apply before anything
/// is stored. The second reads the files that the index does not know.
class project_scanner {
 public:
  project_scanner(object_store& objects, const scan_options& options)
      : objects_(objects), options_(options) {}

  protocol::object_id run() {
    const auto folder = open_folder_at(AT_FDCWD, options_.project);
    struct stat found {};
    if (!folder || fstat(folder.get(), &found) != 0) throw_errno("cannot read " + options_.project);
    device_ = found.st_dev;
    trusts_folder_stamps_ = has_exact_folder_times(folder.get());
    index_node root{.state = {file_state::folder}};
    auto path = options_.project + (options_.project.ends_with('/') ? "" : "/");
    project_length_ = path.size();
    rules_ = outer_ignore_rules(path, options_.is_home);
    const auto known = load_index(options_.index_path);
    root.stamp = stamp_of(found);
    if (!list(folder.get(), root, known, path, 0, true))
      throw_errno("cannot read " + options_.project);
    limit_file_size();
    capture_folder(folder.get(), root, known);
    if (is_index_stale_ || root.state != known.state) save_index(options_.index_path, root);
    return root.state.id;
  }

 private:
  void check_progress() {
    constexpr std::size_t steps_between_checks = 512;
    if (++steps_ % steps_between_checks == 0 && options_.stop.stop_requested())
      throw bad_result{{errc::cancelled, "cancelled"}};
  }

  /// A folder's stamp changes with its entries, so the index usually has their names.
  bool read_names(int folder, index_node& node, const index_node& known) {
    const bool is_unchanged = known.state.is(file_state::folder) && known.stamp == node.stamp;
    if (may_change_unnoticed(node.stamp)) node.stamp = {};
    if (is_unchanged && trusts_folder_stamps_) {
      node.children.reserve(known.children.size());
      for (const auto& child : known.children) node.children.push_back({child.name});
      return true;
    }
    is_index_stale_ = is_index_stale_ || !is_unchanged;
    auto entries = list_folder(folder);
    if (!entries) return false;
    node.children.reserve(entries->size());
    for (auto& entry : *entries) node.children.push_back({std::move(entry.name)});
    return true;
  }

  /// `path` is the folder's absolute path with a final slash. Returns whether it could be read.
  bool list(int folder, index_node& node, const index_node& known, std::string& path, int depth,
            bool obeys_rules) {
    if (depth > most_folder_depth || !read_names(folder, node, known)) return false;
    if ((paths_ += node.children.size()) > most_paths)
      throw bad_result{{errc::limit, "the project has more than " + std::to_string(most_paths) +
                                         " files that are not ignored"}};
    const auto outer_rules = rules_.size();
    const auto length = path.size();
    if (std::ranges::binary_search(node.children, ".gitignore", std::less{}, &index_node::name))
      add_ignore_file(rules_, folder, ".gitignore", length);
    for (indexed_children_cursor earlier{known}; auto& child : node.children) {
      path.resize(length);
      path += child.name;
      if (!is_left_out(child.name, path))
        examine(folder, child, earlier.find(child.name), path, depth, obeys_rules);
    }
    rules_.truncate(outer_rules);
    return true;
  }

  bool is_left_out(std::string_view name, const std::string& path) const {
    if (name == restore_draft_name) {
      if (std::error_code ignored; options_.removes_drafts)
        std::filesystem::remove_all(path, ignored);
      return true;
    }
    return std::ranges::any_of(options_.own_prefixes,
                               [&](const std::string& own) { return path.starts_with(own); });
  }

  void examine(int folder, index_node& node, const index_node& known, std::string& path, int depth,
               bool obeys_rules) {
    check_progress();
    struct stat found {};
    if (fstatat(folder, node.name.c_str(), &found, AT_SYMLINK_NOFOLLOW) != 0) {
      if (errno != ENOENT) mark_skipped(node, skip_reason::unreadable);
      return;
    }
    node.stamp = stamp_of(found);
    node.state.mode = S_ISLNK(found.st_mode) ? file_state::link : found.st_mode;
    const bool is_folder = S_ISDIR(found.st_mode);
    if (depth == 0 && node.name == ".git") return mark_skipped(node, skip_reason::repository);
    obeys_rules = obeys_rules && node.name != ".git";
    if (obeys_rules && rules_.ignores(path, is_folder) &&
        !(options_.overrides_rules && options_.overrides_rules(path.substr(project_length_))))
      return mark_skipped(node, skip_reason::ignored);
    if (S_ISREG(found.st_mode)) return sizes_.push_back(node.stamp.size);
    if (S_ISLNK(found.st_mode)) return;
    if (!is_folder) return mark_skipped(node, skip_reason::special);
    if (found.st_dev != device_) return mark_skipped(node, skip_reason::mounted);
    const auto inner = open_folder_at(folder, node.name);
    if (!inner || !list(inner.get(), node, known, path += '/', depth + 1, obeys_rules))
      mark_skipped(node, skip_reason::unreadable);
  }

  /// One snapshot may take half of the store, so a larger project loses its largest files.
  void limit_file_size() {
    std::uint64_t total = 0;
    std::erase_if(sizes_, [&](std::uint64_t size) { return size > most_file_bytes_; });
    for (const auto size : sizes_) total += size;
    if (total <= options_.limits.max_bytes / 2) return;
    std::ranges::sort(sizes_);
    for (; total > options_.limits.max_bytes / 2; sizes_.pop_back()) {
      total -= sizes_.back();
      most_file_bytes_ = sizes_.back() - 1;
    }
  }

  void capture_folder(int folder, index_node& node, const index_node& known) {
    bool is_same = known.state.is(file_state::folder);
    for (indexed_children_cursor earlier{known}; auto& child : node.children) {
      const auto& before = earlier.find(child.name);
      capture(folder, child, before);
      is_same = is_same && child.state == before.state;
    }
    std::erase_if(node.children, [](const index_node& child) { return !child.state.exists(); });
    if (is_same && node.children.size() == known.children.size()) {
      node.state.id = known.state.id;
      return;
    }
    std::vector<protocol::tree_entry> entries;
    entries.reserve(node.children.size());
    for (const auto& child : node.children) entries.push_back({child.name, child.state});
    node.state.id = objects_.add_tree(protocol::write_tree(std::move(entries)));
  }

  void capture(int folder, index_node& node, const index_node& known) {
    if (!node.state.exists() || node.state.is(file_state::skipped)) return;
    if (node.state.is(file_state::folder)) {
      const auto inner = open_folder_at(folder, node.name);
      return inner ? capture_folder(inner.get(), node, known)
                   : mark_skipped(node, skip_reason::unreadable);
    }
    const bool is_link = node.state.is(file_state::link);
    if (!is_link && node.stamp.size > most_file_bytes_)
      return mark_skipped(node, skip_reason::too_large);
    if (node.stamp == known.stamp && node.state.mode == known.state.mode) {
      node.state = known.state;
      return;
    }
    check_progress();
    is_index_stale_ = true;
    const auto content = is_link ? link_target_at(folder, node.name)
                                 : read_file_at(folder, node.name, most_file_bytes_);
    if (!content || (is_link && content->empty()))
      return mark_skipped(node, errno == EFBIG ? skip_reason::too_large : skip_reason::unreadable);
    node.state.id = objects_.add_blob(*content);
    if (may_change_unnoticed(node.stamp)) node.stamp = {};
  }

  /// A file that is written again within one tick of its file system's clock keeps its stamp.
  bool may_change_unnoticed(const file_stamp& stamp) const {
    const bool has_whole_seconds = stamp.changed % nanoseconds_per_second == 0;
    const auto tick = has_whole_seconds ? 2 * nanoseconds_per_second : nanoseconds_per_second / 4;
    return stamp.changed > began_.count() - tick;
  }

  object_store& objects_;
  const scan_options& options_;
  const std::chrono::nanoseconds began_ = std::chrono::system_clock::now().time_since_epoch();
  dev_t device_ = 0;
  bool trusts_folder_stamps_ = false;
  std::size_t project_length_ = 0;
  protocol::ignore_rules rules_;
  std::size_t paths_ = 0;
  std::size_t steps_ = 0;
  std::vector<std::uint64_t> sizes_;
  std::uint64_t most_file_bytes_ = options_.limits.max_file_bytes;
  bool is_index_stale_ = false;
};

}  // namespace

protocol::object_id take_snapshot(object_store& objects, const scan_options& options) {
  return project_scanner{objects, options}.run();
}

std::string link_target_at(int folder, const std::string& name) {
  std::string target(PATH_MAX, '\0');
  const auto size = readlinkat(folder, name.c_str(), target.data(), target.size());
  target.resize(size < 0 ? 0 : static_cast<std::size_t>(size));
  return target;
}

}  // namespace troupe::transports
