#pragma once

#include <cstdint>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

struct terminal_size {
  std::uint16_t columns = 80;
  std::uint16_t rows = 24;

  bool operator==(const terminal_size&) const = default;
};

/// Both ends of a new PTY that takes its input as UTF-8. The master does not block.
struct pseudo_terminal {
  /// Throws `std::system_error`.
  explicit pseudo_terminal(terminal_size size);

  unique_fd master;
  unique_fd slave;
};

/// The program in the foreground gets SIGWINCH if the size is a new one.
void resize_terminal(int master, terminal_size size);

}  // namespace troupe::transports
