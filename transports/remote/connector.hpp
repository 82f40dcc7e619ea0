#pragma once

#include <functional>
#include <memory>

#include "transports/connection.hpp"
#include "transports/http/client/dns_resolver.hpp"
#include "transports/memory_budget.hpp"

namespace troupe::transports {

/// Opens connections to servers that have a URL.
class remote_connector : public connector {
 public:
  /// Drops pooled connections and opens streams again, as it does by itself after the machine has
  /// slept.
  virtual void on_wake() = 0;
};

/// `offload` runs tasks that read files. `io` must outlive every connection.
std::shared_ptr<remote_connector> make_remote_connector(
    reactor& io, std::function<void(std::function<void()>)> offload,
    std::shared_ptr<memory_budget> budget, dns_resolver::source names = system_addresses);

}  // namespace troupe::transports
