#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <string>

#include "protocol/http/fields.hpp"
#include "protocol/http/url.hpp"
#include "transports/io/byte_stream.hpp"
#include "transports/io/timer.hpp"

namespace troupe::transports {

/// Keeps idle connections for reuse. Each is closed before its server would close it, because a
/// request that races with the server's close may have to be reported as possibly run.
class connection_pool {
 public:
  explicit connection_pool(reactor& io) : sweep_(io) {}

  /// `headers` are those of the connection's last response.
  void put(const protocol::url& origin, std::unique_ptr<byte_stream> stream,
           const protocol::header_list& headers);
  /// Gives the most recently used connection to `origin`, or null.
  std::unique_ptr<byte_stream> take(const protocol::url& origin);
  void clear();

 private:
  using clock = std::chrono::steady_clock;

  struct entry {
    protocol::url origin;
    std::unique_ptr<byte_stream> stream;
    clock::time_point expires;
  };

  void sweep();

  std::list<entry> idle_;
  timer sweep_;
};

}  // namespace troupe::transports
