// Logs in and out: the workspace fills in the server's entry, and the credentials actor does the
// rest.

#include <random>

#include "protocol/lifecycle/error_context.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {
namespace {

/// Completes `op`, and puts the server's name into the message of an error.
auto complete_for(std::shared_ptr<operation<void>> op, std::string server) {
  return [op = std::move(op), server = std::move(server)](const result<void>& outcome) {
    op->complete(outcome ? outcome : protocol::attribute(outcome.error(), server, {}));
  };
}

/// Random, because it must be unique among all hosts that share the credentials actor.
std::uint64_t new_login_ticket() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>{1}(source);
}

}  // namespace

pending<void> runtime::login(std::string server, login_options options) {
  auto op = new_operation<void>();
  const auto ticket = new_login_ticket();
  op->on_cancel = [out = endpoint_, credentials = credentials_, waiter = op.get(), ticket] {
    waiter->complete(error{errc::cancelled, "the login was cancelled"});
    out->send(credentials, actors::cancel_login{ticket});
  };
  const auto show = [op, runner = runner_,
                     on_link = std::move(options.on_link)](const result<std::string>& link) {
    if (!link || op->ready()) return;
    if (on_link) return runner->post([on_link, link] { on_link(*link); });
    op->complete(error{errc::usage, "this login needs a person, and on_link is not set"});
    op->on_cancel();
  };
  const auto begin = [self = shared_from_this(), op, server, ticket, show,
                      timeout = options.timeout,
                      issuer = options.confirmed_issuer](result<protocol::launch> entry) {
    if (!entry) return op->complete(entry.error());
    self->request<void>(self->credentials_,
                        actors::log_in{ticket, std::move(*entry), timeout, issuer},
                        complete_for(op, server));
    self->request<std::string>(self->credentials_, actors::await_link{ticket}, show);
    // The host may have cancelled the login before the actor knew of it.
    if (op->ready()) op->on_cancel();
  };
  request<protocol::launch>(workspace(), actors::resolve_server{std::move(server), false}, begin);
  return pending<void>{std::move(op)};
}

pending<void> runtime::paste_redirect(std::string address) {
  return ask<void>(credentials_, actors::paste_redirect{std::move(address)});
}

pending<void> runtime::logout(std::string server) {
  auto op = new_operation<void>();
  const auto begin = [self = shared_from_this(), op, server](result<protocol::launch> entry) {
    if (!entry) return op->complete(entry.error());
    self->request<void>(self->credentials_, actors::log_out{std::move(*entry)},
                        complete_for(op, server));
  };
  request<protocol::launch>(workspace(), actors::resolve_server{std::move(server), false}, begin);
  return pending<void>{std::move(op)};
}

}  // namespace troupe::services
