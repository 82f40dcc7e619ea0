#pragma once

#include <functional>
#include <optional>
#include <string>

#include "transports/store/database.hpp"
#include "transports/store/wal_files.hpp"

namespace troupe::transports {

/// Whether the file exists, and it or its folder cannot be written.
bool is_write_protected(const std::string& store_path);

/// Creates the store's file and folder for the user alone, unless the file exists.
void create_store_file(const std::string& store_path);

/// A connection to the store's file, which never applies another file's write-ahead log. Every
/// member throws `database_error`.
class store_connection {
 public:
  /// `on_foreign_log` gets the path to which such a log was moved.
  store_connection(const std::string& path,
                   const std::function<void(const std::string&)>& on_foreign_log);
  /// The last connection to go leaves everything in the main file.
  ~store_connection();

  /// The database as it is, whatever its schema.
  database& file() { return *database_; }
  /// Migrates the database only if it is too old to be read otherwise.
  database& for_reading();
  database& for_writing();

 private:
  const std::string path_;
  unique_fd in_use_;
  file_identity main_file_{path_};
  wal_files log_files_{path_};
  std::optional<database> database_;
  bool is_set_up_ = false;
};

}  // namespace troupe::transports
