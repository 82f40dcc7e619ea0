#include "actors/caf/virtual_time_system.hpp"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include "actors/caf/actor.hpp"
#include "actors/caf/version_check.hpp"

namespace troupe::actors {

/// CAF's test scheduler has no lock, but the code under test may use a host from any thread.
class locked_test_scheduler final : public caf::scheduler::test_coordinator {
 public:
  using test_coordinator::test_coordinator;

  void take_arrivals() {
    const std::lock_guard lock{mutex_};
    for (auto* const job : std::exchange(arrivals_, {})) jobs.push_back(job);
  }

 private:
  void enqueue(caf::resumable* job) override {
    const std::lock_guard lock{mutex_};
    arrivals_.push_back(job);
  }

  void stop() override {
    for (take_arrivals(); try_run_once();) take_arrivals();
    clock().cancel_all();
  }

  std::mutex mutex_;
  std::vector<caf::resumable*> arrivals_;
};

struct virtual_time_system::impl {
  explicit impl(const system_preparer& prepare) : system(configured(prepare)) {}

  caf::actor_system_config& configured(const system_preparer& prepare) {
    config.set("logger.file-verbosity", caf::atom("quiet"));
    config.module_factories.emplace_back(
        [this](caf::actor_system& owner) { return scheduler = new locked_test_scheduler(owner); });
    prepare(config);
    return config;
  }

  locked_test_scheduler* scheduler = nullptr;
  caf::actor_system_config config;
  caf::actor_system system;
};

virtual_time_system::virtual_time_system(const system_preparer& prepare) {
  check_linked_caf().value();
  const caf_logger_guard on_return;
  impl_ = std::make_unique<impl>(prepare);
  // The actors take the clock's epoch for long ago.
  move_clock(time_point{std::chrono::days{1}});
}

virtual_time_system::~virtual_time_system() = default;

caf::actor_system& virtual_time_system::system() {
  return impl_->system;
}

bool virtual_time_system::run_one() {
  const caf_logger_guard on_return;
  impl_->scheduler->take_arrivals();
  return impl_->scheduler->try_run_once();
}

auto virtual_time_system::now() const -> time_point {
  return impl_->scheduler->clock().now();
}

auto virtual_time_system::next_timer() const -> time_point {
  const auto& schedule = impl_->scheduler->clock().schedule();
  return schedule.empty() ? time_point::max() : schedule.begin()->first;
}

void virtual_time_system::move_clock(time_point to) {
  impl_->scheduler->advance_time(std::max(to, now()) - now());
}

}  // namespace troupe::actors
