#pragma once

#include <memory>

#include "services/gateway/access.hpp"
#include "services/gateway/http/authenticator.hpp"
#include "transports/http/server/http_server.hpp"

namespace troupe::serving {

/// Answers the authenticated requests below `/chats`. Lives on the reactor's thread.
class chat_routes {
 public:
  virtual ~chat_routes() = default;

  virtual void serve(const transports::inbound_request& asked,
                     const std::shared_ptr<transports::response_writer>& response,
                     const authenticator::holder& from) = 0;

  /// Ends all event streams, or only those of revoked tokens.
  virtual void end_streams(bool all) = 0;
};

}  // namespace troupe::serving
