#include "config/file/rewrite.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "config/defaults.hpp"
#include "config/file/descriptor.hpp"
#include "config/file/read.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

constexpr int max_links = 40;
constexpr std::chrono::seconds max_lock_wait{30};

/// Unlike `fs::weakly_canonical`, also follows links to and beyond what does not exist yet.
fs::path follow_links(fs::path reached, const fs::path& rest, int& links) {
  for (const auto& part : rest) {
    if (part.empty() || part == ".") continue;
    reached = part == ".." ? reached.parent_path() : reached / part;
    std::error_code not_a_link;
    const auto target = fs::read_symlink(reached, not_a_link);
    if (!not_a_link && ++links <= max_links)
      reached = follow_links(reached.parent_path(), target, links);
  }
  return reached;
}

result<fs::path> real_location(const std::string& path) {
  int links = 0;
  auto reached = follow_links({}, absolute_path(path), links);
  if (links > max_links) return file_error(path, "leads through too many symbolic links");
  return reached;
}

bool make_folders(const fs::path& folder) {
  if (::mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST) return true;
  return errno == ENOENT && folder.has_relative_path() && make_folders(folder.parent_path()) &&
         (::mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST);
}

result<void> lock(const descriptor& folder, const std::string& path) {
  const auto deadline = std::chrono::steady_clock::now() + max_lock_wait;
  // Any other failure means a file system without such locks, where editing must still work.
  while (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (std::chrono::steady_clock::now() > deadline)
      return file_error(path, "another program has kept its folder locked for " +
                                  protocol::describe(max_lock_wait));
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  return {};
}

bool write_all(const descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return ::fsync(file.get()) == 0;
}

bool copy_permissions(const fs::path& from, const descriptor& to) {
  struct stat old {};
  if (::stat(from.c_str(), &old) != 0) return errno == ENOENT;
  // Only root can give a file away; others can at best keep its group.
  const bool same_group = ::fchown(to.get(), old.st_uid, old.st_gid) == 0 ||
                          ::fchown(to.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
  return ::fchmod(to.get(), old.st_mode & (same_group ? 07777 : 0707)) == 0;
}

result<void> replace(const fs::path& target, std::string_view bytes, const std::string& path) {
  // Renaming would get around a file's being read-only.
  if (::access(target.c_str(), W_OK) != 0 && errno != ENOENT)
    return errno_error(path, "cannot be written");
  std::string temporary = target.parent_path() / ".troupe-edit-XXXXXX";
  const descriptor file{::mkostemp(temporary.data(), O_CLOEXEC)};
  if (!file) return errno_error(path, "cannot be written");
  if (copy_permissions(target, file) && write_all(file, bytes) &&
      ::rename(temporary.c_str(), target.c_str()) == 0)
    return {};
  auto failure = errno_error(path, "cannot be written");
  ::unlink(temporary.c_str());
  return failure;
}

}  // namespace

result<void> require_within_project(const std::string& path, const std::string& project_dir) {
  const auto target = real_location(path);
  if (!target) return target.error();
  const auto project = real_location(project_dir);
  if (!project) return project.error();
  if (std::ranges::mismatch(*project, *target).in1 == project->end()) return {};
  return file_error(path, "was not edited, because a symbolic link leads out of the project, to " +
                              protocol::escape_line(target->string()));
}

result<void> rewrite_file(const std::string& path, const file_change& change) {
  const auto location = real_location(path);
  if (!location) return location.error();
  const auto& target = *location;
  std::error_code ignored;
  if (!fs::exists(target.parent_path(), ignored)) {
    // A change that fails leaves no folder behind.
    if (const auto trial = change({}); !trial) return trial.error();
    if (!make_folders(target.parent_path())) return errno_error(path, "cannot be created");
  }
  // The file itself is about to be replaced, so a lock on it would exclude nobody.
  const descriptor folder{::open(target.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder) return errno_error(path, "its folder cannot be opened");
  if (auto locked = lock(folder, path); !locked) return locked;

  const auto before = read_file(target);
  if (!before) return before.error();
  const auto after = change(before->bytes);
  if (!after) return after.error();
  if (*after == before->bytes) return {};
  if (after->size() > max_file_bytes)
    return file_error(path,
                      "would grow past the limit of " + protocol::describe_bytes(max_file_bytes));
  auto replaced = replace(target, *after, path);
  ::fsync(folder.get());
  return replaced;
}

}  // namespace troupe::configuration
