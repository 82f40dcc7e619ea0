#include "actors/caf/mailboxless_endpoint.hpp"

#include <mutex>
#include <unordered_map>

#include "actors/caf/actor.hpp"
#include "actors/caf/mailboxless_actor.hpp"

namespace troupe::actors {

/// The handlers of the requests that have no reply yet, by ticket.
struct mailboxless_endpoint::request_table {
  /// A host's threads add requests, and the actors' threads take them out with the reply.
  std::mutex mutex;
  std::unordered_map<std::uint64_t, std::shared_ptr<reply_handler>> handlers;
  bool is_closed = false;
  /// Is set before the first request, so reading it needs no lock.
  untracked_receiver on_untracked;
};

error reply_handler::no_reply() {
  return {errc::cancelled, "cancelled: the scope or its host has been closed"};
}

mailboxless_endpoint::mailboxless_endpoint(caf::actor_system& system, receiver on_message)
    : open_(std::make_shared<request_table>()) {
  const caf_logger_guard on_return;
  self_ = mailboxless_actor::make(
      system, [table = open_, on_other = std::move(on_message)](caf::mailbox_element& mail) {
        const auto& message = unwrap(mail.content());
        if (!mail.mid.is_response()) return on_other(message);
        const auto ticket = mail.mid.request_id().integer_value();
        std::unique_lock lock{table->mutex};
        if (table->is_closed) return;
        const auto answered = table->handlers.extract(ticket);
        lock.unlock();
        if (answered) return answered.mapped()->on_reply(message);
        if (table->on_untracked) table->on_untracked(ticket, message);
      });
}

void mailboxless_endpoint::on_untracked_reply(untracked_receiver callback) {
  open_->on_untracked = std::move(callback);
}

void mailboxless_endpoint::deliver_untracked(caf::abstract_actor* target, std::uint64_t ticket,
                                             any_message message) {
  if (target == nullptr) return open_->on_untracked(ticket, {});
  deliver(target, caf::make_message_id(ticket), std::move(message));
}

void mailboxless_endpoint::deliver(caf::abstract_actor* target, caf::message_id id,
                                   any_message message) {
  const auto leave = [](mailboxless_endpoint* sender) {
    if (--sender->senders_ == 0 && sender->closed_) sender->senders_.notify_all();
  };
  ++senders_;
  const std::unique_ptr<mailboxless_endpoint, decltype(leave)> on_return{this, leave};
  if (!closed_) enqueue(target, self_, id, std::move(message));
}

void mailboxless_endpoint::deliver_request(caf::abstract_actor* target, std::uint64_t ticket,
                                           any_message message,
                                           std::shared_ptr<reply_handler> handler) {
  std::unique_lock lock{open_->mutex};
  if (closed_ || target == nullptr) {
    lock.unlock();
    return handler->on_reply({});
  }
  open_->handlers.emplace(ticket, std::move(handler));
  lock.unlock();
  deliver(target, caf::make_message_id(ticket), std::move(message));
}

std::shared_ptr<reply_handler> mailboxless_endpoint::handler_of(std::uint64_t ticket) const {
  const std::lock_guard lock{open_->mutex};
  const auto found = open_->handlers.find(ticket);
  return found != open_->handlers.end() ? found->second : nullptr;
}

void mailboxless_endpoint::close() {
  std::unique_lock lock{open_->mutex};
  closed_ = open_->is_closed = true;
  const auto unanswered = std::exchange(open_->handlers, {});
  lock.unlock();
  for (const auto& [ticket, handler] : unanswered) handler->on_reply({});
  mailboxless_actor::end(self_);
}

void mailboxless_endpoint::wait_for_senders() const {
  for (auto count = senders_.load(); count > 0; count = senders_.load()) senders_.wait(count);
}

void detail::when_terminated(caf::abstract_actor* actor, std::function<void()> callback) {
  actor->attach_functor([callback = std::move(callback)] { callback(); });
}

}  // namespace troupe::actors
