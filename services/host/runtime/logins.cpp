// Logging in and out: the workspace fills in the entry, and the credentials actor does the rest.

#include <random>

#include "protocol/lifecycle/error_context.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {
namespace {

auto complete_for(std::shared_ptr<operation<void>> op, std::string server) {
  return [op = std::move(op), server = std::move(server)](const result<void>& outcome) {
    op->complete(outcome ? outcome : protocol::attribute(outcome.error(), server, {}));
  };
}

/// Unique among all who share the credentials actor.
std::uint64_t new_login_ticket() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>{1}(source);
}

}  // namespace

pending<void> runtime::login(std::string server, login_options options) {
  auto op = std::make_shared<operation<void>>(continuations_);
  const auto ticket = new_login_ticket();
  op->on_cancel = [weak = weak_from_this(), waiter = std::weak_ptr{op}, ticket] {
    waiter.lock()->complete(error{errc::cancelled, "the login was cancelled"});
    if (const auto self = weak.lock())
      self->endpoint_->send(self->credentials_, actors::cancel_login{ticket});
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
    auto& out = *self->endpoint_;
    out.request<void>(self->credentials_, out.next_ticket(),
                      actors::log_in{ticket, std::move(*entry), timeout, issuer},
                      complete_for(op, server));
    out.request<std::string>(self->credentials_, out.next_ticket(), actors::await_link{ticket},
                             show);
    // It was cancelled before the actor knew of it.
    if (op->ready()) op->on_cancel();
  };
  endpoint_->request<protocol::launch>(workspace_, endpoint_->next_ticket(),
                                       actors::resolve_server{std::move(server), false}, begin);
  return pending<void>{std::move(op)};
}

pending<void> runtime::paste_redirect(std::string address) {
  return ask<void>(credentials_, actors::paste_redirect{std::move(address)});
}

pending<void> runtime::logout(std::string server) {
  auto op = std::make_shared<operation<void>>(continuations_);
  const auto begin = [self = shared_from_this(), op, server](result<protocol::launch> entry) {
    if (!entry) return op->complete(entry.error());
    self->endpoint_->request<void>(self->credentials_, self->endpoint_->next_ticket(),
                                   actors::log_out{std::move(*entry)}, complete_for(op, server));
  };
  endpoint_->request<protocol::launch>(workspace_, endpoint_->next_ticket(),
                                       actors::resolve_server{std::move(server), false}, begin);
  return pending<void>{std::move(op)};
}

}  // namespace troupe::services
