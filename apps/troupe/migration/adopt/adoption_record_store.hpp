#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <troupe/result.hpp>

#include "config/hosts/adopted.hpp"

namespace troupe::cli::adoption {

/// An entry within its file.
struct entry_id {
  /// Empty, unless the file has records of projects and the entry is in one.
  std::string project;
  std::string name;

  bool operator==(const entry_id&) const = default;
  bool operator<(const entry_id& other) const {
    return std::tie(project, name) < std::tie(other.project, other.name);
  }
};

/// What `adopt` has done to one file.
struct file_record {
  std::string path;
  std::string host;
  /// SHA-256 of the file as it was left, and of the backup.
  std::string adopted_hash;
  std::string backup_hash;
  /// The entries that were wrapped, each with whether `adopt` had to add its `args`.
  std::map<entry_id, bool> entries;
};

/// Keeps a record and a backup for each adopted file, where only the user can read them.
class adoption_record_store {
 public:
  explicit adoption_record_store(const std::string& state_dir)
      : folder_(state_dir + configuration::adoption_folder) {}

  const std::string& folder() const { return folder_; }
  std::string backup_path(const std::string& path) const;

  /// Without entries if the file was never adopted.
  result<file_record> find(const std::string& path) const;
  /// Sorted by path. Each that cannot be read gives an error.
  std::vector<result<file_record>> all() const;

  /// The file as it would be without adoption, if it is still as `adopt` left it.
  std::optional<std::string> backup_for(const file_record& record, const std::string& bytes) const;

  result<void> save(file_record record, const std::string& adopted,
                    const std::string& backup) const;
  void forget(const std::string& path) const;

 private:
  std::string folder_of(const std::string& path) const;

  std::string folder_;
};

}  // namespace troupe::cli::adoption
