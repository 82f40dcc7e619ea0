#pragma once

#include <cstdint>
#include <set>
#include <stdexcept>
#include <string>

#include "protocol/chat/checkpoints/snapshot.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// An object is missing, or does not have the content that its name says.
struct damaged_object : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The loose objects of a Git directory. Several processes may add to it at once. Every member
/// blocks, and throws on failure.
class object_store {
 public:
  using object_id = protocol::object_id;

  /// Creates the Git directory if need be, for this user alone.
  explicit object_store(const std::string& git_dir);

  static object_id blob_id(std::string_view content);

  object_id add_blob(std::string_view content);
  object_id add_tree(std::string_view content);

  /// Checks the content against its id. A damaged object is deleted, so that it can be added again.
  std::string read(const object_id& id) const;

  /// The space that an object takes on the disk; 0 if it is missing.
  std::uint64_t size_of(const object_id& id) const;
  /// The space that this instance has added since the last call.
  std::uint64_t take_added_bytes() { return std::exchange(added_bytes_, 0); }

  /// Deletes all other objects. Nobody may add any meanwhile.
  void keep_only(const std::set<object_id>& kept) const;

  /// Waits until the objects are on the disk.
  void sync() const;

 private:
  object_id add(const std::string& header, std::string_view content, int compression);

  const std::string path_;
  unique_fd folder_;
  std::uint64_t added_bytes_ = 0;
};

}  // namespace troupe::transports
