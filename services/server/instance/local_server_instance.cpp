#include "services/server/instance/local_server_instance.hpp"

#include "protocol/text/text.hpp"
#include "services/server/instance/methods.hpp"
#include "services/server/instance/pending_question.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::serving {
namespace {

/// How much the client may be behind before delivery pauses.
constexpr std::size_t window_bytes = std::size_t{4} << 20;

}  // namespace

local_server_instance::local_server_instance(const local_server& definition,
                                             transports::thread_pool& pool, const limits& bounds,
                                             instance_callbacks callbacks)
    : server_(local_server::impl::derive(definition)),
      bounds_(bounds),
      callbacks_(std::move(callbacks)),
      scheduler_(pool.scheduler()),
      pool_(&pool),
      session_({.name = definition.spec().name,
                .version = definition.spec().version,
                .instructions = definition.spec().instructions,
                .mint_secret = transports::random_secret,
                .limits = bounds,
                .make_call = protocol::make_call_record<handler_call>}) {}

void local_server_instance::start() {
  auto setups = local_server::impl::of(server_).setups();
  if (setups.empty()) return set_up(setups);
  post([self = shared_from_this(), setups = std::move(setups)] { self->set_up(setups); });
}

void local_server_instance::set_up(const std::vector<local_server::impl::setup>& setups) {
  try {
    auto own = server_;
    for (const auto& setup : setups) setup(own);
  } catch (...) {
    step([&] { shut_down("could not be started: " + protocol::current_exception_message()); });
    return flush();
  }
  local_server::impl::of(server_).watch(weak_from_this());
  step([&] {
    set_up_ = true;
    for (auto& task : std::exchange(after_setup_, {})) due_.push_back(std::move(task));
  });
}

void local_server_instance::step(const std::function<void()>& change) {
  // Tasks hold the host's objects, whose destructors may call back, so they outlive the lock.
  task_list tasks;
  const std::scoped_lock lock{mutex_};
  session_.advance(std::chrono::steady_clock::now());
  if (outbox_bytes_ > bounds_.queued_bytes)
    shut_down("stopped because more than " + protocol::describe_bytes(bounds_.queued_bytes) +
              " of its messages were left unread");
  change();
  auto [messages, events] = session_.take();
  for (auto& message : messages) {
    outbox_bytes_ += message.text.size();
    outbox_.push_back(std::move(message));
  }
  for (auto& event : events) std::visit([this](auto& known) { handle(known); }, event);
  caller_.reset();
  tasks.swap(due_);
  if (pool_ != nullptr)
    for (auto& task : tasks) pool_->post(std::move(task));
  changed_.notify_all();
}

void local_server_instance::handle(protocol::call_started& event) {
  ++unanswered_calls_;
  static_cast<handler_call&>(*event.call).caller = caller_;
  auto& tasks = set_up_ ? due_ : after_setup_;
  tasks.emplace_back(
      [self = shared_from_this(), call = std::static_pointer_cast<handler_call>(event.call)] {
        if (!call->cancelled) self->guard(*call, [&] { run_method(self, call); });
      });
}

void local_server_instance::handle(protocol::call_cancelled& event) {
  auto& call = static_cast<handler_call&>(*event.call);
  --unanswered_calls_;
  call.cancelled = true;
  // These are urgent because handlers that wait for them may hold every ordinary thread.
  for (auto& callback : std::exchange(call.on_cancel, {}))
    if (pool_ == nullptr || !pool_->post_urgent(std::move(callback)))
      due_.push_back(std::move(callback));  // NOLINT(bugprone-use-after-move): it was refused.
}

void local_server_instance::handle(protocol::question_settled& event) {
  const auto question = std::move(questions_.extract(event.question).mapped());
  for (auto& callback : question->settle(std::move(event.answer)))
    due_.push_back(std::move(callback));
}

void local_server_instance::shut_down(std::string cause) {
  if (std::exchange(closed_, true)) return;
  failure_ = std::move(cause);
  session_.close();
  // The calls that waited for the setups were cancelled just now, so the pool only destroys them.
  due_.emplace_back([own = server_, unstarted = std::exchange(after_setup_, {})] {
    local_server::impl::of(own).retire();
  });
}

void local_server_instance::receive(const std::vector<protocol::frame>& frames,
                                    std::weak_ptr<const protocol::calling_scope> caller) {
  step([&] {
    caller_ = std::move(caller);
    for (const auto& frame : frames) session_.receive(protocol::incoming_message{frame});
  });
}

void local_server_instance::receive(const protocol::incoming_message& message) {
  step([&] { session_.receive(message); });
}

void local_server_instance::acknowledge(std::size_t cost) {
  const std::scoped_lock lock{mutex_};
  outstanding_bytes_ -= std::min(cost, outstanding_bytes_);
}

void local_server_instance::end_input() {
  step([&] { session_.end_input(); });
}

void local_server_instance::close() {
  step([&] { shut_down({}); });
  const std::scoped_lock lock{mutex_};
  pool_ = nullptr;
}

bool local_server_instance::has_delivery() const {
  return !failure_.empty() || (!outbox_.empty() && (closed_ || outstanding_bytes_ < window_bytes));
}

bool local_server_instance::congested() const {
  return outbox_bytes_ > std::min(window_bytes, bounds_.queued_bytes / 2);
}

void local_server_instance::flush() {
  std::unique_lock lock{mutex_};
  flush_posted_ = false;
  if (std::exchange(flushing_, true)) return;
  while (has_delivery()) {
    auto messages = std::exchange(outbox_, {});
    const auto cost = std::exchange(outbox_bytes_, 0);
    auto failure = std::exchange(failure_, {});
    outstanding_bytes_ += cost;
    lock.unlock();
    if (!messages.empty()) callbacks_.on_messages(std::move(messages), cost);
    if (!failure.empty()) callbacks_.on_failure(std::move(failure));
    lock.lock();
  }
  flushing_ = false;
  changed_.notify_all();
}

void local_server_instance::flush_on_pool() {
  const std::scoped_lock lock{mutex_};
  if (pool_ == nullptr || flushing_ || !has_delivery() || std::exchange(flush_posted_, true))
    return;
  pool_->post_urgent([self = shared_from_this()] { self->flush(); });
}

void local_server_instance::wait_for_flush() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return !flushing_; });
}

bool local_server_instance::is_listening() {
  const std::scoped_lock lock{mutex_};
  return session_.has_open_listen();
}

bool local_server_instance::busy() {
  const std::scoped_lock lock{mutex_};
  return session_.busy();
}

void local_server_instance::wait_for_calls(std::size_t calls, std::chrono::milliseconds limit) {
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, limit, [&] { return unanswered_calls_ <= calls; });
}

}  // namespace troupe::serving
