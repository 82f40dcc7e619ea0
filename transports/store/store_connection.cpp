#include "transports/store/store_connection.hpp"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>
#include <mutex>
#include <system_error>

#include "transports/store/schema.hpp"
#include "transports/store/usage_locks.hpp"
#include "transports/store/write_mark.hpp"

namespace troupe::transports {
namespace {

void make_private_folder(const std::filesystem::path& folder) {
  if (folder.empty() || std::filesystem::exists(folder)) return;
  make_private_folder(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw std::system_error(errno, std::generic_category());
}

/// SQLite keeps the log beside the file that a link leads to.
std::string without_links(const std::string& path) {
  std::error_code failure;
  const auto real = std::filesystem::canonical(path, failure);
  return failure ? path : real.string();
}

}  // namespace

bool is_write_protected(const std::string& store_path) {
  std::error_code failure;
  const auto file = std::filesystem::canonical(store_path, failure);
  const auto is_writable = [](const std::filesystem::path& path) {
    return faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0;
  };
  return !failure && (!is_writable(file) || !is_writable(file.parent_path()));
}

void create_store_file(const std::string& store_path) {
  // Closing a descriptor would drop the locks that SQLite holds on the file for this process.
  static std::mutex one_at_a_time;
  const std::lock_guard lock{one_at_a_time};
  // The log files are noted first, so that they cannot be those of a store that another process has
  // just made.
  wal_files orphans{store_path};
  orphans.note();
  if (std::filesystem::exists(store_path)) return;
  orphans.remove();
  make_private_folder(std::filesystem::path{store_path}.parent_path());
  if (!open_private_file(store_path, O_WRONLY))
    throw std::system_error(errno, std::generic_category());
}

store_connection::store_connection(const std::string& path,
                                   const std::function<void(const std::string&)>& on_foreign_log)
    : path_(without_links(path)) {
  const auto log = path_ + "-wal";
  if (is_write_protected(path_)) {
    const bool has_log = std::filesystem::exists(log) && !has_foreign_log(path_);
    database_.emplace(path_,
                      has_log ? database::mode::read_with_log : database::mode::read_without_log);
    return;
  }
  in_use_ = lock_file_in_use(path_, [&] {
    if (!has_foreign_log(path_)) return;
    // It may hold the last writes to a store that was moved elsewhere.
    std::filesystem::rename(log, log + "-foreign");
    std::filesystem::remove(path_ + "-shm");
    on_foreign_log(log + "-foreign");
  });
  main_file_.note();
  database_.emplace(path_);
}

store_connection::~store_connection() {
  if (!main_file_.has_moved()) return;
  // Leaves the old file whole, in case it was only renamed.
  database_->checkpoint();
  database_.reset();
  log_files_.remove();
}

database& store_connection::for_reading() {
  if (usable_version(file(), migrations().size()) < oldest_readable_version) return for_writing();
  log_files_.note();
  return file();
}

database& store_connection::for_writing() {
  auto& db = file();
  const auto newest = migrations().size();
  // A newer Troupe can migrate the file while this one has it open.
  if (const auto version = usable_version(db, newest); version < newest) {
    if (is_older_schema_locked(path_, newest))
      throw database_error("an older Troupe's daemon uses it; run `troupe daemon restart`");
    // Lets the file shrink. Only an empty file can take this setting without being rewritten.
    if (version == 0) db.run("PRAGMA auto_vacuum = INCREMENTAL");
    migrate(db, migrations());
    db.checkpoint();
  }
  if (is_set_up_) return db;
  // Marks of earlier states must not stay behind at the log's end.
  db.run("PRAGMA journal_size_limit = 0");
  db.run("PRAGMA secure_delete = ON");
  try {
    db.run("PRAGMA journal_mode = WAL");
    db.run("PRAGMA synchronous = NORMAL");
    // The first read after the switch creates the log.
    db.run("PRAGMA user_version");
  } catch (const database_error& failure) {
    // The switch does not wait for others, and the store works without it.
    if (failure.why != database_error::cause::busy) throw;
  }
  log_files_.note();
  is_set_up_ = true;
  return db;
}

}  // namespace troupe::transports
