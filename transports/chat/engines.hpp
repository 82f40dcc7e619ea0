#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include <troupe/chat_engine.hpp>

#include "transports/connection.hpp"
#include "transports/io/reactor.hpp"
#include "transports/memory_budget.hpp"

namespace troupe::transports {

/// The adapters `claude` and `opencode`, which run their programs under the keeper.
class built_in_engines {
 public:
  built_in_engines(reactor& io, std::shared_ptr<memory_budget> budget);

  std::map<std::string, std::shared_ptr<chat_engine>> adapters() const;

  /// Calls `done` once nothing is left of the sessions that have been destroyed.
  void when_drained(std::function<void()> done) const;

 private:
  reactor& io_;
  std::shared_ptr<connector> processes_;
};

}  // namespace troupe::transports
