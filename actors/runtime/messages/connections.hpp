#pragma once

// Between a server, its scheduler and its connection.

#include <optional>

#include "actors/runtime/interfaces.hpp"
#include "protocol/client/handshake.hpp"
#include "transports/connection.hpp"
#include "transports/store/store.hpp"

namespace troupe::actors {

struct set_scheduler {
  scheduler_actor scheduler;
};
struct cache_loaded {
  transports::server_record cached;
};
struct connection_wanted {
  protocol::connect_reason kind = protocol::connect_reason::connection;
  std::uint64_t ticket = 0;
};
struct permit {
  std::uint64_t attempt = 0;
  std::optional<std::string> refusal;
};
struct attempt_ended {
  std::uint64_t attempt = 0;
  protocol::attempt_end end = protocol::attempt_end::failed;
  error cause;
  /// For a remote server that has answered before.
  bool keep_trying = false;
};
struct frames_arrived {
  std::uint64_t attempt = 0;
  std::vector<protocol::frame> frames;
  std::uint64_t cost = 0;
};
struct connection_ended {
  std::uint64_t attempt = 0;
  transports::connection_end end;
};
/// Travels with a server's events, and returns their bytes to the connection's credit.
struct flow_credit {
  server_actor server;
  std::uint64_t attempt = 0;
  std::uint64_t cost = 0;
  /// If set, it goes back through the supervisor, which returns it if a workspace ends with it.
  supervisor_actor returned_through;
  std::uint64_t credit_id = 0;
};

}  // namespace troupe::actors
