#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "transports/io/reactor.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

struct descriptor_watch;

/// A descriptor whose readiness the reactor reports. Once a wait has begun, use it only on the
/// reactor's thread.
class watched_fd {
 public:
  enum class event : std::uint8_t { readable, writable, broken };

  watched_fd() = default;
  ~watched_fd() { close(); }
  watched_fd(const watched_fd&) = delete;
  watched_fd& operator=(const watched_fd&) = delete;

  /// Does not change whether `fd` blocks. Throws `std::system_error` if the system will not
  /// watch it.
  void open(reactor& io, unique_fd fd);

  /// Calls `task` once, as soon as `awaited` holds, unless the descriptor is closed first. The call
  /// may be spurious, so the task must cope with `EAGAIN`: an event may have been meant
  /// for a descriptor closed in the same turn.
  void when(event awaited, std::function<void()> task);

  /// Like `when`, but without spurious calls, at the price of a system call.
  void when_certain(event awaited, std::function<void()> task);

  void close();

  explicit operator bool() const { return watch_ != nullptr; }

  /// -1 when closed.
  int get() const;

 private:
  std::shared_ptr<descriptor_watch> watch_;
};

}  // namespace troupe::transports
