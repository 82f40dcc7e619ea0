#pragma once

#include <memory>

#include "services/gateway/access.hpp"
#include "services/gateway/http/authenticator.hpp"
#include "transports/http/server/http_server.hpp"

namespace troupe::serving {

/// Answers the requests below `/chats` that have been let in. Lives on the reactor's thread.
class chat_routes {
 public:
  virtual ~chat_routes() = default;

  virtual void serve(const transports::inbound_request& asked,
                     const std::shared_ptr<transports::response_writer>& exchange,
                     const authenticator::holder& from) = 0;

  /// Ends the event streams of revoked tokens, or all.
  virtual void end_streams(bool all) = 0;
};

}  // namespace troupe::serving
