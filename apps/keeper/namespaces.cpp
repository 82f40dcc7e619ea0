#include "apps/keeper/namespaces.hpp"

#include <fcntl.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace troupe::keeper {
namespace {

bool write_setting(const char* file, const char* text) {
  const int setting = open(file, O_WRONLY | O_CLOEXEC);
  return setting >= 0 && dprintf(setting, "%s", text) > 0 && close(setting) == 0;
}

bool map_to_itself(const char* file, unsigned id) {
  char line[32];
  std::snprintf(line, sizeof line, "%u %u 1", id, id);
  return write_setting(file, line);
}

/// Changes the mount at `path` from `base`, and all below it.
bool set_mounts(int base, const char* path, mount_attr change) {
  return syscall(SYS_mount_setattr, base, path, AT_EMPTY_PATH | AT_RECURSIVE, &change,
                 sizeof change) == 0;
}

/// A copy of the mounts at and below `path` as they are now, which is attached nowhere.
int copy_mounts(const char* path) {
  const int place = open_place(path);
  if (place < 0) return -1;
  const auto copy = syscall(SYS_open_tree, place, "",
                            OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
  close(place);
  return static_cast<int>(copy);
}

struct mount_option {
  const char* key;
  /// Null for a flag.
  const char* value;
};

/// A new file system, which is attached nowhere.
int make_mount(const char* type, std::initializer_list<mount_option> options = {}) {
  const auto maker = static_cast<int>(syscall(SYS_fsopen, type, FSOPEN_CLOEXEC));
  if (maker < 0) return -1;
  for (const auto& [key, value] : options)
    if (syscall(SYS_fsconfig, maker, value != nullptr ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
                key, value, 0) != 0)
      return -1;
  if (syscall(SYS_fsconfig, maker, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) return -1;
  const auto made = syscall(SYS_fsmount, maker, FSMOUNT_CLOEXEC, 0);
  close(maker);
  return static_cast<int>(made);
}

bool attach(int mounts, const char* path) {
  const int place = mounts < 0 ? -1 : open_place(path);
  return place >= 0 &&
         syscall(SYS_move_mount, mounts, "", place, "",
                 MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0 &&
         close(place) == 0 && close(mounts) == 0;
}

bool attach_read_only(int mounts, const char* path) {
  return mounts >= 0 &&
         set_mounts(mounts, "", {.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV}) &&
         attach(mounts, path);
}

/// A device on a mount that allows none is a file that cannot be opened.
bool hide(const char* path) {
  struct stat found {};
  return stat(path, &found) == 0 &&
         attach_read_only(S_ISDIR(found.st_mode) ? make_mount("tmpfs") : copy_mounts("/dev/null"),
                          path);
}

/// npm writes to its downloads even when it only installs from them, so it gets an overlay whose
/// changes go to the temporary folder. If that fails, npm says that it lacks the package.
void lend_npm_downloads(const sandbox_spec& sandbox) {
  char lower[PATH_MAX];
  char upper[PATH_MAX];
  char work[PATH_MAX];
  char target[PATH_MAX];
  std::snprintf(lower, sizeof lower, "/proc/self/fd/%d", open_place(sandbox.npm_downloads));
  std::snprintf(upper, sizeof upper, "%s/.npm-changes", sandbox.temporary);
  std::snprintf(work, sizeof work, "%s/.npm-work", sandbox.temporary);
  std::snprintf(target, sizeof target, "%s/_cacache", sandbox.cache);
  for (const char* folder : {upper, work, target}) mkdir(folder, S_IRWXU);
  attach(make_mount(
             "overlay",
             {{"userxattr", nullptr}, {"lowerdir", lower}, {"upperdir", upper}, {"workdir", work}}),
         target);
}

}  // namespace

int open_place(const char* path) {
  const open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_NO_SYMLINKS};
  return static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how));
}

bool has_namespaces() {
  const pid_t child = fork();
  if (child == 0) _exit(enter_namespaces() ? EXIT_SUCCESS : EXIT_FAILURE);
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool enter_namespaces() {
  const auto user = geteuid();
  const auto group = getegid();
  // Private, or what is mounted later on would appear here, and be writable.
  return unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWIPC) == 0 &&
         write_setting("/proc/self/setgroups", "deny") &&
         map_to_itself("/proc/self/uid_map", user) && map_to_itself("/proc/self/gid_map", group) &&
         set_mounts(AT_FDCWD, "/", {.propagation = MS_PRIVATE});
}

bool limit_mounts(const sandbox_spec& sandbox) {
  const char* temporary = sandbox.temporary;
  // The copies are made first, so that they stay writable.
  int writable[contract::max_written_paths];
  const auto count = sandbox.write.size();
  errno = E2BIG;
  if (count > contract::max_written_paths) return false;
  for (std::size_t at = 0; at < count; ++at) writable[at] = copy_mounts(sandbox.write[at]);
  const int own_folder = copy_mounts(temporary);
  const int shared_memory = copy_mounts(temporary);
  if (!set_mounts(AT_FDCWD, "/", {.attr_set = MOUNT_ATTR_RDONLY})) return false;
  for (std::size_t at = 0; at < count; ++at)
    if (!attach(writable[at], sandbox.write[at])) return false;
  if (!attach(own_folder, temporary)) return false;
  // It would cover a path of the sandbox that lies there.
  if (!sandbox.has_path_in("/dev/shm") && after("/dev/shm", temporary) == nullptr)
    attach(shared_memory, "/dev/shm");
  for (const char* path : sandbox.deny_write)
    if (!attach_read_only(copy_mounts(path), path)) return false;
  for (const char* path : sandbox.deny_read)
    if (!hide(path)) return false;
  if (*sandbox.npm_downloads != '\0') lend_npm_downloads(sandbox);
  return true;
}

}  // namespace troupe::keeper
