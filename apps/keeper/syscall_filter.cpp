#include "apps/keeper/syscall_filter.hpp"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace troupe::keeper {
namespace {

// All are little-endian and have no `socketcall`, which the filter relies on.
#if defined(__x86_64__) && !defined(__ILP32__)
constexpr std::uint32_t own_architecture = AUDIT_ARCH_X86_64;
#elif defined(__AARCH64EL__)
constexpr std::uint32_t own_architecture = AUDIT_ARCH_AARCH64;
#else
#define TROUPE_UNKNOWN_ARCHITECTURE
#endif

#ifndef TROUPE_UNKNOWN_ARCHITECTURE

// Newer than Debian 12's headers, and equal on every architecture.
constexpr int fchmodat2_call = 452;
constexpr int setxattrat_call = 463;
constexpr int removexattrat_call = 466;
constexpr int file_setattr_call = 469;
/// From here on, x86-64 has the calls of its x32 ABI.
constexpr std::uint32_t first_foreign_call = 0x40000000;
constexpr std::uint32_t socket_type_mask = 0xf;

using numbers = std::initializer_list<std::uint32_t>;

/// A seccomp program, in which the first rule that matches decides.
class filter_program {
 public:
  filter_program() {
    add(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch));
    add(BPF_JMP | BPF_JEQ | BPF_K, own_architecture, 1, 0);
    add(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS);
    load_call();
    add(BPF_JMP | BPF_JGE | BPF_K, first_foreign_call, 0, 1);
    add(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS);
  }

  void refuse(numbers calls, int code) {
    for (const auto call : calls) {
      add(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
      add(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | code);
    }
  }

  /// Ends `call` with `verdict` if these bits of that argument have one of `values`.
  void decide(std::uint32_t call, std::size_t argument, numbers values, std::uint32_t verdict,
              std::uint32_t bits = ~0U) {
    for (const auto value : values) {
      add(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 5);
      add(BPF_LD | BPF_W | BPF_ABS,
          static_cast<std::uint32_t>(offsetof(seccomp_data, args) + argument * sizeof(__u64)));
      add(BPF_ALU | BPF_AND | BPF_K, bits);
      add(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1);
      add(BPF_RET | BPF_K, verdict);
      load_call();
    }
  }

  bool install() {
    add(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    const sock_fprog program{size_, code_};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
  }

 private:
  void load_call() { add(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)); }

  void add(std::uint16_t code, std::uint32_t value, std::uint8_t if_true = 0,
           std::uint8_t if_false = 0) {
    code_[size_++] = {code, if_true, if_false, value};
  }

  sock_filter code_[BPF_MAXINSNS] = {};
  unsigned short size_ = 0;
};

void limit_sockets(filter_program& program, const syscall_policy& allowed) {
  if (allowed.network)
    program.decide(SYS_socket, 0, {AF_INET, AF_INET6, AF_NETLINK}, SECCOMP_RET_ALLOW);
  if (allowed.unix_sockets) {
    program.decide(SYS_socket, 0, {AF_UNIX}, SECCOMP_RET_ALLOW);
  } else {
    // Unlike a pair of streams, a pair of datagram sockets can send to any address.
    program.decide(SYS_socketpair, 1, {SOCK_DGRAM, SOCK_RAW}, SECCOMP_RET_ERRNO | EACCES,
                   socket_type_mask);
  }
  program.decide(SYS_socketpair, 0, {AF_UNIX}, SECCOMP_RET_ALLOW);
  program.refuse({SYS_socket, SYS_socketpair}, EACCES);
}

void refuse_metadata_and_ipc(filter_program& program) {
#ifdef SYS_chmod
  program.refuse({SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat}, EPERM);
#endif
  program.refuse({SYS_fchmod, SYS_fchmodat, fchmodat2_call, SYS_fchown, SYS_fchownat, SYS_utimensat,
                  SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, setxattrat_call, SYS_removexattr,
                  SYS_lremovexattr, SYS_fremovexattr, removexattrat_call, file_setattr_call},
                 EPERM);
  program.decide(SYS_ioctl, 1, {FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR}, SECCOMP_RET_ERRNO | EPERM);
  program.refuse(
      {SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl,
       SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl, SYS_mq_open, SYS_mq_unlink},
      ENOSYS);
}

#endif

}  // namespace

bool filter_syscalls([[maybe_unused]] const syscall_policy& allowed) {
#ifdef TROUPE_UNKNOWN_ARCHITECTURE
  errno = ENOSYS;
  return false;
#else
  filter_program program;
  // An io_uring makes sockets out of this filter's sight, and the keyrings hold the user's secrets.
  program.refuse({SYS_io_uring_setup, SYS_keyctl, SYS_add_key, SYS_request_key}, ENOSYS);
  limit_sockets(program, allowed);
  if (!allowed.metadata_and_ipc) refuse_metadata_and_ipc(program);
  return program.install();
#endif
}

}  // namespace troupe::keeper
