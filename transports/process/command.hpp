#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include <troupe/result.hpp>

#include "protocol/launch.hpp"
#include "transports/io/reactor.hpp"

namespace troupe::transports {

/// The callbacks of `run_command`. Both are called on the reactor's thread.
struct command_handlers {
  /// Gets what the program printed, or a message that completes "the command ...". Called at most
  /// once.
  std::function<void(result<std::string>)> on_done;
  /// Called exactly once, when the command's processes have gone. Only daemons may remain, and only
  /// if it ended by itself.
  std::function<void()> on_gone;
};

/// Runs a program under the keeper, with no input and its stderr discarded, since that may hold
/// secrets. Dropping the handle stops it. Thread-safe.
std::shared_ptr<void> run_command(reactor& io, std::string keeper, protocol::launch program,
                                  std::size_t max_bytes, command_handlers handlers);

}  // namespace troupe::transports
