#include "apps/keeper/landlock.hpp"

#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace troupe::keeper {
namespace {

// The kernel that the keeper runs on may be newer than the headers that it was built with.
constexpr std::uint64_t refer_right = 1U << 13;
constexpr std::uint64_t truncate_right = 1U << 14;
constexpr std::uint64_t device_ioctl_right = 1U << 15;
constexpr std::uint64_t unix_socket_right = 1U << 16;
constexpr std::uint64_t abstract_socket_and_signal_scopes = 3;

constexpr int abi_with_refer = 2;
constexpr int abi_with_device_ioctl = 5;
constexpr int abi_with_scopes = 6;

/// The kernel refuses the others for what is not a folder.
constexpr std::uint64_t file_rights = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_WRITE_FILE |
                                      LANDLOCK_ACCESS_FS_READ_FILE | truncate_right |
                                      device_ioctl_right | unix_socket_right;

std::uint64_t rights_of(int abi) {
  return (refer_right - 1) | (abi >= abi_with_refer ? refer_right : 0) |
         (abi >= abi_with_truncate ? truncate_right : 0) |
         (abi >= abi_with_device_ioctl ? device_ioctl_right : 0) |
         (abi >= abi_with_unix_sockets ? unix_socket_right : 0);
}

int create_ruleset(int abi) {
  const struct {
    std::uint64_t files, network, scopes;
  } handled{rights_of(abi), 0, abi >= abi_with_scopes ? abstract_socket_and_signal_scopes : 0};
  return static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
}

}  // namespace

int landlock_abi() {
  return static_cast<int>(
      syscall(SYS_landlock_create_ruleset, nullptr, 0UL, LANDLOCK_CREATE_RULESET_VERSION));
}

landlock_ruleset::landlock_ruleset(int abi)
    : handled_(rights_of(abi)), ruleset_(create_ruleset(abi)) {}

bool landlock_ruleset::allow_reading(int place) const {
  return allow(place, LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                          LANDLOCK_ACCESS_FS_READ_DIR);
}

bool landlock_ruleset::allow_writing(int place, bool with_sockets) const {
  return allow(place, ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
                        (with_sockets ? 0 : unix_socket_right)));
}

bool landlock_ruleset::allow(int place, std::uint64_t rights) const {
  struct stat found {};
  if (place < 0 || fstat(place, &found) != 0) return false;
  const landlock_path_beneath_attr rule{
      rights & handled_ & (S_ISDIR(found.st_mode) ? handled_ : file_rights), place};
  return syscall(SYS_landlock_add_rule, ruleset_, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0 &&
         close(place) == 0;
}

bool landlock_ruleset::enforce() const {
  return syscall(SYS_landlock_restrict_self, ruleset_, 0) == 0;
}

}  // namespace troupe::keeper
