#include "actors/caf/actor_endpoint.hpp"

#include <mutex>
#include <unordered_map>

#include <caf/actor_system.hpp>
#include <caf/make_actor.hpp>
#include <caf/monitorable_actor.hpp>

#include "actors/caf/actor.hpp"

namespace troupe::actors {
namespace {

/// The CAF actor behind an `actor_endpoint`.
class endpoint_actor final : public caf::monitorable_actor, public actor_endpoint {
 public:
  endpoint_actor(caf::actor_config& setup, receiver on_message)
      : monitorable_actor(setup), on_message_(std::move(on_message)) {}

  void enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* /*context*/) override {
    const auto& message = unwrap(mail->content());
    if (!mail->mid.is_response()) return on_message_(message);
    std::unique_lock lock{mutex_};
    const auto answered = open_requests_.extract(mail->mid.request_id().integer_value());
    lock.unlock();
    if (answered) answered.mapped()->on_reply(message);
  }

  std::shared_ptr<reply_handler> handler_of(std::uint64_t ticket) override {
    const std::lock_guard lock{mutex_};
    const auto found = open_requests_.find(ticket);
    return found != open_requests_.end() ? found->second : nullptr;
  }

  void close() override {
    std::unique_lock lock{mutex_};
    closed_ = true;
    const auto unanswered = std::exchange(open_requests_, {});
    lock.unlock();
    for (const auto& [ticket, handler] : unanswered) handler->on_reply({});
    cleanup({}, nullptr);
  }

  void wait_for_senders() override {
    for (auto count = senders_.load(); count > 0; count = senders_.load()) senders_.wait(count);
  }

 private:
  /// Counts the calling thread as a sender for as long as it lives.
  class sender_guard {
   public:
    explicit sender_guard(endpoint_actor& owner) : owner_(owner) { ++owner_.senders_; }
    ~sender_guard() {
      if (--owner_.senders_ == 0 && owner_.closed_) owner_.senders_.notify_all();
    }

   private:
    endpoint_actor& owner_;
  };

  caf::abstract_actor* self() override { return this; }

  void deliver(caf::abstract_actor* target, caf::message_id id, any_message message) override {
    const sender_guard sending{*this};
    if (!closed_) actors::enqueue(target, ctrl(), id, std::move(message));
  }

  void deliver_request(caf::abstract_actor* target, std::uint64_t ticket, any_message message,
                       std::shared_ptr<reply_handler> handler) override {
    std::unique_lock lock{mutex_};
    if (closed_ || target == nullptr) {
      lock.unlock();
      return handler->on_reply({});
    }
    open_requests_.emplace(ticket, std::move(handler));
    lock.unlock();
    deliver(target, caf::make_message_id(ticket), std::move(message));
  }

  const receiver on_message_;
  std::atomic<int> senders_{0};
  std::atomic<bool> closed_{false};
  /// A host's threads add requests, and the actors' threads take them out with the reply.
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, std::shared_ptr<reply_handler>> open_requests_;
};

}  // namespace

error reply_handler::no_reply() {
  return {errc::cancelled, "cancelled: the scope or its host has been closed"};
}

std::shared_ptr<actor_endpoint> actor_endpoint::create(caf::actor_system& system,
                                                       receiver on_message) {
  const logger_guard on_return;
  caf::actor_config setup;
  const auto owner = std::make_shared<caf::strong_actor_ptr>(
      caf::make_actor<endpoint_actor, caf::strong_actor_ptr>(
          system.next_actor_id(), system.node(), &system, setup, std::move(on_message)));
  return {owner, static_cast<endpoint_actor*>((*owner)->get())};
}

void detail::when_terminated(caf::abstract_actor* actor, std::function<void()> callback) {
  actor->attach_functor([callback = std::move(callback)] { callback(); });
}

}  // namespace troupe::actors
