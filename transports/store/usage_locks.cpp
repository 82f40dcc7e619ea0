#include "transports/store/usage_locks.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include "transports/os/files.hpp"
#include "transports/store/database.hpp"

namespace troupe::transports {
namespace {

// Each use is a shared lock on one byte of this file, which stays empty. For a schema, the byte's
// offset is the version. For a store file, it lies far beyond those and depends on the inode.
std::string locks_path(const std::string& store_path) {
  return store_path + "-pin";
}

}  // namespace

unique_fd lock_schema_version(const std::string& store_path, std::size_t version) {
  const auto folder = std::filesystem::path{store_path}.parent_path();
  std::error_code ignored;
  std::filesystem::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  auto file = open_private_file(locks_path(store_path), O_RDWR);
  try_lock_byte(file.get(), lock_kind::shared, static_cast<off_t>(version));
  return file;
}

bool is_older_schema_locked(const std::string& store_path, std::size_t version) {
  const unique_fd file{open(locks_path(store_path).c_str(), O_RDONLY | O_CLOEXEC)};
  return file && is_locked_before(file.get(), static_cast<off_t>(version));
}

unique_fd lock_file_in_use(const std::string& store_path, const std::function<void()>& if_first) {
  constexpr std::size_t first_byte = std::size_t{1} << 30U;
  struct stat store {};
  stat(store_path.c_str(), &store);
  const auto byte = static_cast<off_t>(first_byte + store.st_ino % first_byte);
  auto file = open_private_file(locks_path(store_path), O_RDWR);
  if (try_lock_byte(file.get(), lock_kind::exclusive, byte)) if_first();
  // A wait inside the kernel would have no limit.
  const auto limit = std::chrono::steady_clock::now() + database::usual_busy_timeout;
  while (!try_lock_byte(file.get(), lock_kind::shared, byte) && errno == EAGAIN) {
    if (std::chrono::steady_clock::now() > limit)
      throw database_error("database is locked", database_error::cause::busy);
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return file;
}

}  // namespace troupe::transports
