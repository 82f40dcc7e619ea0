#include "actors/caf/reactor_scheduler.hpp"

#include <deque>
#include <mutex>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/detail/simple_actor_clock.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <caf/send.hpp>

#include "actors/caf/actor.hpp"
#include "actors/caf/version_check.hpp"
#include "transports/io/timer.hpp"

namespace troupe::actors {
namespace {

/// How many messages one actor handles, and how many actors run, before the reactor polls again.
constexpr std::size_t messages_per_job = 256;
constexpr std::size_t jobs_per_turn = 64;

/// CAF's scheduler module, with the reactor's thread as its only worker.
class reactor_scheduler final : public caf::scheduler::abstract_coordinator,
                                private caf::execution_unit {
 public:
  reactor_scheduler(caf::actor_system& owner, transports::reactor& io)
      : abstract_coordinator(owner), execution_unit(&owner), io_(io) {}

  void enqueue(caf::resumable* job) override {
    if (io_.on_own_thread()) return exec_later(job);
    {
      const std::lock_guard lock{mutex_};
      arrivals_.push_back(job);
      if (arrivals_.size() > 1) return;
    }
    io_.post([this] {
      take_arrivals();
      if (!turn_due_) take_turn();
    });
  }

  /// Only actors use it, so it needs no lock.
  caf::actor_clock& clock() noexcept override { return clock_; }

  bool detaches_utility_actors() const override { return false; }

  /// Starts an idle actor in place of CAF's printer, which takes a thread and writes to stdout.
  void start() override {
    utility_actors_[printer_id] =
        abstract_coordinator::system().spawn<caf::hidden + caf::lazy_init>(
            [](caf::event_based_actor* self) -> caf::behavior {
              self->set_default_handler(caf::drop);
              return {[] {}};
            });
  }

  void stop() override {
    caf::anon_send_exit(utility_actors_[printer_id], caf::exit_reason::user_shutdown);
    io_.stop();
    for (take_arrivals(); !jobs_.empty(); take_arrivals()) run_next();
    clock_.cancel_all();
  }

 private:
  void exec_later(caf::resumable* job) override {
    jobs_.push_back(job);
    schedule_turn();
  }

  void schedule_turn() {
    if (!std::exchange(turn_due_, true)) io_.post([this] { take_turn(); });
  }

  void take_arrivals() {
    const std::lock_guard lock{mutex_};
    jobs_.insert(jobs_.end(), arrivals_.begin(), arrivals_.end());
    arrivals_.clear();
  }

  void take_turn() {
    turn_due_ = true;
    for (std::size_t count = 0; count < jobs_per_turn && !jobs_.empty(); ++count) run_next();
    turn_due_ = false;
    if (!jobs_.empty()) schedule_turn();
    follow_clock();
  }

  void run_next() {
    auto* job = jobs_.front();
    jobs_.pop_front();
    if (job->resume(this, messages_per_job) == caf::resumable::resume_later)
      jobs_.push_back(job);
    else
      intrusive_ptr_release(job);
  }

  void follow_clock() {
    const auto& schedule = clock_.schedule();
    const auto next = schedule.empty() ? protocol::never : schedule.begin()->first;
    if (alarm_.due() == next) return;
    alarm_.set(next, [this] {
      clock_.trigger_expired_timeouts();
      follow_clock();
    });
  }

  transports::reactor& io_;
  caf::detail::simple_actor_clock clock_;
  transports::timer alarm_{io_};
  std::deque<caf::resumable*> jobs_;
  bool turn_due_ = false;
  std::mutex mutex_;
  /// Jobs that other threads have scheduled.
  std::vector<caf::resumable*> arrivals_;
};

/// A system together with the configuration that it refers to.
struct reactor_system {
  reactor_system(transports::reactor& io, const system_preparer& prepare)
      : system(configured(io, prepare)) {}

  caf::actor_system_config& configured(transports::reactor& io, const system_preparer& prepare) {
    config.set("logger.file-verbosity", caf::atom("quiet"));
    prepare(config);
    config.module_factories.emplace_back(
        [&io](caf::actor_system& owner) { return new reactor_scheduler(owner, io); });
    return config;
  }

  caf::actor_system_config config;
  caf::actor_system system;
};

}  // namespace

std::shared_ptr<caf::actor_system> make_reactor_system(transports::reactor& io,
                                                       const system_preparer& prepare) {
  check_linked_caf().value();
  const caf_logger_guard on_return;
  const auto made = std::make_shared<reactor_system>(io, prepare);
  return {made, &made->system};
}

}  // namespace troupe::actors
