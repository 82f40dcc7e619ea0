#pragma once

#include <functional>
#include <memory>

#include "services/chat/engines/engine_table.hpp"
#include "transports/connection.hpp"
#include "transports/io/reactor.hpp"
#include "transports/memory_budget.hpp"

namespace troupe::services {

/// Owns one session of a built-in engine, whose driver lives on the reactor's thread. Construct and
/// destroy it on a thread that may block.
class built_in_engine_session {
 public:
  using call = std::function<void(engine_session&)>;

  /// Starts the engine's program under the keeper. Throws if the account cannot be prepared.
  built_in_engine_session(const engine_definition& engine, transports::reactor& io,
                          const std::shared_ptr<transports::memory_budget>& budget,
                          engine_setup setup, std::shared_ptr<engine_output> output);
  /// Waits for the process, which writes to its copy of the conversation until it ends.
  ~built_in_engine_session();

  /// Returns a function that any thread can use to call the driver without blocking. A call is
  /// dropped once the driver has failed or this object is gone.
  std::function<void(call)> executor() const;

 private:
  transports::reactor& io_;
  const std::shared_ptr<transports::connector> process_;
  /// Only the reactor's thread reads or sets the inner pointer.
  const std::shared_ptr<std::shared_ptr<engine_driver>> driver_ =
      std::make_shared<std::shared_ptr<engine_driver>>();
};

}  // namespace troupe::services
