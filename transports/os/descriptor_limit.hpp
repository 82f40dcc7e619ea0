#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <string>

namespace troupe::transports {

/// Raises the soft limit on descriptors, which is usually 1,024 while a server takes five. Only a
/// program may call this, never the library, whose host may use `select`.
void raise_descriptor_limit();

/// The soft limit before it was raised, which children must get. Unset if it never was.
std::optional<rlim_t> original_descriptor_limit();

/// Lowers the limit of a child that was started without a keeper. 0 means this process.
void give_original_limit_to(pid_t process);

/// Puts the original limit back while it lives. Other threads may run out of descriptors meanwhile.
class original_fd_limit_guard {
 public:
  original_fd_limit_guard();
  ~original_fd_limit_guard();
  original_fd_limit_guard(const original_fd_limit_guard&) = delete;
  original_fd_limit_guard& operator=(const original_fd_limit_guard&) = delete;
};

/// What to tell the operator when `accept` has failed with that `errno`.
std::string why_clients_wait(int code);

/// Grows the kernel's table of descriptors to what this number of servers needs. Once a process has
/// threads, each doubling of the table stops the caller for many milliseconds.
void reserve_descriptors_for(std::size_t servers);

}  // namespace troupe::transports
