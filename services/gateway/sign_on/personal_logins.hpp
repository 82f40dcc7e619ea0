#pragma once

#include "services/gateway/context.hpp"
#include "services/gateway/sign_on/background_work.hpp"
#include "services/gateway/sign_on/login_flow.hpp"
#include "transports/http/server/http_server.hpp"

namespace troupe::serving {

/// Runs the steps of `login_flow` off the reactor's thread, on which this object lives.
class personal_logins {
 public:
  personal_logins(gateway_context& context, login_backend backend)
      : context_(context), backend_(std::move(backend)), work_(context.io, context.offload) {}

  void offer(std::uint64_t person, const std::string& server,
             std::function<void(const result<std::optional<login_offer>>&)> done);
  /// Says whether the login has been made, through this process or another.
  void check(const login_offer& offered, std::function<void(bool)> done);
  /// Answers a browser. `path` is what follows `/login/`.
  void serve(const std::string& path, const transports::inbound_request& request,
             const std::shared_ptr<transports::response_writer>& response);

 private:
  template <class Step, class Done>
  void run(Step step, Done done);

  gateway_context& context_;
  const login_backend backend_;
  std::size_t open_pages_ = 0;
  background_work work_;
};

}  // namespace troupe::serving
