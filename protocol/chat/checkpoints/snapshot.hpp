#pragma once

// A snapshot of a project is a Git tree, which Git itself can read. It departs from Git's own trees
// in four ways, so that files come back exactly:
//
// - A mode keeps all of its permission bits.
// - An empty folder is an empty tree.
// - A nested repository is a folder like any other, and has its `.git`.
// - A path that was not captured is a gitlink. Its permission bits give the reason, and its id
//   changes when the file does. So a snapshot never says that such a path was absent.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::protocol {

using object_id = std::array<unsigned char, 20>;

std::string to_hex(const object_id& id);
/// All zeros for anything but 40 hexadecimal digits.
object_id object_id_from(std::string_view hex);

enum class skip_reason : std::uint8_t {
  ignored = 1,
  too_large,
  unreadable,
  special,
  mounted,
  repository
};

/// What a snapshot has at one path.
struct file_state {
  static constexpr std::uint32_t kind_bits = 0170000;
  static constexpr std::uint32_t folder = 0040000;
  static constexpr std::uint32_t file = 0100000;
  static constexpr std::uint32_t link = 0120000;
  static constexpr std::uint32_t skipped = 0160000;

  /// 0 if there is nothing.
  std::uint32_t mode = 0;
  object_id id{};

  bool exists() const { return mode != 0; }
  bool is(std::uint32_t kind) const { return (mode & kind_bits) == kind; }
  std::uint32_t permissions() const { return mode & ~kind_bits; }
  /// Why it was skipped, as in "it is ignored".
  std::string_view reason() const;

  friend bool operator==(const file_state&, const file_state&) = default;
  friend bool operator<(const file_state& a, const file_state& b) {
    return a.mode != b.mode ? a.mode < b.mode : a.id < b.id;
  }
};

struct tree_entry {
  std::string name;
  file_state state;
};

/// The content of a tree object.
std::string write_tree(std::vector<tree_entry> entries);

/// Whether the path is that of a repository's own folder. That is compared and restored only as a
/// whole, because a part of one state and a part of another make a broken repository.
bool is_repository(std::string_view path, const file_state& state);

/// Everything before the last `/`; empty for a name in the project's own folder.
std::string_view parent_of(std::string_view path);
std::string joined_path(std::string_view folder, std::string_view name);

struct path_change {
  std::string path;
  file_state before;
  file_state after;
};

/// Answers questions about snapshots, each of which is named by the id of its root tree. In the
/// answers, only a repository's folder has an id: other folders differ only by their modes.
class snapshot_reader {
 public:
  using visitor = std::function<void(const std::string& path, const file_state& state)>;

  /// `load` gives a tree object's content, or throws.
  explicit snapshot_reader(std::function<std::string(const object_id&)> load)
      : load_(std::move(load)) {}

  /// A path below a skipped folder has that folder's state.
  file_state state_at(const object_id& root, std::string_view path);
  std::vector<std::string> names_in(const object_id& root, std::string_view folder);

  /// Parents come before their children.
  std::vector<path_change> changes(const object_id& before, const object_id& after);

  /// Visits everything below a tree, parents first and with the ids of all folders.
  void walk(const object_id& tree, const visitor& visit, const std::string& prefix = {});

  /// A tree's entries, sorted bytewise by name.
  std::shared_ptr<const std::vector<tree_entry>> entries_of(const object_id& tree);

 private:
  file_state find(const object_id& root, std::string_view path);
  void compare(const std::string& path, const file_state& before, const file_state& after,
               std::vector<path_change>& out);

  std::function<std::string(const object_id&)> load_;
  std::map<object_id, std::shared_ptr<const std::vector<tree_entry>>> cached_;
  std::size_t cached_entries_ = 0;
};

}  // namespace troupe::protocol
