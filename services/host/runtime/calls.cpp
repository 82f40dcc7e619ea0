// Carries a call's outcome and progress between the scope actor and the host.

#include <optional>

#include "protocol/text/text.hpp"
#include "protocol/wire/call_meta.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {
namespace {

using call_handler = actors::answer_handler<json_text>;

/// One call under way. The caller's `pending` and the endpoint's open request share this object.
template <class T>
class call_operation final : public operation<T>, public call_handler {
 public:
  call_operation(std::shared_ptr<strand> continuations,
                 std::shared_ptr<actors::mailboxless_endpoint> endpoint, actors::scope_actor caller)
      : operation<T>(std::move(continuations)),
        ticket(endpoint->next_ticket()),
        endpoint_(std::move(endpoint)),
        caller_(std::move(caller)) {}

  const std::uint64_t ticket;

  /// The scope actor answers, because only it knows whether the call was sent.
  void cancel() override {
    if (!this->ready()) endpoint_->send(caller_, actors::cancel_call{ticket});
  }

  void on_answer(result<json_text> answer) override {
    this->complete(answer ? result<T>{T{std::move(*answer)}} : answer.error());
  }

  /// Call it once the call has been sent, so that a cancellation comes after it.
  void cancel_on(const std::stop_token& stop) {
    on_stop_.emplace(stop, [this] { cancel(); });
  }

 private:
  const std::shared_ptr<actors::mailboxless_endpoint> endpoint_;
  const actors::scope_actor caller_;
  /// Last, because destroying it waits for a run that uses the other members.
  std::optional<std::stop_callback<task>> on_stop_;
};

/// Hands one call's progress to the host's callback, and keeps only the latest report while that is
/// busy. Passes the outcome on once the callback has run for the last time.
class progress_forwarder final : public call_handler,
                                 public std::enable_shared_from_this<progress_forwarder> {
 public:
  progress_forwarder(std::shared_ptr<strand> callbacks,
                     std::function<void(const progress&)> callback, std::string call_id,
                     std::shared_ptr<call_handler> next)
      : callbacks_(std::move(callbacks)),
        callback_(std::move(callback)),
        call_id_(std::move(call_id)),
        next_(std::move(next)) {}

  void report(progress latest) {
    latest.call_id = call_id_;
    std::unique_lock lock{mutex_};
    if (std::exchange(latest_, std::move(latest))) return;
    lock.unlock();
    callbacks_->post([self = shared_from_this()] { self->deliver(); });
  }

  void on_answer(result<json_text> answer) override {
    std::unique_lock lock{mutex_};
    // A host's own loop may be blocked in `get`, so the outcome must not queue behind it.
    const bool at_once = callbacks_->runner().uses_executor() && !running_;
    if (at_once) latest_.reset();
    lock.unlock();
    if (at_once) next_->on_answer(answer);
    // The callback's captures are the host's, so they are destroyed on a thread that may block.
    callbacks_->post([self = shared_from_this(), at_once, answer = std::move(answer)] {
      self->callback_ = nullptr;
      if (!at_once) self->next_->on_answer(answer);
    });
  }

 private:
  void deliver() {
    std::unique_lock lock{mutex_};
    const auto due = std::exchange(latest_, {});
    if (!due) return;
    running_ = true;
    lock.unlock();
    invoke_callback([&] { callback_(*due); });
    lock.lock();
    running_ = false;
  }

  const std::shared_ptr<strand> callbacks_;
  std::function<void(const progress&)> callback_;
  const std::string call_id_;
  const std::shared_ptr<call_handler> next_;
  /// The callback takes reports on a host's thread, while an actor's thread adds them.
  std::mutex mutex_;
  std::optional<progress> latest_;
  bool running_ = false;
};

}  // namespace

template <class T>
pending<T> runtime::call(const scope_record& caller, std::string server,
                         protocol::call_request request, call_options options) {
  if (caller.is_refused)
    return fail<T>(
        {errc::cancelled, "the scope \"" + protocol::escape_line(caller.name) +
                              "\" was never open: its parent is closed, or another has its name"});
  auto id = std::move(options.id).value_or("");
  auto meta = protocol::call_meta_of(id, options.meta);
  if (!meta) return fail<T>(meta.error());
  if (options.stop.stop_requested()) return fail<T>({errc::cancelled, "cancelled"});
  request.meta = std::move(*meta);
  auto op = std::make_shared<call_operation<T>>(continuations_, endpoint_, caller.actor);
  std::shared_ptr<call_handler> handler = op;
  request.wants_progress = static_cast<bool>(options.on_progress);
  if (request.wants_progress)
    handler = std::make_shared<progress_forwarder>(
        continuations_->make_sibling(), std::move(options.on_progress), std::move(id), op);
  endpoint_->request<json_text>(caller.actor, op->ticket,
                                actors::call{op->ticket, std::move(server), std::move(request),
                                             options.timeout, caller.client->snapshot_revision},
                                std::move(handler));
  if (options.stop.stop_possible()) op->cancel_on(options.stop);
  return pending<T>{std::move(op)};
}

template pending<json_text> runtime::call(const scope_record&, std::string, protocol::call_request,
                                          call_options);
template pending<tool_result> runtime::call(const scope_record&, std::string,
                                            protocol::call_request, call_options);

void runtime::on(actors::call_progress& update) {
  const auto handler = endpoint_->handler_of(update.ticket);
  if (auto* const forwarder = dynamic_cast<progress_forwarder*>(handler.get()))
    forwarder->report(std::move(update.report));
}

}  // namespace troupe::services
