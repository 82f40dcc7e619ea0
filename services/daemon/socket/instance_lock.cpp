#include "services/daemon/socket/instance_lock.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "services/daemon/socket/control_protocol.hpp"

namespace troupe::daemon {

daemon_folder daemon_folder_of(const string_map& environment, uid_t user) {
  const auto home = environment.find("TROUPE_HOME");
  if (home != environment.end() && !home->second.empty()) return {home->second};
  // Not /run/user, which some sessions lack and a logout removes.
  return {"/tmp/troupe-" + std::to_string(user), true};
}

result<instance_lock> instance_lock::open(const daemon_folder& folder) {
  instance_lock locks;
  locks.path_ = folder.path;
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path{folder.path}.parent_path(), ignored);
  if (mkdir(folder.path.c_str(), S_IRWXU) != 0 && errno != EEXIST) return locks.failure("create");
  locks.folder_ =
      unique_fd{::open(folder.path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC |
                                                (folder.is_in_shared_dir ? O_NOFOLLOW : 0))};
  struct stat found {};
  if (!locks.folder_ || fstat(locks.folder_.get(), &found) != 0) return locks.failure("open");
  if (folder.is_in_shared_dir &&
      (found.st_uid != geteuid() || (found.st_mode & (S_IRWXG | S_IRWXO)) != 0))
    return error{errc::denied, folder.path +
                                   " must be yours and closed to others (mode 0700); remove it, "
                                   "or set TROUPE_HOME"};
  return locks;
}

result<unique_fd> instance_lock::lock_startup(const wait_condition& keep_waiting) const {
  return lock("daemon.turn", "another start of the daemon", keep_waiting);
}

bool instance_lock::is_starting(const daemon_folder& folder) {
  const auto path = folder.path + "/daemon.turn";
  const unique_fd file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)};
  struct stat found {};
  return file && fstat(file.get(), &found) == 0 && found.st_uid == geteuid() &&
         flock(file.get(), LOCK_SH | LOCK_NB) != 0;
}

result<unique_fd> instance_lock::acquire(const wait_condition& keep_waiting) const {
  auto held = lock("daemon.lock", "the old daemon", keep_waiting);
  // The file still has the last daemon's process id, which must not be taken for the new one's.
  if (held && ftruncate(held->get(), 0) != 0) return failure("empty the lock file in");
  return held;
}

result<unique_fd> instance_lock::lock(const char* name, const char* holder,
                                      const wait_condition& keep_waiting) const {
  constexpr int pause_ms = 5;
  unique_fd file{
      openat(folder_.get(), name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!file) return failure("create a lock in");
  // A blocking wait could be neither limited nor interrupted.
  while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return failure("lock a file in");
    if (!keep_waiting())
      return error{errc::timeout,
                   std::string{holder} + " has not ended; it holds " + path_ + '/' + name};
    poll(nullptr, 0, pause_ms);
  }
  return file;
}

result<unique_fd> instance_lock::listen(const char* name) const {
  unique_fd listener{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  unlinkat(folder_.get(), name, 0);
  const auto address = control::address_in(folder_.get(), name);
  // Nobody can connect before `listen`, so it is safe to set the mode after `bind`.
  if (!listener ||
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      fchmodat(folder_.get(), name, S_IRUSR | S_IWUSR, 0) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0)
    return failure("create the daemon's socket in");
  return listener;
}

error instance_lock::failure(const std::string& action) const {
  const auto cause = std::generic_category().message(errno);
  return {errc::unreachable, "cannot " + action + ' ' + path_ + ": " + cause};
}

}  // namespace troupe::daemon
