#include "actors/caf/actor.hpp"

#include <exception>

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

#include "actors/caf/default_handlers.hpp"

namespace troupe::actors {
namespace detail {

/// An actor's one timer. It is a request's timeout, because CAF cannot cancel a delayed message.
class deadline_timer {
 public:
  deadline_timer(caf::scheduled_actor* self, std::function<void()> expired)
      : self_(self), expired_(std::move(expired)) {}

  /// Expires at `when`, and perhaps before. A timer that is no longer needed is brought forward
  /// rather than cancelled: a stream of calls then costs no timer changes, and an idle actor has
  /// no timer a moment later.
  void set(time_point when) {
    constexpr std::chrono::milliseconds moment{100};
    if (when == never && armed_ != never) when = self_->clock().now() + moment;
    if (when >= armed_) return;
    if (armed_ == never) await_timeout();
    cancel();
    armed_ = when;
    self_->clock().set_request_timeout(when, self_, id_);
  }

  void cancel() {
    if (std::exchange(armed_, never) != never) self_->clock().cancel_request_timeout(self_, id_);
  }

 private:
  void await_timeout() {
    id_ = self_->new_request_id(caf::message_priority::normal).response_id();
    self_->add_multiplexed_response_handler(id_, [this](caf::error&) {
      cancel();
      expired_();
    });
  }

  caf::scheduled_actor* self_;
  std::function<void()> expired_;
  caf::message_id id_;
  time_point armed_ = never;
};

/// The CAF actor that runs a state class.
class state_hosting_actor final : public caf::event_based_actor {
 public:
  state_hosting_actor(caf::actor_config& setup, state_factory make_state)
      : event_based_actor(setup), make_state_(std::move(make_state)) {}

  void after_message() {
    state_->after_message();
    // CAF keeps an actor that has quit for as long as it awaits a timeout.
    if (!getf(is_shutting_down_flag)) timer_.set(state_->deadline());
  }

  void on_exit() override {
    timer_.cancel();
    state_.reset();
  }

 private:
  caf::behavior make_behavior() override {
    silence_default_handlers(this);
    state_ = std::exchange(make_state_, nullptr)(&operations_);
    set_down_handler([this](caf::down_msg& down) {
      state_->on_down(down.source, describe_fault(home_system(), down.reason));
      after_message();
    });
    after_message();
    return {[this](const any_message& message) { return on_message(message); }};
  }

  caf::result<caf::message> on_message(const any_message& message) {
    auto& mail = *current_mailbox_element();
    if (!state_->dispatch(message, operations_)) {
      if (!state_->on_unhandled({mail.sender, mail.mid, message}))
        return caf::sec::unexpected_message;
      mail.mid.mark_as_answered();
    }
    after_message();
    return caf::delegated<caf::message>{};
  }

  state_factory make_state_;
  actor_context operations_{*this};
  std::unique_ptr<type_erased_actor_state> state_;
  deadline_timer timer_{this, [this] {
                          state_->on_deadline();
                          after_message();
                        }};
};

caf::strong_actor_ptr spawn_state_actor(caf::actor_system& system, state_factory make_state) {
  const caf_logger_guard on_return;
  return caf::actor_cast<caf::strong_actor_ptr>(
      system.spawn<state_hosting_actor>(std::move(make_state)));
}

void send_reply(caf::response_promise& pending, any_message reply) {
  pending.deliver(std::move(reply));
}

error dropped_promise_error() {
  return {errc::cancelled, "cancelled: the host is shutting down"};
}

}  // namespace detail

caf::actor_addr actor_context::address() const {
  return actor_.address();
}

caf::strong_actor_ptr actor_context::handle() const {
  return actor_.ctrl();
}

const caf::strong_actor_ptr& actor_context::current_sender() const {
  return actor_.current_sender();
}

caf::actor_system& actor_context::system() const {
  return actor_.home_system();
}

time_point actor_context::now() const {
  return actor_.clock().now();
}

void actor_context::send(caf::abstract_actor* receiver, any_message message) const {
  enqueue(receiver, actor_.ctrl(), caf::make_message_id(), std::move(message), actor_.context());
}

void actor_context::request(caf::abstract_actor* receiver, any_message message,
                            std::function<void(const any_message&)> done) const {
  const auto id = actor_.new_request_id(caf::message_priority::normal);
  const auto conclude = [actor = &actor_, done = std::move(done)](const any_message& reply) {
    done(reply);
    actor->after_message();
  };
  actor_.add_multiplexed_response_handler(
      id.response_id(), {conclude, [conclude](caf::error& /*fault*/) { conclude({}); }});
  if (receiver != nullptr)
    enqueue(receiver, actor_.ctrl(), id, std::move(message), actor_.context());
  else
    enqueue(&actor_, nullptr, id.response_id(), {}, actor_.context());
}

caf::response_promise actor_context::make_promise() const {
  return actor_.make_response_promise();
}

void actor_context::monitor(caf::abstract_actor* other) const {
  if (other != nullptr) actor_.monitor(caf::strong_actor_ptr{other->ctrl()});
}

void actor_context::demonitor(const caf::actor_addr& other) const {
  actor_.demonitor(other);
}

void actor_context::quit() const {
  actor_.quit();
}

std::string describe_fault(const caf::actor_system& system, const caf::error& fault) {
  if (!fault) return {};
  const bool has_text =
      fault == caf::sec::runtime_error && fault.context().match_elements<std::string>();
  return has_text ? fault.context().get_as<std::string>(0) : system.render(fault);
}

void silence_default_handlers(caf::scheduled_actor* self) {
  self->set_default_handler(caf::drop);
  self->set_exception_handler([](std::exception_ptr& thrown) -> caf::error {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& failure) {
      return caf::make_error(caf::sec::runtime_error, std::string{failure.what()});
    } catch (...) {
      return caf::sec::runtime_error;
    }
  });
}

caf_logger_guard::caf_logger_guard() : held_before_(caf::logger::current_logger()) {}

caf_logger_guard::~caf_logger_guard() {
  if (caf::logger::current_logger() != held_before_) caf::logger::set_current_actor_system(nullptr);
}

}  // namespace troupe::actors
