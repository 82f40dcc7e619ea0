#include "config/file/rewrite.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>
#include <tuple>

#include "config/defaults.hpp"
#include "config/file/descriptor.hpp"
#include "config/file/read.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

constexpr int max_links = 40;
constexpr std::chrono::seconds max_lock_wait{30};
constexpr int max_rounds = 5;
constexpr std::string_view temporary_prefix = ".troupe-edit-";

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

/// Gives whether it holds the lock.
result<bool> lock(const descriptor& folder, const std::string& path) {
  const auto deadline = std::chrono::steady_clock::now() + max_lock_wait;
  while (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
    // A file system without such locks, where editing must still work.
    if (errno != EWOULDBLOCK) return false;
    if (std::chrono::steady_clock::now() > deadline)
      return file_error(path, "another program has kept its folder locked for " +
                                  protocol::describe(max_lock_wait));
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  return true;
}

/// Those of an edit that was killed, which may hold secrets. Requires the lock.
void remove_temporaries(const fs::path& folder) {
  std::error_code failure;
  for (fs::directory_iterator each{folder, failure}; !failure && each != fs::directory_iterator{};
       each.increment(failure))
    if (each->path().filename().string().starts_with(temporary_prefix))
      ::unlink(each->path().c_str());
}

/// Changes whenever the file is written or replaced.
using file_version = std::tuple<ino_t, off_t, time_t, long>;

file_version version_of(const fs::path& file) {
  struct stat status {};
  ::stat(file.c_str(), &status);
  return {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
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

/// False, with nothing changed, if the file is no longer that version.
result<bool> replace(const fs::path& target, const file_version& version, std::string_view bytes,
                     const std::string& path) {
  // Renaming would get around a file's being read-only.
  if (::access(target.c_str(), W_OK) != 0 && errno != ENOENT)
    return errno_error(path, "cannot be written");
  std::string temporary = target.parent_path() / (std::string{temporary_prefix} + "XXXXXX");
  const descriptor file{::mkostemp(temporary.data(), O_CLOEXEC)};
  if (!file) return errno_error(path, "cannot be written");
  const bool written = copy_permissions(target, file) && write_all(file, bytes);
  const bool overtaken = written && version_of(target) != version;
  if (written && !overtaken && ::rename(temporary.c_str(), target.c_str()) == 0) return true;
  auto failure = errno_error(path, "cannot be written");
  ::unlink(temporary.c_str());
  if (overtaken) return false;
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
  const auto locked = lock(folder, path);
  if (!locked) return locked.error();
  if (*locked) remove_temporaries(target.parent_path());

  // Other programs know nothing of the lock, and some write their files all the time.
  for (int round = 0; round < max_rounds; ++round) {
    const auto version = version_of(target);
    const auto before = read_file(target);
    if (!before) return before.error();
    const auto after = change(before->bytes);
    if (!after) return after.error();
    if (*after == before->bytes) return {};
    if (after->size() > max_file_bytes)
      return file_error(path,
                        "would grow past the limit of " + protocol::describe_bytes(max_file_bytes));
    const auto replaced = replace(target, version, *after, path);
    if (!replaced) return replaced.error();
    ::fsync(folder.get());
    if (*replaced) return {};
  }
  return file_error(path, "another program keeps changing it; close that one and try again");
}

}  // namespace troupe::configuration
