#include "services/web/files/file_moves.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "services/web/files/confined_path.hpp"
#include "transports/os/files.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::web {
namespace {

/// On failure `errno` says why.
bool rename_unless_taken(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL) return false;
  // NFS, among others, does not know that flag.
  const bool is_taken = path_exists(to);
  errno = EEXIST;
  return !is_taken && std::rename(from.c_str(), to.c_str()) == 0;
}

void make_parent_folders(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(std::filesystem::path{path}.parent_path(), failure);
  errno = failure.value();
  if (errno == EEXIST) errno = ENOTDIR;
  if (failure) refuse_for_errno(path, "created");
}

/// `build` makes it under a temporary name, and gives an `errno` or 0.
void create_whole(const std::string& to, const std::function<int(const std::string&)>& build) {
  make_parent_folders(to);
  const auto temporary =
      to.substr(0, to.rfind('/')) + "/.troupe-new-" + transports::random_secret();
  int failure = path_exists(to) ? EEXIST : build(temporary);
  if (failure == 0 && rename_unless_taken(temporary, to)) return;
  if (failure == 0) failure = errno;
  std::error_code ignored;
  std::filesystem::remove_all(temporary, ignored);
  errno = failure;
  refuse_for_errno(to, "created");
}

void require_outside(const std::string& from, const std::string& to) {
  if (to.starts_with(from + '/')) refuse(errc::usage, "a folder cannot go into itself");
}

}  // namespace

bool path_exists(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

void create_file(const std::string& to, std::string_view content) {
  create_whole(to, [&](const std::string& temporary) {
    std::ofstream file{temporary, std::ios::binary};
    file << content;
    file.close();
    return file ? 0 : errno;
  });
}

void copy_path(const std::string& from, const std::string& to) {
  require_outside(from, to);
  create_whole(to, [&](const std::string& temporary) {
    using enum std::filesystem::copy_options;
    std::error_code failure;
    std::filesystem::copy(from, temporary, recursive | copy_symlinks, failure);
    return failure.value();
  });
}

void move_path(const std::string& from, const std::string& to) {
  require_outside(from, to);
  if (!path_exists(from)) refuse_for_errno(from, "moved");
  make_parent_folders(to);
  if (rename_unless_taken(from, to)) return;
  if (errno != EXDEV) refuse_for_errno(errno == EEXIST ? to : from, "moved");
  copy_path(from, to);
  transports::sync_file_system(
      transports::open_folder_at(AT_FDCWD, to.substr(0, to.rfind('/'))).get());
  std::filesystem::remove_all(from);
}

}  // namespace troupe::web
