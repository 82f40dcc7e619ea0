// The chat routes on the daemon's own socket.

#include <system_error>

#include "services/chat/daemon.hpp"
#include "services/chat/http/routes.hpp"

namespace troupe::services {
namespace {

transports::http_server_options socket_rules(const transports::client_budgets& budgets) {
  const gateway_settings usual;
  const limits bounds;
  return {usual.max_connections,
          bounds.header_bytes,
          bounds.message_bytes,
          {bounds.queued_bytes, usual.request_timeout, budgets.unsent},
          budgets.arriving};
}

class chat_socket final : private transports::http_server_handler {
 public:
  chat_socket(transports::reactor& io, transports::unique_fd socket,
              std::shared_ptr<chat_client> client, const transports::client_budgets& budgets)
      : routes_(make_chat_routes(io, std::move(client), true)),
        listener_(io, std::move(socket), socket_rules(budgets), *this) {}

 private:
  void serve(transports::inbound_request request,
             const std::shared_ptr<transports::response_writer>& exchange) override {
    routes_->serve(request, exchange, nullptr);
  }

  const std::unique_ptr<serving::chat_routes> routes_;
  transports::http_server listener_;
};

}  // namespace

result<std::shared_ptr<void>> serve_chat_socket(const chats& served, transports::reactor& io,
                                                transports::unique_fd listener,
                                                const transports::client_budgets& budgets) {
  try {
    return std::shared_ptr<void>{
        std::make_shared<chat_socket>(io, std::move(listener), client_of(served), budgets)};
  } catch (const std::system_error& failure) {
    return error{errc::limit, "cannot listen: " + failure.code().message()};
  }
}

}  // namespace troupe::services
