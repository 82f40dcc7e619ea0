#pragma once

#include <functional>
#include <memory>
#include <string>

#include <troupe/host_options.hpp>

#include "actors/runtime/io_services.hpp"
#include "services/server/handler_threads.hpp"
#include "transports/io/reactor.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe {
class local_server;
}

namespace troupe::services {

/// Owns what stands behind one host's `io_services`: the reactor, the thread pools, and the
/// connectors for processes, remote servers and in-process servers.
class io_provider {
 public:
  io_provider();
  ~io_provider();

  transports::reactor& reactor() { return io_; }

  /// Call it once. The caller adds the store.
  actors::io_services make_services(const config& configuration, const host_options& options);

  /// Makes a server available under `name`, and returns the entry that connects to it.
  server_config add_local_server(const std::string& name, const local_server& server);

  /// Waits for the pools' tasks. Call it before the actor system ends, as they may send messages.
  void finish_work();

 private:
  class routing_connector;

  static constexpr std::size_t blocking_threads = 8;
  static constexpr std::size_t oauth_threads = 32;

  transports::reactor io_;
  transports::thread_pool blocking_{blocking_threads};
  transports::thread_pool store_{1};
  transports::thread_pool oauth_{oauth_threads};
  transports::thread_pool handlers_{serving::max_handler_threads, serving::max_waiting_handlers};
  std::shared_ptr<routing_connector> connector_;
};

}  // namespace troupe::services
