#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <troupe/result.hpp>

#include "protocol/http/address.hpp"
#include "transports/io/reactor.hpp"

namespace troupe::transports {

using address_list = std::vector<protocol::ip_address>;

/// Calls `getaddrinfo`, which blocks and cannot be interrupted.
result<address_list> system_addresses(const std::string& host);

/// Looks up host names on background threads. Concurrent requests for one name share a look-up. A
/// thread ends when it has nothing to do, and is never joined. Use it only on the reactor's thread.
class dns_resolver {
 public:
  using source = std::function<result<address_list>(const std::string& host)>;
  using handler = std::function<void(const result<address_list>&)>;

  dns_resolver(reactor& io, source ask);
  ~dns_resolver();
  dns_resolver(const dns_resolver&) = delete;
  dns_resolver& operator=(const dns_resolver&) = delete;

  /// Calls `done` later, unless this object is destroyed first.
  void find(const std::string& host, handler done);

 private:
  struct shared_state;

  void deliver(const std::string& host, const result<address_list>& found);

  reactor& io_;
  std::shared_ptr<shared_state> shared_;
  std::map<std::string, std::vector<handler>> waiting_;
};

}  // namespace troupe::transports
